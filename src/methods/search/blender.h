#pragma once

#include "core/context.h"
#include "loss/packed_rows.h"
#include "readout/loss_rows.h"

namespace randlearn {

/// Weighs members by the loss of some rows. A member counts as it differs from the constant, and
/// no weight is negative.
class Blender {
 public:
  /// Each of the `members` is rows × outputs. The arguments must outlive it.
  Blender(const Loss& loss, const PackedRows& rows, std::span<const double> constant,
          std::span<const View<const float>> members);

  static constexpr Index kFolds = 5;

  /// The members' weights, and then a shift of each output.
  [[nodiscard]] Matrix solve(Context& context);

  /// The same without the rows of one fold, starting from the solution for `all`.
  [[nodiscard]] Matrix solve_without(Context& context, Index fold, const Matrix& all);

  /// What is added to the weighted sum of the members.
  [[nodiscard]] std::vector<double> intercepts(const Matrix& solution) const;

  /// For the rows `first`, `first + step` and so on, without their offsets.
  void write_sums(const Matrix& solution, Index first, Index step, View<double> sums) const;

  /// The rows' mean objective.
  [[nodiscard]] double objective(const Matrix& solution);

 private:
  void find_sums(const Matrix& solution);
  [[nodiscard]] Slope slope(const Matrix& at, const std::vector<float>& weights);
  void find_curvature(const Matrix& at);
  [[nodiscard]] Matrix descend(Context& context, const std::vector<float>& weights, Matrix start,
                               int steps);

  const Loss& loss_;
  const PackedRows& rows_;
  std::span<const double> constant_;
  Index count_;
  std::vector<Array<float>> members_;  // outputs × rows, as is the next
  Array<float> sums_;
  Matrix usual_;  // the solution before any row is seen
  double prior_ = 0;
  Array<double> curvature_;
};

}  // namespace randlearn
