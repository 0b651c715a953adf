// What a step costs, and so how large it may be. These seconds are nominal: those of one core of a
// recent processor, as reckoned from the data's shape.
#pragma once

#include <optional>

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
  /// The share of the rows that they are worth, which is less than 1 for a rare class or a target
  /// with a long tail.
  double worth = 1;
  bool reweighted = false;  ///< Whether the readouts are under a loss.
};

/// What one step may take.
struct Allowance {
  Index width;
  double seconds;
  double bytes;  ///< Of a model file.
};

/// A linear step has at most so many inputs. With more, a span may serve.
inline constexpr Index kLinearWidth = 128;

double nominal_seconds(const Workload& work, const RecipeStep& step);

RecipeStep linear_step(const Workload& work, Index most_rows);

/// The widest step of neurons within that, on the most rows. Nothing if it would be too
/// narrow to be of use.
std::optional<RecipeStep> largest_step(const Workload& work, Family family, Allowance most);

/// Its rate suits the number of stages that there is time and room for. It may draw more of them
/// than there is time for, so the clock must end it.
std::optional<RecipeStep> stages_step(const Workload& work, Index leaves, Allowance most);

/// Enough for an estimate of the error, and more if `core_seconds` leave room for a better one.
Index plan_folds(Workload work, std::optional<double> core_seconds);

}  // namespace randlearn
