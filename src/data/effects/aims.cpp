#include "data/effects/aims.h"

#include "data/effects/column_effects.h"
#include "data/values.h"
#include "random/stream.h"

namespace randlearn::effects {
namespace {

using Aim = std::vector<double>;

// In standard deviations. One wild target would otherwise decide the effect of its level.
constexpr double kWildest = 8;
constexpr double kWildestIfRobust = 3;

double mean_of(const Aim& aim, const Parts& parts) {
  return std::inner_product(aim.begin(), aim.end(), parts.weights.begin(), 0.0) /
         static_cast<double>(parts.count());
}

void standardise(Aim& aim, const Parts& parts) {
  const double mean = mean_of(aim, parts);
  const double deviation = std::sqrt(mean_of(
      vector_of(parts.count(), [&](Index i) { return std::pow(aim[i] - mean, 2); }), parts));
  for (double& value : aim) value = deviation > 0 ? (value - mean) / deviation : 0;
}

// Effects add up on the scale of the logarithm. Where most targets are 0, though, that would tell
// only whether a row has any, which depends on its exposure.
Aim rates_of(const Parts& parts, const Targets& targets) {
  constexpr double kFloor = 0.1;  // of the mean, so that 0 has a logarithm
  Aim rates = vector_of(parts.count(), [&](Index i) {
    return targets.value(parts.rows[i], 0) / targets.exposure(parts.rows[i]);
  });
  const double mean = mean_of(rates, parts);
  const bool scarce = 2 * std::count(rates.begin(), rates.end(), 0.0) > parts.count();
  for (double& rate : rates) {
    if (mean > 0) rate = scarce ? rate / mean : std::log(rate / mean + kFloor);
  }
  standardise(rates, parts);
  return rates;
}

Aim output_of(const Parts& parts, const Targets& targets, Index output) {
  return vector_of(parts.count(),
                   [&](Index i) { return targets.standardised(parts.rows[i], output); });
}

Aim mixture_of(const Parts& parts, const Targets& targets, Stream stream) {
  Aim sums(parts.count());
  for (Index k = 0; k < targets.outputs(); ++k)
    add_multiple(stream.normal(), output_of(parts, targets, k).data(), sums.data(), parts.count());
  standardise(sums, parts);
  return sums;
}

}  // namespace

RowSet by_exposure(RowSet rows, const Targets& targets) {
  if (targets.raw_exposure().cols() > 0)
    rows.weights =
        vector_of(rows.count, [&](Index i) { return rows.weight(i) * targets.exposure(rows[i]); });
  return rows;
}

std::vector<LaneVector> aims_of(const Parts& parts, const Targets& targets, const Loss& loss,
                                std::uint64_t seed) {
  const Index outputs = targets.code().repeats > 1 ? 1 : targets.outputs();
  const bool robust = loss.width_for(1, 1) > 0;
  const double wildest = robust ? kWildestIfRobust : kWildest;
  const auto aim_of = [&](Index k) {
    if (loss.link() == Loss::Link::log) return rates_of(parts, targets);
    if (outputs <= ColumnEffects::kMostOutputs) return output_of(parts, targets, k);
    return mixture_of(parts, targets, Stream(seed, Purpose::effects, k, 1));
  };
  return vector_of(std::min(outputs, ColumnEffects::kMostOutputs), [&](Index k) {
    Aim aim = aim_of(k);
    for (double& value : aim) value = std::clamp(value, -wildest, wildest);
    const double mean = mean_of(aim, parts);
    return vector_of(parts.count(),
                     [&](Index i) { return Lanes::all(static_cast<float>(aim[i] - mean)); });
  });
}

}  // namespace randlearn::effects
