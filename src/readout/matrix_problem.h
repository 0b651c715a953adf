#pragma once

#include "readout/problem.h"

namespace randlearn {

/// A problem whose features are all in memory, for the CPU's back end.
class MatrixProblem final : public Problem {
 public:
  /// `features` must outlive it. `targets` are divided by `scales` already, and `weights` may be
  /// empty. An empty `shift` stands for the features' mean.
  MatrixProblem(In<double> features, Matrix targets, std::vector<double> scales,
                std::vector<double> weights, std::vector<double> shift = {});

  DesignPtr<float> design(Backend<float>& backend, const Positions& positions) const override;
  DesignPtr<double> design(Backend<double>& backend, const Positions& positions) const override;

 private:
  template <class T>
  DesignPtr<T> design_of(Backend<T>& backend, const Positions& positions) const;

  View<const double> features_;
  Matrix targets_;
};

/// out = (values − shift) · factor
template <class T>
T* write_shifted(const double* values, const double* shift, Index count, double factor, T* out) {
  for (Index j = 0; j < count; ++j) out[j] = static_cast<T>((values[j] - shift[j]) * factor);
  return out + count;
}

}  // namespace randlearn
