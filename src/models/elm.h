#pragma once

#include <functional>
#include <optional>

#include "backend/layer.h"
#include "models/training.h"
#include "readout/compressive.h"

namespace randlearn {

bool is_compressive(const Options& options);

/// With the basis taken from all rows.
CompressiveSettings compressive_settings(const Options& options, Index features);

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

/// For a network whose neurons were chosen from `candidates` with the help of the targets.
void warn_of_selection(Network& network, Index candidates, Index rows);

/// The Extreme Learning Machine that the options describe.
Network fit_elm(Context& context, const Training& training, const Options& options);

}  // namespace randlearn
