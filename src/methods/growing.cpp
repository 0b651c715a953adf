#include "methods/growing.h"

#include <map>

#include "core/fail.h"
#include "core/option_access.h"
#include "features/draw_layer.h"
#include "features/select_neurons.h"
#include "random/stream.h"
#include "readout/growth.h"
#include "readout/map_problem.h"

namespace randlearn {
namespace {

constexpr Index kPilotNeurons = 128;

struct OwnedLayer {
  Layer layer;
};

// A problem that holds its own layer.
// NOLINTNEXTLINE(misc-multiple-inheritance): the layer must be built before the problem
class SelectedProblem final : private OwnedLayer, public LayerProblem {
 public:
  SelectedProblem(const Training& training, Layer selected)
      : OwnedLayer{std::move(selected)}, LayerProblem(training, layer, training.rows) {}
};

Layer draw(Context& context, const Training& training, const Options& options) {
  return draw_layer(context.pool(), options, training.table.width(), [&](Index count) {
    return training.sampler.pick_inputs(context.pool(), count, seed_option(options));
  });
}

// The neurons of `layer` that `start` does not have yet, with the kinds taking turns.
std::vector<Index> order_of_growth(const Layer& layer, const Layer* start) {
  std::map<Activation, Index> used;
  if (start != nullptr) {
    for (const NeuronGroup& group : start->groups) used[group.activation] += group.count;
  }
  std::vector<std::pair<double, Index>> turns;
  Index neuron = 0;
  for (const auto& [activation, count] : layer.groups) {
    for (Index j = 0; j < count; ++j, ++neuron) {
      if (used[activation]-- > 0) continue;
      turns.emplace_back((static_cast<double>(j) + 0.5) / static_cast<double>(count), neuron);
    }
  }
  std::sort(turns.begin(), turns.end());
  std::vector<Index> order(turns.size());
  std::transform(turns.begin(), turns.end(), order.begin(),
                 [](const auto& turn) { return turn.second; });
  return order;
}

// The candidates for neuron j are neuron j of several layers, of which the first is the plain
// ELM's. So they depend neither on the size at which growth ends nor on that at which it resumes.
Layer draw_candidates(Context& context, const Training& training, const Options& options,
                      const Layer* start, GrowthPlan& plan) {
  const Index neurons = integer_option(options, "n_neurons").value();
  std::vector<Layer> layers(integer_option(options, "n_candidates").value());
  std::vector<const Layer*> all;
  if (start != nullptr) all.push_back(start);
  Options own = options;
  for (Index c = 0; c < std::ssize(layers); ++c) {
    context.report("drawing neurons", static_cast<double>(c) / static_cast<double>(layers.size()));
    if (c > 0)
      own.set("random_state", Index{Stream(seed_option(options), Purpose::candidates, c).bits()});
    layers[c] = draw(context, training, own);
    all.push_back(&layers[c]);
  }
  for (Index j = 0; j < plan.start; ++j) plan.steps.push_back({j});
  for (const Index j : order_of_growth(layers.front(), start)) {
    if (std::ssize(plan.steps) == neurons) break;
    std::vector<Index>& step = plan.steps.emplace_back();
    for (Index c = 0; c < std::ssize(layers); ++c) step.push_back(plan.start + c * neurons + j);
  }
  return join_layers(all);
}

// A factorisation can grow only at one penalty. A tuned one comes from a small pilot layer, unless
// it would keep the training error from its target.
double growth_penalty(Context& context, const Training& training, const Options& options) {
  const Layer layer = draw(context, training, Options(options).set("n_neurons", kPilotNeurons));
  const LayerProblem pilot(training, layer, training.rows);
  const RidgeSettings ridge = ridge_settings(training, options);
  const double least = std::max(
      1e-11 * static_cast<double>(training.rows.count) * pilot.facts().magnitude / kPilotNeurons,
      1e-280);
  if (ridge.penalty || has_option(options, "target_error"))
    return std::max(ridge.penalty.value_or(0), least);
  return std::max(fit_ridge(context, pilot, {.seed = ridge.seed}).penalty, least);
}

void check_growth(const Options& options, const Layer* start) {
  if (std::holds_alternative<Matrix>(options["weights"])) {
    fail<UsageError>("a growing ELM draws its own neurons, so `weights` cannot be an array");
  }
  const Index neurons = integer_option(options, "n_neurons").value();
  if (start != nullptr && neurons < start->neurons()) {
    fail<UsageError>("`n_neurons` is {}, but the model to grow has {} already; raise it", neurons,
                     start->neurons());
  }
}

}  // namespace

// Choosing among candidates by the targets flatters leave-one-out, which would then go on adding
// neurons that fit noise. The information criterion charges enough for a neuron to allow for that.
std::string_view stop_rule(const Options& options) {
  if (word_option(options, "stop") != "auto") return word_option(options, "stop");
  if (has_option(options, "target_error")) return "size";
  return integer_option(options, "n_candidates") > 1 ? "bic" : "loo";
}

Network fit_growing(Context& context, const Training& training, const Options& options,
                    const Layer* start, FitReport& report) {
  check_growth(options, start);
  GrowthPlan plan{.penalty = growth_penalty(context, training, options),
                  .start = start != nullptr ? start->neurons() : 0,
                  .group_size = integer_option(options, "group_size").value(),
                  .stop = stop_rule(options),
                  .target_error = real_option(options, "target_error")};

  const Layer candidates = draw_candidates(context, training, options, start, plan);
  plan.problem_of = [&](const std::vector<Index>& neurons) {
    return std::make_unique<SelectedProblem>(training, select_neurons(candidates, neurons));
  };
  Growth growth = grow_features(context, plan);
  report.stopped_by = growth.stopped_by;

  Options final = options;
  if (growth.stopped_by == "target_error") {
    if (!real_option(options, "alpha")) final.set("alpha", plan.penalty * training.mean_weight());
  } else if (plan.target_error) {
    report.warnings.push_back(fmt::format(
        "`target_error` is {}, but growth ended at {} neurons with a training error of {:.4g}; "
        "raise it{}",
        *plan.target_error, growth.path.back().neurons, growth.path.back().training_error,
        growth.stopped_by == "size" ? " or `n_neurons`" : ", or set `stop` to size"));
  }
  Network network = fit_readout(context, training, final, select_by_kind(candidates, growth.kept));
  network.path = std::move(growth.path);
  return network;
}

}  // namespace randlearn
