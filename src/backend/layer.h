#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "randlearn/matrix.h"

namespace randlearn {

enum class Activation { tanh, sigmoid, relu, cos, rbf, linear };

inline constexpr std::array<std::string_view, 6> kActivationNames = {"tanh", "sigmoid", "relu",
                                                                     "cos",  "rbf",     "linear"};

inline std::string_view name_of(Activation activation) {
  return kActivationNames[static_cast<std::size_t>(activation)];
}

inline std::optional<Activation> find_activation(std::string_view name) {
  for (std::size_t i = 0; i < kActivationNames.size(); ++i) {
    if (kActivationNames[i] == name) return static_cast<Activation>(i);
  }
  return std::nullopt;
}

inline bool is_plastic(Activation activation) {
  return activation == Activation::tanh || activation == Activation::sigmoid;
}

/// Of an activation that lies between this and 1. Nothing for one without bounds.
inline std::optional<double> least_value(Activation activation) {
  if (activation == Activation::relu || activation == Activation::linear) return std::nullopt;
  return activation == Activation::tanh || activation == Activation::cos ? -1 : 0;
}

/// A run of neurons of one kind.
struct NeuronGroup {
  Activation activation;
  Index count;
};

/// A hidden layer. Neuron j gives f(wⱼ · x + bⱼ), or exp(−bⱼ ‖x − wⱼ‖²) if it is an RBF.
struct Layer {
  std::vector<NeuronGroup> groups;
  Matrix weights;  ///< neurons × inputs
  std::vector<double> biases;

  [[nodiscard]] Index neurons() const { return weights.rows(); }
  [[nodiscard]] Index inputs() const { return weights.cols(); }

  /// That of each neuron, or none if any has no bounds.
  [[nodiscard]] std::vector<double> least_values() const {
    std::vector<double> values;
    for (const auto& [activation, count] : groups) {
      const std::optional<double> least = least_value(activation);
      if (!least) return {};
      values.insert(values.end(), count, *least);
    }
    return values;
  }
};

/// Neuron j as f(factor · wⱼ · x + offset − gamma · ‖x‖²), so that RBF neurons are products too.
struct AffineNeuron {
  AffineNeuron(const Layer& layer, Activation activation, Index j) : offset(layer.biases[j]) {
    if (activation != Activation::rbf) return;
    gamma = layer.biases[j];
    factor = 2 * gamma;
    offset = 0;
    for (const double weight : layer.weights.row(j)) offset -= gamma * weight * weight;
  }

  double factor = 1;
  double offset;
  double gamma = 0;
};

}  // namespace randlearn
