#pragma once

#include <functional>
#include <string>

#include "randlearn/progress.h"

namespace randlearn {

/// The same bar as `progress_bar()`, whose text goes to `write`. That is called from a destructor
/// too, when what it throws is dropped.
Monitor progress_bar(std::function<void(const std::string& text)> write);

}  // namespace randlearn
