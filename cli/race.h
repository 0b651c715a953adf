#pragma once

// Fits and tests every contestant on the same random splits.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "contestants.h"
#include "randlearn/fit.h"

namespace randlearn::cli {

struct RaceRules {
  Index repeats;
  std::optional<Index> train_rows;  ///< By default, two thirds.
  double seconds;
};

/// Of one figure over the splits.
struct Spread {
  double low = 0;  ///< The first quartile.
  double median = 0;
  double high = 0;  ///< The third.
  double mean = 0;
};

/// What a model's test error is traded against. These are also the names of the numbers.
inline constexpr std::array<const char*, 3> kCosts = {"fit_seconds", "predict_seconds",
                                                      "kept_neurons"};

struct Standing {
  Contestant contestant;
  Spread error;  ///< The mean squared error, or the share of wrong classes.
  std::array<Spread, kCosts.size()> costs;
  /// For each cost, whether no other model has both a lower cost and a lower error.
  std::array<bool, kCosts.size()> on_front = {};
};

struct RaceResult {
  ModelInfo data;  ///< Of a token model of all the rows.
  Index train_rows = 0;
  Index test_rows = 0;
  Index splits = 0;  ///< That every standing has.
  int threads = 0;
  std::vector<Standing> standings;
  std::vector<std::string> notes;  ///< What was left out, and why.
};

RaceResult run_race(const Dataset& data, const std::vector<Contestant>& contestants,
                    const Options& shared, const RaceRules& rules, const Monitor& monitor);

}  // namespace randlearn::cli
