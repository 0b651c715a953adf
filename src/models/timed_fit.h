#pragma once

#include <chrono>

#include "randlearn/fit.h"

namespace randlearn {

using Clock = std::chrono::steady_clock;

/// `fit`, with a `time_budget` that has been running since `start`, while the data was read.
Model fit_since(Clock::time_point start, const Dataset& data, const Options& options,
                const Monitor& monitor);

}  // namespace randlearn
