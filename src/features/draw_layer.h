#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "backend/layer.h"
#include "core/option_reader.h"
#include "core/thread_pool.h"
#include "data/encoder.h"

namespace randlearn {

/// Gives the encoded inputs of so many training rows. More rows extend fewer.
using InputSample = std::function<Matrix(Index count)>;

struct MixturePart {
  Activation activation;
  double share;
};

/// Reads the `activation` option, such as "tanh" or "tanh:3+rbf".
std::vector<MixturePart> parse_mixture(std::string_view text);

/// Whether all kinds in such a mixture have bounds.
bool has_bounds(std::string_view mixture);

enum class WeightLaw { automatic, gaussian, uniform, binary, ternary };

/// The option `scaling`. Nothing for auto.
std::optional<Scaling> read_scaling(OptionReader& read);

struct LayerOptions {
  LayerOptions(OptionReader& read, std::uint64_t seed);

  [[nodiscard]] EncoderRules encoder_rules() const { return {scaling, weights.has_value()}; }

  std::uint64_t seed;
  Index neurons;  ///< Those of the user's own weights, if there are any.
  std::string activation;
  WeightLaw law;
  std::optional<Matrix> weights;
  std::optional<Matrix> biases;
  double scale;
  Scaling scaling;

  enum class Adapt { never, to_mean, at_random, to_best_mean };
  Adapt adapt;  ///< By Batch Intrinsic Plasticity.
  double mean;
};

/// The layer before any plasticity. Only RBF neurons look at the data, for their centres.
Layer draw_layer(ThreadPool& pool, const LayerOptions& options, Index inputs,
                 const InputSample& sample);

}  // namespace randlearn
