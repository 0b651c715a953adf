#include <algorithm>
#include <numeric>

#include "core/fail.h"
#include "core/side_by_side.h"
#include "core/text.h"
#include "features/layer_map.h"
#include "features/select_neurons.h"
#include "fit/honesty.h"
#include "fit/stacking.h"
#include "methods/elm.h"
#include "methods/list.h"
#include "random/stream.h"

namespace randlearn {
namespace {

// From 0 to 1, starting at 0. With an irrational step, any run of members is spread evenly.
double evenly(Index index, double step) {
  return std::fmod(static_cast<double>(index) * step, 1.0);
}

bool has_plastic_neurons(std::string_view activation) {
  return std::ranges::any_of(parse_mixture(activation), is_plastic, &MixturePart::activation);
}

const LayerOptions& layer_options(const Entrant& member) {
  return dynamic_cast<const Elm&>(*member.method).layer;
}

void keep_left_out(const Training& training, Entrant& member) {
  LeaveOneOut& loo = member.network.readout.loo.value();
  if (!std::isfinite(loo.error)) fail<DataError>("its leave-one-out error is not finite");
  member.left_out = left_out_predictions(training, loo);
  loo = {.error = loo.error};
}

void skip_failures(std::vector<Entrant>& members, FitReport& report) {
  const auto failed = [](const Entrant& member) { return !member.failure.empty(); };
  if (std::all_of(members.begin(), members.end(), failed))
    fail<DataError>("every member failed; the first because {}", members.front().failure);
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (!failed(members[i])) continue;
    const LayerOptions& layer = layer_options(members[i]);
    report.warnings.push_back(fmt::format("member {} ({} {} neurons) was skipped: {}", i + 1,
                                          layer.neurons, layer.activation, members[i].failure));
  }
  std::erase_if(members, failed);
}

// A weighted sum of ELMs on one encoder is itself an ELM, with their neurons side by side.
Network side_by_side_network(const std::vector<Entrant>& members,
                             const std::vector<double>& weights) {
  const Readout& heaviest =
      members[std::ranges::max_element(weights) - weights.begin()].network.readout;
  std::vector<const Layer*> layers;
  for (std::size_t m = 0; m < members.size(); ++m) {
    if (weights[m] > 0) layers.push_back(members[m].network.map->layer());
  }
  if (contains(layers, nullptr)) fail<DataError>("a member has no hidden layer");
  const RowMapPtr map = layer_map(join_layers(layers));

  const Index outputs = heaviest.coefficients.rows();
  Readout readout{.coefficients = Matrix(outputs, map->width()),
                  .intercepts = std::vector<double>(outputs),
                  .penalty = heaviest.penalty,
                  .at_edge = heaviest.at_edge,
                  .precision = Precision::int8,
                  .predicts_in_float32 = true,
                  .solver = "nnls",
                  .warnings = heaviest.warnings};
  Index first = 0;
  for (std::size_t m = 0; m < members.size(); ++m) {
    if (weights[m] == 0) continue;
    const Readout& part = members[m].network.readout;
    readout.precision = std::max(readout.precision, part.precision);
    if (part.precision == Precision::float64 && !part.predicts_in_float32)
      readout.predicts_in_float32 = false;
    for (Index k = 0; k < outputs; ++k) {
      readout.intercepts[k] += weights[m] * part.intercepts[k];
      add_multiple(weights[m], part.coefficients.row(k).data(), &readout.coefficients(k, first),
                   part.coefficients.cols());
    }
    first += part.coefficients.cols();
  }
  if (readout.precision != Precision::float64) readout.predicts_in_float32 = false;
  return {map, std::move(readout)};
}

class Ensemble final : public Elm {
 public:
  explicit Ensemble(OptionReader& read)
      : Elm(read),
        count_(
            read(number(20, "n_members", "--members", whole(1, 2000),
                        "The ELMs that an ensemble fits. Only those that earn a weight are kept."))
                .whole()) {
    solver = Solver::exact;
    if (layer.weights)
      fail<UsageError>("an ensemble draws its own neurons, so `weights` cannot be an array");
  }

