#include <fmt/core.h>

#include "randlearn/reservoir.h"
#include "report/chart.h"

namespace randlearn {

std::string plot(const Diagnostics& diagnostics) {
  constexpr double kLeastShare = 1e-12;
  ChartSeries series{"Share of the variance"};
  for (const double share : diagnostics.variance_shares) {
    if (share < kLeastShare || series.points.size() == 100) break;
    series.points.push_back({.x = static_cast<double>(series.points.size() + 1),
                             .y = share,
                             .tip = fmt::format("{:.3g}", share)});
  }
  return to_svg({fmt::format("Principal components of the states: effective dimension {:.3g}",
                             diagnostics.effective_dimension),
                 {"Component", 0, static_cast<double>(series.points.size() + 1)},
                 {"Share of the variance", series.points.empty() ? 0.1 : series.points.back().y / 2,
                  1.5, true},
                 {series}});
}

}  // namespace randlearn
