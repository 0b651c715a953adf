#include "features/select_neurons.h"

#include "core/array.h"

namespace randlearn {
namespace {

void append_group(Layer& layer, NeuronGroup group) {
  if (!layer.groups.empty() && layer.groups.back().activation == group.activation) {
    layer.groups.back().count += group.count;
  } else {
    layer.groups.push_back(group);
  }
}

}  // namespace

std::vector<Activation> activations_of(const Layer& layer) {
  std::vector<Activation> activations;
  for (const NeuronGroup& group : layer.groups) {
    activations.insert(activations.end(), group.count, group.activation);
  }
  return activations;
}

Layer select_neurons(const Layer& layer, const std::vector<Index>& neurons) {
  const std::vector<Activation> activations = activations_of(layer);
  Layer selected{.weights = Matrix(std::ssize(neurons), layer.inputs())};
  for (const Index j : neurons) {
    append_group(selected, {activations[j], 1});
    std::copy_n(layer.weights.row(j).data(), layer.inputs(),
                selected.weights.row(std::ssize(selected.biases)).data());
    selected.biases.push_back(layer.biases[j]);
  }
  return selected;
}

Layer select_by_kind(const Layer& layer, std::vector<Index> neurons) {
  const std::vector<Activation> activations = activations_of(layer);
  for (auto rest = neurons.begin(); rest != neurons.end();) {
    const Activation kind = activations[*rest];
    rest =
        std::stable_partition(rest, neurons.end(), [&](Index j) { return activations[j] == kind; });
  }
  return select_neurons(layer, neurons);
}

Layer join_layers(const std::vector<const Layer*>& layers) {
  Index neurons = 0;
  for (const Layer* layer : layers) neurons += layer->neurons();
  Layer joined{.weights = Matrix(neurons, layers.front()->inputs())};
  for (const Layer* layer : layers) {
    for (const NeuronGroup& group : layer->groups) append_group(joined, group);
    convert(view_of(layer->weights),
            view_of(joined.weights).row_range(std::ssize(joined.biases), layer->neurons()));
    joined.biases.insert(joined.biases.end(), layer->biases.begin(), layer->biases.end());
  }
  return joined;
}

}  // namespace randlearn
