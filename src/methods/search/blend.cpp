#include "methods/search/blend.h"

#include "core/tensor_checks.h"
#include "model/envelope.h"

namespace randlearn {
namespace {

std::string member_prefix(std::size_t index) { return fmt::format("blend.{}.", index); }

std::vector<BoxNeuron> read_boxes(const Matrix& rows, Index variables) {
  std::vector<BoxNeuron> boxes;
  Index in_tree = 0;
  for (Index j = 0; j < rows.rows(); ++j, ++in_tree) {
    const std::int32_t region = position_below(rows(j, 0), 2 * in_tree + 1);
    if (region == 0) in_tree = 0;
    require_agreement(in_tree < BoxNeuron::kMostInTree, "a tree and its limit");
    boxes.push_back({region, position_below(rows(j, 1), variables), static_cast<float>(rows(j, 2)),
                     static_cast<float>(rows(j, 3))});
  }
  return boxes;
}

}  // namespace

void write_layer(Safetensors& file, const std::string& prefix, const Layer& layer) {
  if (layer.neurons() == 0) return;
  file.metadata[prefix + "activation"] = name_of(layer.groups.at(0).activation);
  file.tensors[prefix + "weights"] = layer.weights;
  file.tensors[prefix + "biases"] = matrix_of(view_of(layer.biases));
}

Layer read_layer(const Safetensors& file, const std::string& prefix, Index inputs) {
  if (!file.metadata.contains(prefix + "activation")) return {};
  const std::optional<Activation> activation =
      find_activation(file.metadata.at(prefix + "activation"));
  Layer layer{
      {}, tensor_of(file.tensors, prefix + "weights", inputs), file.values(prefix + "biases")};
  require_agreement(activation && std::ssize(layer.biases) == layer.neurons(),
                    "the counts of neurons");
  layer.groups = {{*activation, layer.neurons()}};
  return layer;
}

Index BlendMember::bytes() const {
  const MapParts& parts = map.parts();
  return 700 + 8 * (std::ssize(parts.columns) + parts.front.neurons() * (parts.front.inputs() + 1) +
                    4 * std::ssize(parts.boxes) + parts.centres.rows() * parts.centres.cols() +
                    readout.rows() * readout.cols());
}

Blend::Blend(std::vector<BlendMember> members) : members_(std::move(members)) {
  for (const BlendMember& member : members_)
    coefficients_.push_back(
        converted<float>(view_of(member.readout).col_range(0, member.map.width())));
}

Blend Blend::read(const Safetensors& file, Index inputs, Index outputs) {
  std::vector<BlendMember> members;
  while (file.tensors.contains(member_prefix(members.size()) + "readout")) {
    const std::string prefix = member_prefix(members.size());
    MapParts parts{.front = read_layer(file, prefix, inputs)};
    for (const double value : file.values(prefix + "columns"))
      parts.columns.push_back(position_below(value, inputs));
    if (file.tensors.contains(prefix + "boxes")) {
      parts.boxes = read_boxes(tensor_of(file.tensors, prefix + "boxes", 4), parts.variables());
    } else if (file.tensors.contains(prefix + "centres")) {
      parts.centres = tensor_of(file.tensors, prefix + "centres", parts.variables());
    }
    const Matrix& readout =
        tensor_of(file.tensors, prefix + "readout", parts.width() + BlendMember::kExtras);
    require_agreement(readout.rows() == outputs && outputs > 0, "a member and the targets");
    members.push_back({FeatureMap(std::move(parts)), readout});
  }
  return Blend(std::move(members));
}

void Blend::write(Safetensors& file) const {
  for (std::size_t index = 0; index < members_.size(); ++index) {
    const std::string prefix = member_prefix(index);
    const MapParts& parts = members_[index].map.parts();
    const std::vector<double> columns(parts.columns.begin(), parts.columns.end());
    file.tensors[prefix + "columns"] = matrix_of(view_of(columns));
    file.tensors[prefix + "readout"] = members_[index].readout;
    write_layer(file, prefix, parts.front);
    if (parts.centres.rows() > 0) file.tensors[prefix + "centres"] = parts.centres;
    if (parts.boxes.empty()) continue;
    Matrix& boxes = file.tensors[prefix + "boxes"] = Matrix(std::ssize(parts.boxes), 4);
    for (Index j = 0; j < boxes.rows(); ++j) {
      const BoxNeuron& box = parts.boxes[j];
      set_row(boxes, j, box.region, box.variable, box.threshold, box.slope);
    }
  }
}

Index Blend::neurons() const {
  Index count = 0;
  for (const BlendMember& member : members_) count += member.map.width();
  return count;
}

Index Blend::scratch_size() const {
  Index most = 0;
  for (const BlendMember& member : members_)
    most = std::max(most, FeatureMap::kTile * member.map.width() + member.map.scratch_size());
  return most;
}

void Blend::predict(In<float> x, std::span<const double> intercepts, View<double> out,
                    std::span<float> scratch) const {
  for (Index i = 0; i < out.rows; ++i) std::copy(intercepts.begin(), intercepts.end(), out.row(i));
  for (Index index = 0; index < size(); ++index) add_member(index, x, out, scratch);
}

void Blend::add_member(Index index, In<float> x, View<double> out, std::span<float> scratch) const {
  const BlendMember& member = members_[index];
  const Index width = member.map.width();
  for (Index first = 0; first < x.rows; first += FeatureMap::kTile) {
    const View<float> features{scratch.data(), std::min(FeatureMap::kTile, x.rows - first), width,
                               width};
    member.map.apply(x.row_range(first, features.rows), features,
                     scratch.subspan(FeatureMap::kTile * width));
    for (Index i = 0; i < features.rows; ++i) {
      for (Index k = 0; k < out.cols; ++k) {
        const std::span<const double> extras = member.readout.row(k).subspan(width);
        const double sum = extras[0] + dot(features.row(i), coefficients_[index].row(k), width);
        out(first + i, k) += extras[3] * std::min(std::max(sum, extras[1]), extras[2]);
      }
    }
  }
}

}  // namespace randlearn
