#pragma once

#include "data/training.h"
#include "features/feature_map.h"
#include "readout/problem.h"

namespace randlearn {

/// Regression on the features of a map. What the `training` refers to must outlive it.
class MapProblem final : public Problem {
 public:
  /// On `rows`, which are the training rows or a sample of them. `encoded` may hold their inputs.
  MapProblem(const Training& training, RowMapPtr map, RowSet rows, In<float> encoded = {});

  /// With facts that were settled on other rows. Their weights are those of `rows`, in any unit.
  MapProblem(const Training& training, RowMapPtr map, RowSet rows, Facts facts)
      : Problem(std::move(facts)),
        training_(training),
        map_(std::move(map)),
        rows_(std::move(rows)) {}

  /// See `Facts::costly`.
  static bool is_costly(const RowMap& map) {
    return map.layer() == nullptr || map.layer()->inputs() > 48;
  }

  DesignPtr<float> design(Backend<float>& backend, const Positions& positions) const override;
  DesignPtr<double> design(Backend<double>& backend, const Positions& positions) const override;

 private:
  template <class T>
  class Filler;

  Training training_;
  RowMapPtr map_;
  RowSet rows_;
  View<const float> encoded_;
};

}  // namespace randlearn
