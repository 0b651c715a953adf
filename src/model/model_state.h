#pragma once

#include <variant>

#include "backend/cpu/packed_layer.h"
#include "data/encoder.h"
#include "model/sequences/recurrence.h"
#include "randlearn/model.h"

namespace randlearn {

class Blend;
class Novelty;
class Spread;

/// What a model file holds.
struct ModelParts {
  ModelInfo info;  ///< `inputs` and `neurons` follow from the encoder and the layer.
  Encoder encoder;
  Layer layer;
  Matrix coefficients;
  std::vector<double> intercepts;
  double sharpness = 1;                       ///< See `class_probabilities`.
  std::optional<Recurrence> recurrence = {};  ///< In place of the layer, which is then empty.
  std::shared_ptr<const Blend> blend = {};    ///< Likewise, and of the coefficients.
  std::shared_ptr<const Spread> spread = {};
  std::shared_ptr<const Novelty> novelty = {};  ///< Widens the intervals of some rows.
  /// For each output, the least that is predicted. Empty if there is no such bound.
  std::vector<double> floors = {};
  std::vector<Profile> target_profiles = {};
};

template <class T>
struct PackedModel {
  using Value = T;

  explicit PackedModel(const ModelParts& parts)
      : layer(parts.layer), readout(layer, parts.coefficients, parts.intercepts) {}

  cpu::PackedLayer<T> layer;
  cpu::PackedReadout<T> readout;
};

/// A model that is ready to predict, in the precision of its fit.
struct ModelState : ModelParts {
  explicit ModelState(ModelParts parts);

  std::variant<PackedModel<float>, PackedModel<double>> packed;
};

std::vector<InputInfo> describe_inputs(const Encoder& encoder);

/// 0 for each target that is never negative in these rows, as a count or a cost, if they are enough
/// to tell.
std::vector<double> target_floors(const Table& targets, const RowSet& rows);

void apply_floors(const ModelParts& parts, View<double> outputs);

/// Refuses a model that is a hidden layer alone.
void require_readout(const ModelState& state);

inline const ModelState& state_of(const Model& model) { return *model.state_; }

}  // namespace randlearn
