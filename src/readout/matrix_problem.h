#pragma once

#include <variant>

#include "data/targets.h"
#include "readout/problem.h"

namespace randlearn {

/// A problem whose features are all in memory, for the CPU's back end.
class MatrixProblem final : public Problem {
 public:
  /// `features` must outlive it. `targets` are divided by `scales` already, and `weights` may be
  /// empty. An empty `shift` stands for the features' mean.
  MatrixProblem(In<double> features, Matrix targets, std::vector<double> scales,
                std::vector<double> weights, std::vector<double> shift = {});

  /// The same for features in float32.
  MatrixProblem(In<float> features, Matrix targets, std::vector<double> scales,
                std::vector<double> weights);

  DesignPtr<float> design(Backend<float>& backend, const Positions& positions) const override;
  DesignPtr<double> design(Backend<double>& backend, const Positions& positions) const override;

 private:
  template <class T>
  DesignPtr<T> design_of(Backend<T>& backend, const Positions& positions) const;

  std::variant<View<const double>, View<const float>> features_;
  Matrix targets_;
};

/// As it takes them.
Matrix standardised_targets(const Targets& targets, const RowSet& rows);

/// out = (values − shift) · factor
template <class T, class Value>
T* write_shifted(const Value* values, const double* shift, Index count, double factor, T* out) {
  for (Index j = 0; j < count; ++j) out[j] = static_cast<T>((values[j] - shift[j]) * factor);
  return out + count;
}

}  // namespace randlearn
