#pragma once

#include <functional>

#include "loss/loss.h"

namespace randlearn {

/// Consecutive rows of some responses, for a solver that goes over them hundreds of times. They are
/// in float32, and run across arrays that have a row for each output.
class PackedRows {
 public:
  /// Rows without a weight fill them up to a multiple of `lanes`. The `constant` is the loss's own.
  PackedRows(const Loss& loss, const Responses& responses, std::span<const double> constant,
             Index first, Index count, Index lanes = 1);

  [[nodiscard]] Index rows() const { return starts_.cols; }
  [[nodiscard]] Index outputs() const { return starts_.rows; }

  /// The sums of the constant, in the units that the next two take. A model adds to them.
  [[nodiscard]] In<float> starts() const { return starts_; }

  /// Calls `visit(first row, gradients, curvatures)` for a few rows at a time, without their
  /// weights. It returns the sum of the objective times the `factors`, unless those are null. Safe
  /// on any thread.
  using Visit = std::function<void(Index, View<float>, View<float>)>;
  double slopes(const Loss& loss, In<float> sums, const float* factors, const Visit& visit) const;

  /// Its weighted sum.
  [[nodiscard]] double objective(const Loss& loss, In<float> sums) const {
    return slopes(loss, sums, weights.data(), [](auto...) {});
  }

  std::vector<float> weights;

 private:
  Array<float> targets_;
  Array<float> starts_;
};

}  // namespace randlearn
