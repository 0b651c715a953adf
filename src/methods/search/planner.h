#pragma once

#include <optional>
#include <vector>

#include "methods/search/recipe.h"

namespace randlearn {

/// All that the work of a step depends on.
struct Workload {
  Index rows = 0;
  Index inputs = 0;
  Index outputs = 0;
  Index folds = 1;
  Index held_out = 0;  ///< Rows of one fold.
  bool censored = false;
  double most_bytes = 0;  ///< Of the members together.
  /// The share of the rows that they are worth, which is less than 1 for a rare class or a target
  /// with a long tail.
  double worth = 1;
  bool reweighted = false;  ///< Whether the readouts are under a loss.
};

using Wave = std::vector<RecipeStep>;

/// Enough for an estimate of the error, and more if `core_seconds` leave room for a better one.
Index plan_folds(Workload work, std::optional<double> core_seconds);

/// The steps of a fit without a budget.
Wave standard_steps(const Workload& work);

/// Fills a budget with waves of steps that run side by side, from cheap to costly. It learns the
/// machine's speed from each wave.
class Planner {
 public:
  Planner(const Workload& work, double budget, int threads)
      : work_(work), budget_(budget), threads_(threads) {}

  [[nodiscard]] RecipeStep first_step() const;

  /// Empty once nothing more is worth doing. `shares` has each family's weight in the model so far.
  Wave next(double seconds_left, const ByFamily<double>& shares);

  /// How long a step of the last wave took.
  void record(const RecipeStep& step, double seconds);

 private:
  [[nodiscard]] std::vector<Family> choose(const ByFamily<double>& shares) const;
  [[nodiscard]] double seconds_for(const RecipeStep& step) const;
  [[nodiscard]] std::optional<RecipeStep> largest(Family family, double seconds) const;

  Workload work_;
  double budget_;
  int threads_;
  int waves_ = 0;
  ByFamily<int> counts_;
  // Of the steps so far, the recent ones counting most.
  double expected_ = 0;
  double measured_ = 0;
  ByFamily<double> slowness_;  // a family's own latest ratio of the two
};

}  // namespace randlearn
