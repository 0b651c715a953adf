#pragma once

#include <cstdint>
#include <optional>

#include "core/context.h"
#include "core/shared_options.h"
#include "readout/readout.h"
#include "readout/totals.h"

namespace randlearn {

struct RidgeSettings {
  /// For weights with a mean of 1. Nothing to take the one with the lowest leave-one-out error.
  std::optional<double> penalty;
  Precision precision = Precision::automatic;
  /// How many rows leave-one-out scores. Nothing to decide by the cost.
  std::optional<Index> loo_rows;
  std::uint64_t seed = 0;
  /// The features are known to be independent, so no penalty needs no search for their rank.
  bool full_rank = false;
  bool skip_float32 = false;  ///< It is known not to be enough.
  /// The weights follow the targets, and so would the errors of bytes, which depend on them.
  bool weighs_classes = false;
};

[[noreturn]] void refuse_overflow();

/// Ridge regression with an unpenalised intercept, by the cheapest solver that rounding allows:
/// a Gram matrix of bytes or in float32, then in float64, then a factorisation of the features
/// themselves.
Readout fit_ridge(Context& context, const Problem& problem, const RidgeSettings& settings);

/// One rung of that ladder, for a problem with `sampled` of its rows at hand. Nothing if rounding
/// calls for the next, unless this one is the `last`.
std::optional<Readout> fit_totals(Context& context, const Problem& problem, Index sampled,
                                  const Totals& totals, const RidgeSettings& settings, bool last);

/// Readouts without leave-one-out, by rising penalty.
struct RidgePath {
  std::vector<Readout> readouts;
  bool cut_short = false;  ///< Whether rounding set the lowest penalty.
};

/// From one float64 spectrum: of the Gram matrix, or `by_factor` of the features themselves, which
/// reaches lower. `stride` counts thirds of a decade between penalties.
RidgePath ridge_path(Context& context, const Problem& problem, bool by_factor, Index stride);

}  // namespace randlearn
