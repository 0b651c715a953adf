#pragma once

#include <span>
#include <vector>

#include "core/array.h"

namespace randlearn::forecasting {

/// Gathers the errors of some candidate forecasts, and finds the weights that suit them.
class Mixture {
 public:
  /// Of about `cells` errors to come, it keeps a sample.
  Mixture(Index candidates, Index cells);

  /// `forecasts` is candidates × steps.
  void add(In<float> forecasts, Index step, double truth, double cost);

  /// Weights that sum to 1 and give a small absolute error, by Caruana's greedy selection. They
  /// stay near the `prior` unless the errors, which amount to so many `independent` forecasts,
  /// clearly tell against it.
  [[nodiscard]] std::vector<double> weights(std::span<const double> prior,
                                            double independent) const;

 private:
  std::vector<std::vector<float>> errors_;  // for each candidate
  double share_;
  double due_ = 0;
};

}  // namespace randlearn::forecasting
