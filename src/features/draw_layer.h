#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "backend/layer.h"
#include "core/thread_pool.h"
#include "randlearn/options.h"

namespace randlearn {

/// Gives the encoded inputs of so many training rows. More rows extend fewer.
using InputSample = std::function<Matrix(Index count)>;

struct MixturePart {
  Activation activation;
  double share;
};

/// Reads the `activation` option, such as "tanh" or "tanh:3+rbf".
std::vector<MixturePart> parse_mixture(std::string_view text);

/// The hidden layer that the options ask for. Only RBF neurons look at the data, for their centres.
Layer draw_layer(ThreadPool& pool, const Options& options, Index inputs, const InputSample& sample);

}  // namespace randlearn
