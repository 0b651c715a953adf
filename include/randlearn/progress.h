#pragma once

#include <functional>
#include <string_view>

namespace randlearn {

/// Hears the name of the running stage and the share of it that is done, from 0 to 1.
///
/// It is called between blocks of work, always on the thread that called the library. To cancel,
/// throw: the exception reaches the caller unchanged.
using Monitor = std::function<void(std::string_view stage, double done)>;

/// A monitor throws this to end the search of the method "auto", whose fit then returns the best
/// model so far. Any other work it cancels.
struct FinishEarly {};

/// Draws a bar on standard error once the work has lasted half a second, and erases it when the
/// last copy of the monitor is destroyed.
Monitor progress_bar();

}  // namespace randlearn
