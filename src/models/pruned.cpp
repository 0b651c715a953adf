#include "models/pruned.h"

#include "features/select_neurons.h"
#include "models/layer_problem.h"
#include "readout/pruning.h"

namespace randlearn {

Network fit_pruned(Context& context, const Training& training, const Options& options) {
  return fit_drawn_layer(
      context, training.table, training.sampler, options, [&](const Layer& layer) {
        Selection selection = prune(context, LayerProblem(training, layer, training.rows),
                                    ridge_settings(training, options).penalty);
        Network network =
            fit_readout(context, training, options, select_by_kind(layer, selection.kept));
        network.path = std::move(selection.path);
        warn_of_selection(network, layer.neurons(), training.rows.count);
        return network;
      });
}

}  // namespace randlearn
