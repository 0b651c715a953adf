#pragma once

#include <functional>
#include <optional>

#include "backend/layer.h"
#include "data/training.h"
#include "readout/compressive.h"

namespace randlearn {

/// Those of the user's own weights, or else `n_neurons`.
Index neurons_of(const Options& options);

EncoderRules encoder_rules(const Options& options);

/// Refuses to tune anything without leave-one-out.
void check_scoring(const Options& options);

bool is_compressive(const Options& options);

/// With the basis taken from all rows.
CompressiveSettings compressive_settings(const Options& options, Index features);

/// With the basis taken as the options say. The arguments must outlive the result.
CompressiveSettings sampled_settings(Context& context, const Training& training, const Layer& layer,
                                     const Options& options);

RidgeSettings ridge_settings(const Training& training, const Options& options);

/// A hidden layer and its readout.
struct Network {
  Layer layer;
  Readout readout;
  std::optional<Index> sketch_size;
  std::optional<double> plasticity_mean;
  std::vector<PathStep> path;
};

/// The ridge or compressive readout that the options describe.
Network fit_readout(Context& context, const Training& training, const Options& options,
                    Layer layer);

/// Draws the layer, adapts it if there is `plasticity`, and hands it to `fit`. If the plasticity is
/// tuned, that happens for each mean, and the lowest leave-one-out error wins.
Network fit_drawn_layer(Context& context, const EncodedTable& table, RowSampler& sampler,
                        const Options& options, const std::function<Network(Layer)>& fit);

/// The Extreme Learning Machine that the options describe.
Network fit_elm(Context& context, const Training& training, const Options& options);

}  // namespace randlearn
