#pragma once

#include <cmath>
#include <memory>

#include "methods/search/step_sizes.h"

namespace randlearn {

/// Steps that run side by side.
struct Wave {
  std::vector<RecipeStep> steps = {};
  double seconds = HUGE_VAL;  ///< After which a step of stages must end.

  void add(const std::optional<RecipeStep>& step) {
    if (step) steps.push_back(*step);
  }
};

/// What has come of a step so far.
struct StepOutcome {
  RecipeStep step;
  double weight;  ///< In the blend.
  double seconds;
  double bytes;
};

/// A search so far.
struct Progress {
  std::vector<StepOutcome> steps;
  double error;  ///< Of their blend.
  double seconds_left;
};

/// Chooses the steps of a search, one wave after another. The first is a linear step alone.
class Planner {
 public:
  virtual ~Planner() = default;

  /// Empty once nothing more is worth doing.
  virtual Wave next(const Progress& done) = 0;

  /// Between 0 and 1, for a progress bar.
  [[nodiscard]] virtual double share_done(Index steps_done, double seconds) const = 0;
};

/// Takes these steps.
std::unique_ptr<Planner> recipe_planner(std::vector<RecipeStep> steps);

/// For a fit without a budget. It never looks at a clock, so that one seed gives one model. The
/// `bytes` are for all members together.
std::unique_ptr<Planner> standard_planner(const Workload& work, double bytes);

/// Fills a budget, from cheap steps to costly ones. It learns the machine's speed from each wave.
std::unique_ptr<Planner> budget_planner(const Workload& work, double bytes, double budget,
                                        int threads);

}  // namespace randlearn
