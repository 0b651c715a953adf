#include "methods/forecast/lean.h"

#include <algorithm>
#include <cmath>

namespace randlearn {
namespace {

// A backtest is noisy, so a narrow loss counts for little; twice the error leaves a 16th.
constexpr double kSharpness = 4;

}  // namespace

Lean Lean::by_errors(double networks, double naive, double seasonal_naive, Index season) {
  const double best = std::min(naive, seasonal_naive);
  return {networks > best ? 1 - std::pow(best / networks, kSharpness) : 0,
          seasonal_naive < naive ? season : 1};
}

double Lean::blend(double forecast, In<double> past, Index step, Index channel) const {
  return std::lerp(forecast, repeated(past, lag, step, channel), share);
}

}  // namespace randlearn
