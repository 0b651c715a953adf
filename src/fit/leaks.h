#pragma once

#include <string>
#include <vector>

#include "data/training.h"

namespace randlearn {

/// Warns of each input that all but equals a target, in any unit or spelling.
void warn_of_leaks(const Training& training, std::vector<std::string>& warnings);

}  // namespace randlearn
