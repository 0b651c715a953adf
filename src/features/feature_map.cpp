#include "features/feature_map.h"

#include "backend/cpu/laplace_kernel.h"
#include "backend/cpu/layer_kernel.h"

namespace randlearn {
namespace {

constexpr Index kLanes = 16;  // rows, across which a box neuron is vectorised
constexpr Index kRegions = 2 * BoxNeuron::kMostInTree + 1;
constexpr float kOne = 1;

// ‖z − c‖² as an affine function of z and ‖z‖². The constant rounds off the tip of the neuron,
// where a root would magnify the rounding of that sum.
Layer distance_layer(const Matrix& centres) {
  if (centres.rows() == 0) return {};
  Layer layer{{{Activation::linear, centres.rows()}}, Matrix(centres.rows(), centres.cols() + 1)};
  for (Index j = 0; j < centres.rows(); ++j) {
    const std::span<const double> centre = centres.row(j);
    for (Index k = 0; k < centres.cols(); ++k) layer.weights(j, k) = -2 * centre[k];
    layer.weights(j, centres.cols()) = 1;
    layer.biases.push_back(dot(centre.data(), centre.data(), centres.cols()) + 1e-4);
  }
  return layer;
}

}  // namespace

FeatureMap::FeatureMap(MapParts parts)
    : parts_(std::move(parts)),
      front_(parts_.front),
      distances_(distance_layer(parts_.centres)),
      zeros_(std::max(parts_.front.neurons(), parts_.centres.rows())) {}

Index FeatureMap::scratch_size() const {
  return (kTile + kLanes) * (parts_.variables() + 1) + (kRegions + kLanes) * kLanes;
}

void FeatureMap::write_variables(In<float> x, View<float> out) const {
  const Index plain = std::ssize(parts_.columns);
  for (Index i = 0; i < x.rows; ++i) {
    for (Index k = 0; k < plain; ++k) out(i, k) = x(i, parts_.columns[k]);
  }
  cpu::layer_features<float>(front_, x, zeros_.data(), {&kOne, x.rows, 1, 0},
                             out.col_range(plain, parts_.front.neurons()));
}

void FeatureMap::write_boxes(In<float> variables, View<float> out, float* scratch) const {
  const View<float> shares{scratch, kRegions, kLanes, kLanes};
  const View<float> tile{shares.row(kRegions), kLanes, kLanes, kLanes};
  const View<float> across{tile.row(kLanes), variables.cols, kLanes, kLanes};
  for (Index k = 0; k < variables.cols; ++k) {
    for (Index i = 0; i < kLanes; ++i) across(k, i) = i < variables.rows ? variables(i, k) : 0;
  }
  std::fill_n(shares.row(0), kLanes, kOne);
  Index next = 1;
  for (Index first = 0; first < out.cols; first += kLanes) {
    const Index count = std::min(kLanes, out.cols - first);
    for (Index j = 0; j < count; ++j, next += 2) {
      const BoxNeuron box = parts_.boxes[first + j];
      if (box.region == 0) next = 1;
      const float* __restrict values = across.row(box.variable);
      const float* __restrict inside = shares.row(box.region);
      float* __restrict sides = shares.row(next);
      float* __restrict neuron = tile.row(j);
#pragma omp simd
      for (Index i = 0; i < kLanes; ++i) {
        const float rise = (values[i] - box.threshold) * box.slope;
        const float ramp = std::min(std::max(rise, -1.0F), 1.0F);
        neuron[i] = inside[i] * ramp;
        sides[i] = (inside[i] - neuron[i]) / 2;
        sides[kLanes + i] = (inside[i] + neuron[i]) / 2;
      }
    }
    for (Index i = 0; i < out.rows; ++i) {
      for (Index j = 0; j < count; ++j) out(i, first + j) = tile(j, i);
    }
  }
}

void FeatureMap::apply(In<float> x, View<float> out, std::span<float> scratch) const {
  if (parts_.boxes.empty() && parts_.centres.rows() == 0) return write_variables(x, out);
  const Index count = parts_.variables();
  for (Index first = 0; first < x.rows; first += kTile) {
    const Index rows = std::min(kTile, x.rows - first);
    const View<float> variables{scratch.data(), rows, count + 1, count + 1};
    const View<float> features = out.row_range(first, rows);
    write_variables(x.row_range(first, rows), variables);
    for (Index i = 0; !parts_.boxes.empty() && i < rows; i += kLanes) {
      const Index some = std::min(kLanes, rows - i);
      write_boxes(variables.row_range(i, some).col_range(0, count), features.row_range(i, some),
                  &scratch[kTile * (count + 1)]);
    }
    if (!parts_.boxes.empty()) continue;
    for (Index i = 0; i < rows; ++i)
      variables(i, count) = dot(variables.row(i), variables.row(i), count);
    cpu::layer_features<float>(distances_, variables, zeros_.data(), {&kOne, rows, 1, 0}, features);
    cpu::laplace_of_squares(features);
  }
}

Array<float> FeatureMap::operator()(In<float> x) const {
  Array<float> features(x.rows, width());
  std::vector<float> scratch(scratch_size());
  apply(x, features, scratch);
  return features;
}

}  // namespace randlearn
