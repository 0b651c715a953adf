#include "features/boxes.h"

#include <algorithm>
#include <memory>

#include "core/tensor_checks.h"

namespace randlearn {
namespace {

constexpr Index kTileNeurons = 32;
constexpr Index kLineValues = 16;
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
    return kTile * (2 * variables_.width() + kRegions + kTileNeurons) + kLineValues;
  }

  // A step keeps its variable's direction in a region that no monotone variable bounds.
  [[nodiscard]] Directions directions(const Directions& inputs) const override {
    if (inputs.empty()) return {};
    const Directions variables = variables_.directions(inputs);
    Directions all;
    Index root = 0;
    for (const BoxNeuron& box : boxes_) {
      if (box.region == 0) root = std::ssize(all);
      const bool free = box.region == 0 || all[root + (box.region - 1) / 2] == 0;
      all.push_back(free ? variables[box.variable] : kNeither);
    }
    return all;
  }

  void apply(In<float> x, View<float> out, std::span<float> scratch) const override {
    for_tiles(x, scratch, [&](Index row, Index rows, Index first, In<float> tile) {
      for (Index i = 0; i < rows; ++i) {
        for (Index j = 0; j < tile.rows; ++j) out(row + i, first + j) = tile(j, i);
      }
    });
  }

  // Across the rows, which saves turning the tiles.
  void weigh(In<float> x, In<float> weights, View<double> out,
             std::span<float> scratch) const override {
    for (Index i = 0; i < out.rows; ++i) std::fill_n(out.row(i), out.cols, 0.0);
    std::array<float, kTile> sums{};
    for_tiles(x, scratch, [&](Index row, Index rows, Index first, In<float> tile) {
      for (Index k = 0; k < out.cols; ++k) {
        cpu::weigh_rows(&weights(k, first), tile, sums.data());
        for (Index i = 0; i < rows; ++i) out(row + i, k) += sums[i];
      }
    });
  }

  void write(Safetensors& file, const std::string& prefix) const override {
    variables_.write(file, prefix);
    Matrix& rows = file.tensors[prefix + "boxes"] = Matrix(width(), 4);
    for (Index j = 0; j < width(); ++j)
      set_row(rows, j, boxes_[j].region, boxes_[j].variable, boxes_[j].threshold, boxes_[j].slope);
  }

 private:
  // Calls `visit(first row, rows, first neuron, neurons × lanes)` for all rows and neurons.
  template <class Visit>
  void for_tiles(In<float> x, std::span<float> scratch, const Visit& visit) const {
    const Index count = variables_.width();
    void* start = scratch.data();
    std::size_t room = scratch.size_bytes();
    auto* aligned = static_cast<float*>(std::align(kLineValues * sizeof(float), 1, start, room));
    for (Index row = 0; row < x.rows; row += kTile) {
      const Index rows = std::min(kTile, x.rows - row);
      const Index lanes = round_up(rows, cpu::kBoxLanes);
      const View<float> shares{aligned, kRegions, lanes, lanes};
      const View<float> tile{shares.row(kRegions), kTileNeurons, lanes, lanes};
      const View<float> across{tile.row(kTileNeurons), count, lanes, lanes};
      const View<float> values{across.row(count), lanes, count, count};
      variables_.apply(x.row_range(row, rows), values.row_range(0, rows), {});
      std::fill(values.row(rows), values.row(lanes), 0.0F);
      transpose(values, across);
      std::fill_n(shares.row(0), lanes, 1.0F);
      Index next = 1;
      for (Index first = 0; first < width(); first += kTileNeurons) {
        const View<float> some = tile.row_range(0, std::min(kTileNeurons, width() - first));
        next = cpu::box_values(std::span(boxes_).subspan(first), next, across, shares, some);
        visit(row, rows, first, some);
      }
    }
  }

  Variables variables_;
  std::vector<BoxNeuron> boxes_;
};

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
