#include "readout/rungs.h"

#include <cmath>
#include <limits>

#include "readout/byte_sums.h"
#include "readout/cholesky.h"
#include "readout/penalty_search.h"
#include "readout/pilot.h"

namespace randlearn {
namespace {

constexpr double kLeastForBytes = 2e9;  // as `kLeastForFloat32`

// Bytes gain nothing with few features, and their noise matters with few rows. Each target takes
// several columns.
bool suits_bytes(const Problem::Facts& facts) {
  return !facts.least_values.empty() && gram_flops(facts) > kLeastForBytes &&
         facts.rows >= 6 * facts.features() &&
         facts.features() >= std::max<Index>(192, Index{2} * kDigits * (1 + facts.outputs()));
}

// The features that a pilot may have, if each costs this many operations for each pair of others.
// Beyond a million rows it stays as it is, and so does the memory of a fit.
Index pilot_width(const Problem::Facts& all, double cost) {
  const double share = std::min(1.0, 1e6 / static_cast<double>(all.rows));
  return std::max<Index>(32, std::lround(std::cbrt(share * gram_flops(all) / cost)));
}

// With these, the two pilots take about a tenth of the time of a Gram matrix in float32.
constexpr double kGramPilotCost = 2500;
constexpr double kFactorPilotCost = 50'000;

constexpr Index kLeastPilotRows = 48;

double noise_of(Context& context, const Problem& sample, const Problem::Facts& all) {
  const Index rows = sample.facts().rows;
  return RoundedProblem(sample).noise(context, rows) * static_cast<double>(all.rows) /
         static_cast<double>(rows);
}

template <class T>
double floor_of(const Pilot& pilot) {
  return std::numeric_limits<T>::epsilon() * pilot.norm();
}

Rung rung_for_tuning(Context& context, const Problem& sample, const Problem::Facts& all,
                     Rung coarsest) {
  const Index narrow = pilot_width(all, kFactorPilotCost);
  const Index wide = is_single(coarsest) ? pilot_width(all, kGramPilotCost) : narrow;
  const PilotRows rows(context, sample, sample.facts().rows, wide);
  const Pilot deep(context, rows, all.rows, narrow, true);
  if (deep.gains_below(kDoubleHeadroom * floor_of<double>(deep), kGainThatMatters))
    return Rung::factor;
  if (!is_single(coarsest)) return coarsest;
  const Pilot pilot(context, rows, all.rows, wide, false);
  if (coarsest == Rung::int8) {
    const double noise = noise_of(context, sample, all);
    if (!pilot.gains_below(2 * noise, kGainThatMatters) &&
        pilot.noise_share(noise) <= kGainThatMatters)
      return Rung::int8;
  }
  const auto needs_more = [&](const Pilot& fit) {
    return fit.gains_below(single_headroom(all) * floor_of<float>(fit), kGainThatMatters);
  };
  const bool sample_is_cheap = pilots_whole_sample(all.rows, sample.facts().rows);
  return needs_more(pilot) || (sample_is_cheap && needs_more(Pilot(context, sample, all.rows)))
             ? Rung::float64
             : Rung::float32;
}

Rung rung_for_penalty(Context& context, const Problem& sample, const Problem::Facts& all,
                      Rung coarsest, double penalty) {
  if (!is_single(coarsest)) return coarsest;
  const auto rows = static_cast<double>(all.rows);
  const double noise = coarsest == Rung::int8 ? noise_of(context, sample, all) : HUGE_VAL;
  if (penalty >= noise) return Rung::int8;
  const double needed = single_headroom(all) * uncancelled_share(all);
  const bool may_raise = coarsest == Rung::int8 && may_raise_penalty(all);
  if (!may_raise && penalty >= needed * gram_floor<float>(all, rows * all.magnitude))
    return Rung::float32;
  const Index width = pilot_width(all, kGramPilotCost);
  const Pilot pilot(context, {context, sample, sample.facts().rows, width}, all.rows, width, false);
  if (may_raise && !pilot.gains_below((1 + kLeastOfNoise) * noise, kGainThatMatters, penalty))
    return Rung::int8;
  return penalty + pilot.smallest() >= needed * floor_of<float>(pilot) ? Rung::float32
                                                                       : Rung::float64;
}

}  // namespace

double gram_flops(const Problem::Facts& facts) {
  const auto rows = static_cast<double>(facts.rows);
  const auto features = static_cast<double>(facts.features());
  return rows * features * std::min(rows, features);
}

double single_headroom(const Problem::Facts& facts) {
  return std::clamp(16 * static_cast<double>(facts.features()) / static_cast<double>(facts.rows),
                    2.0, 32.0);
}

// The change moves the fitted noise by at most features / rows, and in practice by a part of that.
bool may_raise_penalty(const Problem::Facts& facts) {
  return static_cast<double>(facts.features()) <=
         4 * kGainThatMatters * static_cast<double>(facts.rows);
}

bool starts_in_float32(Context& context, const Problem::Facts& facts, Precision precision) {
  if (precision != Precision::automatic) return precision != Precision::float64;
  return gram_flops(facts) > kLeastForFloat32 && !context.capacity().fast_float64;
}

std::optional<Rung> chosen_rung(const Problem::Facts& facts, Precision precision) {
  if (precision == Precision::int8 && !facts.least_values.empty()) return Rung::int8;
  if (precision == Precision::int8 || precision == Precision::float32) return Rung::float32;
  return std::nullopt;
}

Rung first_rung(Context& context, const Problem& sample, Index rows,
                const RidgeSettings& settings) {
  if (const auto chosen = chosen_rung(sample.facts(), settings.precision)) return *chosen;
  Problem::Facts all = sample.facts();
  all.rows = rows;
  Rung coarsest = suits_bytes(all) && !settings.weighs_classes ? Rung::int8 : Rung::float32;
  if (needs_float64(settings) || settings.skip_float32 ||
      !starts_in_float32(context, all, settings.precision))
    coarsest = Rung::float64;
  if (settings.penalty) return rung_for_penalty(context, sample, all, coarsest, *settings.penalty);
  return sample.facts().rows < kLeastPilotRows ? coarsest
                                               : rung_for_tuning(context, sample, all, coarsest);
}

}  // namespace randlearn
