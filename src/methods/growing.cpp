// EM-ELM (Feng and others) and EEM-ELM (Lan and others).

#include <algorithm>
#include <map>

#include "core/fail.h"
#include "features/layer_map.h"
#include "features/select_neurons.h"
#include "fit/honesty.h"
#include "methods/elm.h"
#include "methods/list.h"
#include "random/stream.h"
#include "readout/growth.h"
#include "readout/map_problem.h"

namespace randlearn {
namespace {

constexpr Index kPilotNeurons = 128;

Layer draw_plain_layer(Context& context, const Training& training, const LayerOptions& options) {
  return draw_layer(context.pool(), options, training.table.width(), [&](Index count) {
    return training.sampler.pick_inputs(context.pool(), count, options.seed);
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
  std::ranges::transform(turns, order.begin(), [](const auto& turn) { return turn.second; });
  return order;
}

class Growing final : public Elm {
 public:
  explicit Growing(OptionReader& read)
      : Elm(read, false),
        stop_(
            read(choice_of(
                     "stop", "--stop", {"auto", "loo", "bic", "size"},
                     "What ends growth early: a plateau of the leave-one-out error, the best "
                     "Bayesian information criterion, or with size nothing. auto is size if there "
                     "is a target error, else bic if there are several candidates, and else loo."))
                .text()),
        target_error_(
            read(number_or(
                     "none", "target_error", "--target-error", real(0),
                     "Growth ends once the mean squared error on the training rows is this low."))
                .as<double>()),
        group_size_(read(number(1, "group_size", "--group-size", whole(1, 1e7),
                                "How many neurons are added at a time."))
                        .whole()),
        candidates_(read(number(1, "n_candidates", "--candidates", whole(1, 1000),
                                "Each new neuron is the best of so many."))
                        .whole()) {
    grows = true;
    if (layer.weights)
      fail<UsageError>("a growing ELM draws its own neurons, so `weights` cannot be an array");
    // Choosing among candidates by the targets flatters leave-one-out, which would then go on
    // adding neurons that fit noise. The information criterion charges enough to allow for that.
    if (stop_ == "auto" && target_error_) stop_ = "size";
    if (stop_ == "auto") stop_ = candidates_ > 1 ? "bic" : "loo";
  }

  // The neurons of an earlier fit all stay.
  Network fit_network(Context& context, const Training& training, const Circumstances& given,
                      FitReport& report) const override {
    const Layer* start = given.start != nullptr ? layer_to_grow(*given.start) : nullptr;
    GrowthPlan plan{.penalty = growth_penalty(context, training),
                    .start = start != nullptr ? start->neurons() : 0,
                    .group_size = group_size_,
                    .stop = stop_,
                    .target_error = target_error_};
    const Layer candidates = draw_candidates(context, training, start, plan);
    plan.problem_of = [&](const std::vector<Index>& neurons) {
      return std::make_unique<MapProblem>(training, layer_map(select_neurons(candidates, neurons)),
                                          training.rows);
    };

    Growth growth = grow_features(context, plan);
    report.stopped_by = growth.stopped_by;
    RidgeOptions final = ridge;
    if (growth.stopped_by == "target_error") {
      final.alpha = ridge.alpha.value_or(plan.penalty * training.mean_weight());
    } else if (target_error_) {
      report.warnings.push_back(
          fmt::format("`target_error` is {}, but growth ended at {} neurons with a training error "
                      "of {:.4g}; raise it{}",
                      *target_error_, growth.path.back().neurons, growth.path.back().training_error,
                      growth.stopped_by == "size" ? " or `n_neurons`" : ", or set `stop` to size"));
    }
    return fit_readout(context, training, final,
                       {.map = layer_map(select_by_kind(candidates, growth.kept)),
                        .path = std::move(growth.path)});
  }

  Network fit_honestly(Context& context, const Training& training, const Circumstances& given,
                       FitReport& report) const override {
    const bool chooses = candidates_ > 1 || (stop_ != "size" && training.rows.count <= kFewRows);
    // A `target_error` is for all rows, so none can sit out.
    if (chooses && !target_error_)
      return fit_choice(context, training, *this, ridge, given, report);
    Network network = fit_network(context, training, given, report);
    return chooses ? cross_validated(context, training, *this, std::move(network))
                   : std::move(network);
  }

  [[nodiscard]] Figures figures(const ModelInfo& info) const override {
    return {{"stopped_by", info.report.stopped_by}};
  }

 private:
  [[nodiscard]] const Layer* layer_to_grow(const ModelParts& model) const {
    const auto* map = model.map_as<RowMap>();
    const Layer* start = map != nullptr ? map->layer() : nullptr;
    if (start == nullptr) fail<DataError>("the model to grow has no hidden layer");
    if (layer.neurons < start->neurons())
      fail<UsageError>("`n_neurons` is {}, but the model to grow has {} already; raise it",
                       layer.neurons, start->neurons());
    return start;
  }

  // The candidates for neuron j are neuron j of several layers, of which the first is the plain
  // ELM's. So they depend neither on the size at which growth ends nor on that at which it resumes.
  Layer draw_candidates(Context& context, const Training& training, const Layer* start,
                        GrowthPlan& plan) const {
    std::vector<Layer> layers(candidates_);
    std::vector<const Layer*> all;
    if (start != nullptr) all.push_back(start);
    LayerOptions own = layer;
    for (Index c = 0; c < candidates_; ++c) {
      context.report("drawing neurons", static_cast<double>(c) / static_cast<double>(candidates_));
      if (c > 0) own.seed = Stream(seed, Purpose::candidates, c).bits();
      layers[c] = draw_plain_layer(context, training, own);
      all.push_back(&layers[c]);
    }

    for (Index j = 0; j < plan.start; ++j) plan.steps.push_back({j});
    for (const Index j : order_of_growth(layers.front(), start)) {
      if (std::ssize(plan.steps) == layer.neurons) break;
      std::vector<Index>& step = plan.steps.emplace_back();
      for (Index c = 0; c < candidates_; ++c) step.push_back(plan.start + c * layer.neurons + j);
    }
    return join_layers(all);
  }

  // A factorisation can grow only at one penalty. A tuned one comes from a small pilot layer,
  // unless it would keep the training error from its target.
  double growth_penalty(Context& context, const Training& training) const {
    LayerOptions small = layer;
    small.neurons = kPilotNeurons;
    const MapProblem pilot(training, layer_map(draw_plain_layer(context, training, small)),
                           training.rows);
    const std::optional<double> given = ridge.settings(training).penalty;
    const double least = std::max(
        1e-11 * static_cast<double>(training.rows.count) * pilot.facts().magnitude / kPilotNeurons,
        1e-280);
    return std::max(given || target_error_ ? given.value_or(0)
                                           : fit_ridge(context, pilot, {.seed = seed}).penalty,
                    least);
  }

  std::string stop_;
  std::optional<double> target_error_;
  Index group_size_;
  Index candidates_;
};

}  // namespace

MethodKind em_elm_method() {
  return {"em-elm",
          maker<Growing>(),
          {},
          with_sketch_options({"biases", "plasticity", "loo_rows", "n_candidates"})};
}

MethodKind eem_elm_method() {
  return {"eem-elm",
          maker<Growing>(),
          {{"n_candidates", 10}},
          with_sketch_options({"biases", "plasticity", "loo_rows"})};
}

}  // namespace randlearn
