#include "methods/pruned.h"

#include "features/select_neurons.h"
#include "readout/map_problem.h"
#include "readout/pruning.h"

namespace randlearn {

Network fit_pruned(Context& context, const Training& training, const Options& options) {
  return fit_drawn_layer(
      context, training.table, training.sampler, options, [&](const Layer& layer) {
        RidgeSettings ridge = ridge_settings(training, options);
        Selection selection =
            prune(context, LayerProblem(training, layer, training.rows), ridge.penalty);
        Network network{.layer = select_by_kind(layer, selection.kept),
                        .path = std::move(selection.path)};
        ridge.full_rank = true;
        network.readout =
            fit_ridge(context, LayerProblem(training, network.layer, training.rows), ridge);
        return network;
      });
}

}  // namespace randlearn
