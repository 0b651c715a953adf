#include "features/monotone.h"

#include <cmath>

namespace randlearn {

void align_weights(Matrix& weights, const Directions& inputs) {
  for (Index j = 0; j < weights.rows() && !inputs.empty(); ++j) {
    double lean = 0;
    bool has_others = false;
    for (Index k = 0; k < weights.cols(); ++k) {
      lean += inputs[k] * weights(j, k);
      has_others = has_others || (inputs[k] == 0 && weights(j, k) != 0);
    }
    const double sign = has_others && j % 3 == 2 ? 0 : std::copysign(1.0, lean);
    for (Index k = 0; k < weights.cols(); ++k) {
      if (inputs[k] != 0) weights(j, k) = sign * inputs[k] * std::abs(weights(j, k));
    }
  }
}

void free_weights(Matrix& weights, const Directions& inputs) {
  for (Index k = 0; k < std::ssize(inputs); ++k) {
    for (Index j = 0; j < weights.rows() && inputs[k] != 0; ++j) weights(j, k) = 0;
  }
}

Directions directions_of(const Layer& layer, const Directions& inputs) {
  Directions neurons;
  for (const auto& [activation, count] : layer.groups) {
    for (Index i = 0; i < count; ++i) {
      const std::span<const double> weights = layer.weights.row(std::ssize(neurons));
      bool rises = false;
      bool falls = false;
      for (std::size_t k = 0; k < weights.size(); ++k) {
        rises = rises || inputs[k] * weights[k] > 0;
        falls = falls || inputs[k] * weights[k] < 0;
      }
      const bool turns = activation == Activation::rbf ||
                         (activation == Activation::cos ? rises || falls : rises && falls);
      neurons.push_back(turns ? kNeither : static_cast<int>(rises) - static_cast<int>(falls));
    }
  }
  return neurons;
}

}  // namespace randlearn
