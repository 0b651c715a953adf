#include "features/layer_map.h"

#include <nlohmann/json.hpp>

#include "core/tensor_checks.h"
#include "features/variables.h"

namespace randlearn {
namespace {

class LayerMap final : public RowMap {
 public:
  explicit LayerMap(Layer layer) : layer_(std::move(layer)) {}

  [[nodiscard]] std::string_view kind() const override { return "layer"; }
  [[nodiscard]] Index width() const override { return layer_.neurons(); }
  [[nodiscard]] const Layer* layer() const override { return &layer_; }

  // Fits and predictions pack the layer for themselves, so no packed copy is kept here.
  void apply(In<float> x, View<float> out, std::span<float> scratch) const override {
    Variables({}, layer_).apply(x, out, scratch);
  }

  void write(Safetensors& file, const std::string& prefix) const override {
    nlohmann::json groups;
    for (const auto& [activation, count] : layer_.groups)
      groups.push_back({{"activation", name_of(activation)}, {"count", count}});
    file.metadata[prefix + "neurons"] = groups.dump();
    file.tensors[prefix + "layer.weights"] = layer_.weights;
    file.tensors[prefix + "layer.biases"] = matrix_of(view_of(layer_.biases));
  }

 private:
  Layer layer_;
};

}  // namespace

RowMapPtr layer_map(Layer layer) { return std::make_shared<const LayerMap>(std::move(layer)); }

MapPtr read_layer_map(const MapSource& source) {
  const auto& [file, prefix, encoder, info, outputs] = source;
  Layer layer{{}, file.tensors.at(prefix + "layer.weights"), file.values(prefix + "layer.biases")};
  Index grouped = 0;
  for (const auto& group : nlohmann::json::parse(file.metadata.at(prefix + "neurons"))) {
    const auto activation = find_activation(group.at("activation").get<std::string>());
    const Index count = group.at("count");
    require_agreement(activation && count > 0 && count <= layer.neurons(),
                      "the neurons and their kinds");
    layer.groups.push_back({*activation, count});
    grouped += count;
  }
  require_agreement(
      grouped > 0 && grouped == layer.neurons() && grouped == std::ssize(layer.biases),
      "the counts of neurons");
  require_agreement(encoder.width() == layer.inputs(), "the encoder and the layer");
  return layer_map(std::move(layer));
}

}  // namespace randlearn
