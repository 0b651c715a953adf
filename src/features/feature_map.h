#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backend/cpu/packed_layer.h"

namespace randlearn {

/// A soft step across one variable, within one side of an earlier such neuron. Its value is the
/// share of the row that is inside, times a ramp from −1 to 1.
struct BoxNeuron {
  static constexpr std::int32_t kMostInTree = 127;

  /// The side that it lies in: 0 for everywhere, which starts a new tree, or 2k + 1 and 2k + 2 for
  /// the lower and upper sides of the tree's neuron k.
  std::int32_t region = 0;
  std::int32_t variable = 0;
  float threshold = 0;
  float slope = 1;
};

/// Random features in one or two layers. The first gives the variables: some of the inputs as they
/// are, and then the neurons of `front`. They are the features, unless there is a second layer.
struct MapParts {
  std::vector<std::int32_t> columns = {};
  Layer front = {};
  std::vector<BoxNeuron> boxes = {};
  Matrix centres = {};  ///< Each gives exp(−distance), a Laplace neuron.

  [[nodiscard]] Index variables() const { return std::ssize(columns) + front.neurons(); }
  [[nodiscard]] Index width() const {
    return boxes.empty() && centres.rows() == 0 ? variables() : std::ssize(boxes) + centres.rows();
  }
};

/// Those parts, ready to compute in float32. A row's result does not depend on the others.
class FeatureMap {
 public:
  static constexpr Index kTile = 48;  ///< The rows that are computed together.

  explicit FeatureMap(MapParts parts);

  [[nodiscard]] const MapParts& parts() const { return parts_; }
  [[nodiscard]] Index width() const { return parts_.width(); }
  [[nodiscard]] Index scratch_size() const;

  /// On one thread, without allocating.
  void apply(In<float> x, View<float> out, std::span<float> scratch) const;
  [[nodiscard]] Array<float> operator()(In<float> x) const;

 private:
  void write_variables(In<float> x, View<float> out) const;
  void write_boxes(In<float> variables, View<float> out, float* scratch) const;

  MapParts parts_;
  cpu::PackedLayer<float> front_;
  cpu::PackedLayer<float> distances_;
  std::vector<float> zeros_;
};

}  // namespace randlearn
