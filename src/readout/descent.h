#pragma once

#include <functional>

#include "data/directions.h"
#include "readout/loss_rows.h"

namespace randlearn {

/// The one solver for every loss. It minimises an objective plus penalty / 2 times the squared
/// coefficients, by L-BFGS. Only the gradient must be exact: a Gram matrix of some rows, under the
/// curvatures of some earlier solution, serves as the preconditioner of all outputs.
///
/// With directions, each coefficient keeps to the sign of its own. The preconditioner's quadratic
/// then says which of them are held at zero, in turns with L-BFGS on the others.
class Descent {
 public:
  using Objective = std::function<Slope(const Matrix& solution)>;

  /// `directions` has one for each feature, or none.
  Descent(Context& context, Directions directions);

  /// Starts from this solution, which costs one pass. Tolerances are shares of the objective, but
  /// of no more than the `ceiling`.
  void aim(Objective objective, Matrix solution, double ceiling);

  /// The lower triangle, over [features | 1], whose values are rounded to this share.
  void precondition(Array<double> curvature, double rounding);
  [[nodiscard]] View<double> curvature() const { return curvature_; }

  /// Until a step promises less than `tolerance` of the objective. False if `most_steps` came
  /// first.
  bool run(double penalty, double tolerance, int most_steps);

  [[nodiscard]] const Matrix& solution() const { return solution_; }
  [[nodiscard]] const Slope& slope() const { return slope_; }  ///< There, without the penalty.
  [[nodiscard]] Index passes() const { return passes_; }

 private:
  [[nodiscard]] Array<double> system() const;
  [[nodiscard]] Array<double> factor_for(Index output) const;
  [[nodiscard]] bool is_held(Index output, Index feature) const;
  [[nodiscard]] Matrix gradient(const Slope& slope, const Matrix& at) const;
  [[nodiscard]] double value(const Slope& slope, const Matrix& at) const;
  [[nodiscard]] double size() const;
  std::vector<Array<double>> factorise();
  bool step_along(const Matrix& direction);
  bool iterate(double tolerance, int most_steps);
  bool keep_signs();

  Context& context_;
  Directions directions_;  // with the intercept's
  Objective objective_;
  Array<double> curvature_;
  double rounding_ = 0;
  double ceiling_ = 0;
  double penalty_ = 0;
  Matrix solution_;
  Slope slope_;
  Matrix face_;  // the last solution that kept its signs, whose zeros are held
  Index passes_ = 0;
};

}  // namespace randlearn
