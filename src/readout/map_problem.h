#pragma once

#include "backend/layer.h"
#include "data/training.h"
#include "readout/problem.h"

namespace randlearn {

/// Regression on a hidden layer. The training data and the layer must outlive it.
class LayerProblem : public Problem {
 public:
  /// On `rows`, which are the training rows or a sample of them.
  LayerProblem(const Training& training, const Layer& layer, RowSet rows);

  /// With facts that were settled on other rows. Their weights are those of `rows`, in any unit.
  LayerProblem(const Training& training, const Layer& layer, RowSet rows, Facts facts)
      : Problem(std::move(facts)), training_(training), layer_(layer), rows_(std::move(rows)) {}

  DesignPtr<float> design(Backend<float>& backend, const Positions& positions) const final;
  DesignPtr<double> design(Backend<double>& backend, const Positions& positions) const final;

 private:
  template <class T>
  class Filler;

  const Training& training_;
  const Layer& layer_;
  RowSet rows_;
};

}  // namespace randlearn
