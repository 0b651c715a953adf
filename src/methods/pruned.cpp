// OP-ELM and TROP-ELM (Miche and others): the network of just the neurons that pruning keeps.

#include "features/layer_map.h"
#include "features/select_neurons.h"
#include "fit/honesty.h"
#include "methods/elm.h"
#include "methods/list.h"
#include "readout/map_problem.h"
#include "readout/pruning.h"

namespace randlearn {
namespace {

class Pruned final : public Elm {
 public:
  explicit Pruned(OptionReader& read) : Elm(read, false) {}

  Network draw(Context& context, const Training& training) const override {
    return fit_drawn_layer(
        context, training.table, training.sampler, layer, [&](const RowMapPtr& all) {
          RidgeSettings settings = ridge.settings(training);
          Selection selection =
              prune(context, MapProblem(training, all, training.rows), settings.penalty);
          Network network{.map = layer_map(select_by_kind(*all->layer(), selection.kept)),
                          .path = std::move(selection.path)};
          settings.full_rank = true;
          network.readout =
              fit_ridge(context, MapProblem(training, network.map, training.rows), settings);
          return network;
        });
  }

  Network fit_honestly(Context& context, const Training& training, const Circumstances& given,
                       FitReport& report) const override {
    return fit_choice(context, training, *this, ridge, given, report);
  }
};

}  // namespace

MethodKind trop_elm_method() {
  return {"trop-elm",
          maker<Pruned>(),
          {{"n_neurons", 300}, {"activation", "linear+sigmoid+rbf"}},
          with_sketch_options({"loo_rows"})};
}

MethodKind op_elm_method() {
  MethodKind kind = trop_elm_method();
  kind.name = "op-elm";

  kind.defaults.emplace_back("alpha", 0.0);
  kind.without.emplace_back("alpha");
  return kind;
}

}  // namespace randlearn
