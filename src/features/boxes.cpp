#include "features/boxes.h"

#include <algorithm>

#include "core/tensor_checks.h"

namespace randlearn {
namespace {

constexpr Index kLanes = 16;  // rows, across which a neuron is vectorised
constexpr Index kRegions = 2 * BoxNeuron::kMostInTree + 1;

class Boxes final : public RowMap {
 public:
  Boxes(Variables variables, std::vector<BoxNeuron> boxes)
      : variables_(std::move(variables)), boxes_(std::move(boxes)) {}

  [[nodiscard]] std::string_view kind() const override { return "boxes"; }
  [[nodiscard]] Index width() const override { return std::ssize(boxes_); }

  [[nodiscard]] std::vector<double> least_values() const override {
    return std::vector<double>(width(), -1);  // NOLINT(modernize-return-braced-init-list)
  }

  [[nodiscard]] Index scratch_size() const override {
    return (kTile + kLanes) * variables_.width() + (kRegions + kLanes) * kLanes;
  }

  void apply(In<float> x, View<float> out, std::span<float> scratch) const override {
    const Index count = variables_.width();
    for (Index first = 0; first < x.rows; first += kTile) {
      const View<float> values{scratch.data(), std::min(kTile, x.rows - first), count, count};
      variables_.apply(x.row_range(first, values.rows), values, {});
      for (Index i = 0; i < values.rows; i += kLanes) {
        const Index some = std::min(kLanes, values.rows - i);
        fill_lanes(values.row_range(i, some), out.row_range(first + i, some),
                   &scratch[kTile * count]);
      }
    }
  }

  void write(Safetensors& file, const std::string& prefix) const override {
    variables_.write(file, prefix);
    Matrix& rows = file.tensors[prefix + "boxes"] = Matrix(width(), 4);
    for (Index j = 0; j < width(); ++j)
      set_row(rows, j, boxes_[j].region, boxes_[j].variable, boxes_[j].threshold, boxes_[j].slope);
  }

 private:
  void fill_lanes(In<float> variables, View<float> out, float* scratch) const;

  Variables variables_;
  std::vector<BoxNeuron> boxes_;
};

void Boxes::fill_lanes(In<float> variables, View<float> out, float* scratch) const {
  const View<float> shares{scratch, kRegions, kLanes, kLanes};
  const View<float> tile{shares.row(kRegions), kLanes, kLanes, kLanes};
  const View<float> across{tile.row(kLanes), variables.cols, kLanes, kLanes};
  for (Index k = 0; k < variables.cols; ++k) {
    for (Index i = 0; i < kLanes; ++i) across(k, i) = i < variables.rows ? variables(i, k) : 0;
  }
  std::fill_n(shares.row(0), kLanes, 1.0F);
  Index next = 1;
  for (Index first = 0; first < out.cols; first += kLanes) {
    const Index count = std::min(kLanes, out.cols - first);
    for (Index j = 0; j < count; ++j, next += 2) {
      const BoxNeuron box = boxes_[first + j];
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

}  // namespace

RowMapPtr box_map(Variables variables, std::vector<BoxNeuron> boxes) {
  return std::make_shared<const Boxes>(std::move(variables), std::move(boxes));
}

MapPtr read_boxes(const MapSource& source) {
  Variables variables = Variables::read(source.file, source.prefix, source.encoder.width());
  const Matrix& rows = tensor_of(source.file.tensors, source.prefix + "boxes", 4);
  std::vector<BoxNeuron> boxes;
  Index in_tree = 0;
  for (Index j = 0; j < rows.rows(); ++j, ++in_tree) {
    const std::int32_t region = position_below(rows(j, 0), 2 * in_tree + 1);
    if (region == 0) in_tree = 0;
    require_agreement(in_tree < BoxNeuron::kMostInTree, "a tree and its limit");
    boxes.push_back({region, position_below(rows(j, 1), variables.width()),
                     static_cast<float>(rows(j, 2)), static_cast<float>(rows(j, 3))});
  }
  return box_map(std::move(variables), std::move(boxes));
}

}  // namespace randlearn
