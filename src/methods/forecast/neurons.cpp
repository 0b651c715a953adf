#include "methods/forecast/neurons.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/cpu/layer_kernel.h"
#include "random/stream.h"

namespace randlearn::forecasting {

Layer draw_neurons(std::span<const double> importances, Index neurons, Index most,
                   std::uint64_t seed, Index group) {
  std::vector<double> ends(importances.size());
  std::partial_sum(importances.begin(), importances.end(), ends.begin());
  Layer layer{{{Activation::tanh, neurons}}, Matrix(neurons, std::ssize(ends))};
  for (Index j = 0; j < neurons; ++j) {
    Stream stream(seed, Purpose::weights, j, group);
    const Index links = 1 + stream.below(most);
    const double slope = stream.log_uniform(0.35, 1.8) / std::sqrt(links);
    for (Index link = 0; link < links; ++link) {
      const auto input = std::ranges::lower_bound(ends, stream.uniform() * ends.back());
      layer.weights(j, input - ends.begin()) += slope * stream.normal();
    }
    layer.biases.push_back(0.8 * stream.normal());
  }
  return layer;
}

void apply_neurons(const cpu::PackedLayer<float>& layer, View<float> rows, Index neurons) {
  const std::vector<float> shifts(layer.slots);
  const float scale = 1;
  cpu::layer_features<float>(layer, In<float>(rows.col_range(neurons, rows.cols - neurons)),
                             shifts.data(), {&scale, rows.rows, 1, 0}, rows.col_range(0, neurons));
}

}  // namespace randlearn::forecasting
