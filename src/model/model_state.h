#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "features/feature_map.h"
#include "loss/loss.h"
#include "model/member_kernel.h"

namespace randlearn {

class Novelty;
class Spread;

/// What a model file holds. A model gives its intercepts plus the outputs of its members, through
/// the link of its loss.
struct ModelParts {
  ModelInfo info;  ///< `inputs` and `neurons` follow from the encoder and the members.
  Encoder encoder;
  std::vector<Member> members;
  std::vector<double> intercepts;
  double sharpness = 1;  ///< See `class_probabilities`.
  std::shared_ptr<const Spread> spread = {};
  std::shared_ptr<const Novelty> novelty = {};  ///< Widens the intervals of some rows.
  /// For each output, the least that is predicted. Empty if there is no such bound.
  std::vector<double> floors = {};
  std::vector<Profile> target_profiles = {};
  /// Though the fit was in float64. After a coarser one, it always does.
  bool predicts_in_float32 = false;
  Matrix background = {};  ///< See `draw_background`.

  [[nodiscard]] Index outputs() const { return std::ssize(intercepts); }

  /// The one member of a model that is a linear function of its features, or else null.
  [[nodiscard]] const Member* only() const {
    return members.size() == 1 && members[0].limits.rows() == 0 ? members.data() : nullptr;
  }

  /// That member's map, if it is of this class.
  template <class Map>
  [[nodiscard]] const Map* map_as() const {
    return only() != nullptr ? dynamic_cast<const Map*>(only()->map.get()) : nullptr;
  }
};

/// A map whose features depend on whole sequences or trees. It is its model's only member.
class SequenceMap : public FeatureMap {
 public:
  /// As `Model::predict` and `Model::features`.
  virtual Matrix outputs(Context& context, const ModelParts& model, const Table& inputs) const = 0;
  virtual Matrix features(Context& context, const ModelParts& model, const Table& inputs) const = 0;
};

template <class T>
using MemberKernels = std::vector<MemberKernel<T>>;

/// A model that is ready to predict.
struct ModelState : ModelParts {
  explicit ModelState(ModelParts parts);

  std::variant<MemberKernels<float>, MemberKernels<double>> kernels;  ///< None for a `SequenceMap`.
  LossPtr loss = make_loss(info.loss);
  Matrix no_coefficients;  ///< outputs × 0
};

inline Model model_of(ModelParts parts) {
  return Model(std::make_shared<const ModelState>(std::move(parts)));
}

inline const ModelState& state_of(const Model& model) { return *model.state_; }

/// The intercepts plus the outputs of the members, before the link.
Matrix sum_model(Context& context, const ModelState& state, const Table& inputs);

/// `Model::predict`, without the check of the inputs' units.
Matrix predict(Context& context, const ModelState& state, const Table& inputs);

std::vector<InputInfo> describe_inputs(const Encoder& encoder);

/// 0 for each target that is never negative in these rows, as a count or a cost, if they are enough
/// to tell.
std::vector<double> target_floors(const Table& targets, const RowSet& rows);

void apply_floors(const ModelParts& parts, View<double> outputs);

/// From the sums to the predictions.
void respond(const ModelState& state, View<double> sums);

/// From the predictions to estimates of the targets, which for classes are their codes.
void to_estimates(const ModelState& state, Matrix& predictions);

void require_finite_outputs(const Table& inputs, Index row, std::span<const double> outputs);
void require_finite_outputs(std::span<const double> outputs);

/// `what` is plural, such as "intervals".
void require_table_model(const ModelState& state, std::string_view what);

/// Refuses a model that is a hidden layer alone.
void require_readout(const ModelState& state);

}  // namespace randlearn
