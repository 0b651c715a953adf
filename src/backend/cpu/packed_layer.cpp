#include "backend/cpu/packed_layer.h"

#include <cmath>

namespace randlearn::cpu {

template <class T>
PackedLayer<T>::PackedLayer(const Layer& layer) : inputs(layer.inputs()) {
  Index first = 0;
  for (const NeuronGroup& group : layer.groups) {
    for (Index done = 0; done < group.count; done += kMaxStrip) {
      const Index count = std::min(kMaxStrip, group.count - done);
      strips.push_back({group.activation, first, count, slots});
      first += count;
      slots += round_up(count, kPanel);
    }
  }
  panels = Array<T>::zeros(slots / kPanel, (1 + inputs) * kPanel);
  gammas = Array<T>::zeros(1, slots);
  for (const Strip& strip : strips) {
    for (Index j = 0; j < strip.count; ++j) {
      const Index slot = strip.slot + j;
      const auto weights = layer.weights.row(strip.first + j);
      const AffineNeuron neuron(layer, strip.activation, strip.first + j);
      gammas(0, slot) = static_cast<T>(neuron.gamma);
      T* lane = panels.row(slot / kPanel) + slot % kPanel;
      lane[0] = static_cast<T>(neuron.offset);
      for (Index k = 0; k < inputs; ++k) {
        lane[(1 + k) * kPanel] = static_cast<T>(neuron.factor * weights[k]);
      }
    }
  }
}

template <class T>
Array<T> PackedLayer<T>::sums_at(const std::vector<double>& row) const {
  Array<T> result(1, slots);
  for (Index slot = 0; slot < slots; slot += kPanel) {
    const T* weights = panel(slot);
    std::array<double, kPanel> sums;
    std::copy_n(weights, kPanel, sums.begin());
    for (const double value : row) {
      weights += kPanel;
      for (Index j = 0; j < kPanel; ++j) sums[j] += value * weights[j];
    }
    convert(View<double>{sums.data(), 1, kPanel, kPanel}, result.col_range(slot, kPanel));
  }
  return result;
}

template <class T>
PackedReadout<T>::PackedReadout(const PackedLayer<T>& layer, const Matrix& coefficients,
                                std::vector<double> intercepts)
    : weights(Array<T>::zeros(coefficients.rows(), layer.slots)), offsets(std::move(intercepts)) {
  for (Index output = 0; output < coefficients.rows(); ++output) {
    double largest = 0;
    for (const double value : coefficients.row(output)) {
      largest = std::max(largest, std::abs(value));
    }
    scales.push_back(largest > 0 ? largest : 1);
    for (const auto& strip : layer.strips) {
      for (Index j = 0; j < strip.count; ++j) {
        weights(output, strip.slot + j) =
            static_cast<T>(coefficients(output, strip.first + j) / scales.back());
      }
    }
  }
}

template struct PackedLayer<float>;
template struct PackedLayer<double>;
template struct PackedReadout<float>;
template struct PackedReadout<double>;

}  // namespace randlearn::cpu
