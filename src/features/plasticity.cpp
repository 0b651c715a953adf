#include "features/plasticity.h"

#include <cmath>
#include <numeric>

#include "core/fail.h"
#include "features/select_neurons.h"
#include "linalg/blas.h"
#include "random/stream.h"

namespace randlearn {
namespace {

constexpr Index kGrain = 32;

// The logits of the quantiles of an exponential distribution cut off at 1.
std::vector<double> target_logits(double mean, Index count) {
  std::vector<double> logits(count);
  const double mass = -std::expm1(-1 / mean);
  for (Index i = 0; i < count; ++i) {
    const double p = (static_cast<double>(i) + 0.5) / static_cast<double>(count);
    const double target = -mean * std::log1p(-p * mass);
    logits[i] = std::log(target / (1 - target));
  }
  return logits;
}

struct Line {
  double slope;
  double offset;
};

Line least_squares_line(const double* x, const std::vector<double>& y) {
  const auto count = static_cast<double>(y.size());
  const double x_mean = std::accumulate(x, x + y.size(), 0.0) / count;
  const double y_mean = std::accumulate(y.begin(), y.end(), 0.0) / count;
  double xx = 0;
  double xy = 0;
  for (std::size_t i = 0; i < y.size(); ++i) {
    xx += (x[i] - x_mean) * (x[i] - x_mean);
    xy += (x[i] - x_mean) * (y[i] - y_mean);
  }
  const double slope = xx > 1e-24 * count * x_mean * x_mean ? xy / xx : 0;
  return {slope, y_mean - slope * x_mean};
}

}  // namespace

Plasticity::Plasticity(Context& context, Layer layer, const Matrix& inputs)
    : context_(context),
      layer_(std::move(layer)),
      activations_(activations_of(layer_)),
      sorted_(layer_.neurons(), inputs.rows()) {
  if (std::none_of(activations_.begin(), activations_.end(), is_plastic)) {
    fail<UsageError>("`plasticity` adapts tanh and sigmoid neurons, but `activation` has neither");
  }
  context.pool().run_ranges(
      layer_.neurons(), kGrain, [&](Index first, Index count, int /*worker*/) {
        linalg::multiply_nt<double>(view_of(layer_.weights).row_range(first, count),
                                    view_of(inputs), sorted_.row_range(first, count));
        for (Index j = first; j < first + count; ++j) {
          std::sort(sorted_.row(j), sorted_.row(j) + sorted_.cols);
        }
      });
}

Layer Plasticity::adapt(std::optional<double> mean, std::uint64_t seed) const {
  Layer layer = layer_;
  context_.pool().run_ranges(
      layer.neurons(), kGrain, [&](Index first, Index count, int /*worker*/) {
        std::vector<double> logits =
            mean ? target_logits(*mean, sorted_.cols) : std::vector<double>();
        for (Index j = first; j < first + count; ++j) {
          if (!is_plastic(activations_[j])) continue;
          if (!mean) {
            logits =
                target_logits(Stream(seed, Purpose::plasticity, j).uniform(0.01, 1), sorted_.cols);
          }
          const Line line = least_squares_line(sorted_.row(j), logits);
          const double half =
              activations_[j] == Activation::tanh ? 0.5 : 1;  // tanh(v/2) = 2σ(v) − 1
          for (double& weight : layer.weights.row(j)) weight *= half * line.slope;
          layer.biases[j] = half * line.offset;
        }
      });
  return layer;
}

}  // namespace randlearn
