#pragma once

#include <vector>

#include "randlearn/options.h"

namespace randlearn {

/// The options of each ELM in an ensemble. More members extend fewer.
std::vector<Options> plan_members(const Options& ensemble);

}  // namespace randlearn