  // More members extend fewer.
  [[nodiscard]] std::vector<Entrant> entrants() const override {
    const bool any_plastic = has_plastic_neurons(layer.activation);
    const std::vector<std::string_view> kinds = split(layer.activation, ",");
    const bool any_bounded = std::ranges::any_of(kinds, has_bounds);
    std::vector<Entrant> members;
    for (Index i = 0; i < count_; ++i) {
      const std::string_view kind = kinds[i % kinds.size()];
      const auto size = static_cast<Index>(
          std::ceil(static_cast<double>(layer.neurons) * (1 - 0.75 * evenly(i, 0.618034))));
      const double sharpness =
          std::pow(2, 3 * std::fmod(evenly(i / std::ssize(kinds), 0.414214) + 1.0 / 3, 1.0) - 1);
      Options own{{"method", "elm"},
                  {"loo_rows", "all"},
                  {"activation", std::string(kind)},
                  {"n_neurons", size},
                  {"weight_scale", std::clamp(layer.scale * sharpness, 1e-6, 1e6)},
                  {"random_state", Index{Stream(seed, Purpose::members, i).bits()}}};
      // What suits no member at all is left for the first to refuse.
      if (any_plastic && !has_plastic_neurons(kind)) own.set("plasticity", "none");
      if (ridge.precision == Precision::int8 && any_bounded && !has_bounds(kind))
        own.set("precision", "auto");
      if (ridge.sketch_size > size && ridge.sketch_size <= layer.neurons)
        own.set("sketch_size", size);
      members.push_back({with<RidgeMethod>(own)});
    }
    return members;
  }

  Network fit_network(Context& context, const Training& training, const Circumstances& given,
                      FitReport& report) const override {
    std::vector<Entrant> members = entrants();
    // The widest go first, so that the lanes end together.
    std::vector<Index> order(count_);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Index i) { return -members[i].method->neurons(); });
    side_by_side(context, "fitting members", lanes(context, training), count_,
                 [&](Context& share, Index i) {
                   Entrant& member = members[order[i]];
                   FitReport unread;
                   member.survives([&] {
                     member.network = member.method->fit_network(share, training, given, unread);
                     keep_left_out(training, member);
                   });
                 });
    return join(context, training, members, report);
  }

  Network fit_honestly(Context& context, const Training& training, const Circumstances& given,
                       FitReport& report) const override {
    Network network = fit_network(context, training, given, report);
    return training.rows.count > kFewRows
               ? std::move(network)
               : cross_validated(context, training, *this, std::move(network));
  }

  Network join(Context& context, const Training& training, std::vector<Entrant>& members,
               FitReport& report) const override {
    for (Entrant& member : members) {
      if (member.failure.empty() && member.left_out.empty())
        member.survives([&] { keep_left_out(training, member); });
    }
    skip_failures(members, report);

    std::vector<View<const float>> predictions;
    std::vector<double> errors;
    for (const Entrant& member : members) {
      predictions.push_back(member.left_out);
      errors.push_back(member.network.readout.loo_error());
    }
    Stacking stacking = stack(context, training, predictions, errors);
    for (std::size_t m = 0; m < members.size(); ++m) {
      const LayerOptions& own = layer_options(members[m]);
      (stacking.weights[m] > 0 ? report.members : report.dropped_members)
          .push_back({.weight = stacking.weights[m],
                      .n_neurons = own.neurons,
                      .activation = own.activation,
                      .weight_scale = own.scale,
                      .random_state = static_cast<Index>(own.seed),
                      .alpha = members[m].network.readout.penalty * training.mean_weight(),
                      .loo_error = errors[m]});
    }
    Network network = side_by_side_network(members, stacking.weights);
    network.readout.loo = std::move(stacking.loo);
    return network;
  }

 private:
  // A small fit has serial steps, so such members run side by side, each on its share of the
  // threads. A large one uses all threads well, and alone needs less memory and cancels sooner.
  [[nodiscard]] Index lanes(const Context& context, const Training& training) const {
    const auto width = static_cast<double>(layer.neurons);
    const auto rows = static_cast<double>(training.rows.count);
    Index most = rows * width * std::min(rows, width) < 3e10 ? context.threads() : 1;
    if (context.on_gpu()) most = gpu_lanes(context, layer.neurons);
    return std::clamp<Index>(count_ / 2, 1, most);
  }

  Index count_;
};

}  // namespace

MethodKind ensemble_method() {
  return {"ensemble",
          maker<Ensemble>(),
          {{"activation", "tanh,rbf,relu,cos"}},
          {"biases", "loo_rows", "solver"}};
}

}  // namespace randlearn
