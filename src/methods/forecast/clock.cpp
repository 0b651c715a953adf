#include "methods/forecast/clock.h"

#include <algorithm>
#include <cmath>

#include "data/zone.h"

namespace randlearn::forecasting {

Clock::Clock(const Timeline& timeline, Index first, Index end) {
  if (!timeline.universal || timeline.zone.empty() || timeline.unit != Timeline::Unit::seconds ||
      timeline.slots.size() > 1 || timeline.step < 1 || timeline.step > 3600)
    return;
  const Zone zone(timeline.zone);
  const auto lead_at = [&](Index step) {
    const Moment offset = zone.offset_at(static_cast<Moment>(timeline.at(step)));
    return static_cast<Index>(std::floor(static_cast<double>(offset) / timeline.step));
  };
  constexpr Index kMostLooks = 100'000;
  const auto week = static_cast<Index>(7 * kDay / timeline.step);
  const Index stride = std::max(week, (end - first) / kMostLooks);
  leads_[0] = lead_at(first);
  for (Index low = first, high = first; low < end; low = high) {
    high = low + stride;
    if (lead_at(high) == leads_.back()) continue;
    while (high - low > 1) {
      const Index middle = low + (high - low) / 2;
      (lead_at(middle) == leads_.back() ? low : high) = middle;
    }
    steps_.push_back(high);
    leads_.push_back(lead_at(high));
  }
}

Index Clock::changes_up_to(Index step) const {
  return std::ranges::upper_bound(steps_, step) - steps_.begin();
}

}  // namespace randlearn::forecasting
