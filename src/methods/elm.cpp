#include "methods/elm.h"

#include "core/fail.h"
#include "features/layer_map.h"
#include "features/monotone.h"
#include "features/plasticity.h"
#include "methods/list.h"

namespace randlearn {

Network fit_drawn_layer(Context& context, const EncodedTable& table, RowSampler& sampler,
                        const LayerOptions& options, const std::function<Network(RowMapPtr)>& fit) {
  using enum LayerOptions::Adapt;
  constexpr int kCandidateMeans = 20;
  const auto sample = [&](Index count) {
    return sampler.pick_inputs(context.pool(), count, options.seed);
  };
  Layer layer = draw_layer(context.pool(), options, table.width(), sample);
  if (!options.weights) align_weights(layer.weights, table.directions());
  if (options.adapt == never) return fit(layer_map(std::move(layer)));

  const Plasticity plasticity(context, std::move(layer), sample(Plasticity::kRows));
  const auto fit_mean = [&](std::optional<double> mean) {
    Network network = fit(layer_map(plasticity.adapt(mean, options.seed)));
    network.plasticity_mean = mean;
    return network;
  };
  if (options.adapt != to_best_mean)
    return fit_mean(options.adapt == to_mean ? std::optional(options.mean) : std::nullopt);

  Network best;
  for (int step = 0; step < kCandidateMeans; ++step) {
    const Context::Part part(context, "trying plasticity means", step, kCandidateMeans);
    Network next = fit_mean(static_cast<double>(step + 1) / kCandidateMeans);
    if (step == 0 || next.readout.loo_error() < best.readout.loo_error()) best = std::move(next);
  }
  return best;
}

Elm::Elm(OptionReader& read, bool summed) : RidgeMethod(read, summed), layer(read, seed) {
  encoder_rules = layer.encoder_rules();
  if (layer.adapt == LayerOptions::Adapt::to_best_mean) ridge.require_scoring("plasticity");
  if (!summed) check_precision();  // as those draw for themselves
}

void Elm::check_precision() const {
  if (ridge.precision == Precision::int8 && !has_bounds(layer.activation)) {
    fail<UsageError>(
        "`precision` cannot be int8 with relu or linear neurons, whose values have no bounds; set "
        "it to auto, or choose another `activation`");
  }
}

Network Elm::draw(Context& context, const Training& training) const {
  check_precision();
  const bool judged = layer.adapt == LayerOptions::Adapt::to_best_mean;
  return fit_drawn_layer(context, training.table, training.sampler, layer, [&](RowMapPtr map) {
    return judged ? fit_readout(context, training, ridge, {std::move(map)})
                  : Network{std::move(map)};
  });
}

std::shared_ptr<const TableMethod> Elm::miniature(const FitReport& /*report*/, double share,
                                                  Index /*rows*/) const {
  if (layer.weights) return shared<TableMethod>();
  const Index size = shrunk(layer.neurons, share, 50);
  Options changes{{"n_neurons", size}, {"loo_rows", "auto"}};
  if (ridge.sketch_size > size) changes.set("sketch_size", size);
  return with<TableMethod>(changes);
}

std::vector<std::string_view> with_sketch_options(std::vector<std::string_view> options) {
  options.insert(options.end(),
                 {"sketch", "sketch_size", "sketch_basis", "oversampling", "power_iterations"});
  return options;
}

namespace {

// Its relatives choose their neurons or their members by squared errors, and so have no other loss.
class PlainElm final : public Elm {
 public:
  explicit PlainElm(OptionReader& read) : Elm(read) {
    read_loss(read);
    if (!loss.reweights()) return;
    if (ridge.sketch || ridge.precision == Precision::int8) {
      fail<UsageError>("{} is for the squared `loss` without `monotone`; leave it out",
                       ridge.sketch ? "a `sketch`" : "a `precision` of int8");
    }
    if (ridge.scores_all || ridge.loo_rows > 0)
      fail<UsageError>("this fit holds a fifth of the rows out, so `loo_rows` must be auto or 0");
    const auto is_radial = [](const MixturePart& part) {
      return part.activation == Activation::rbf;
    };
    if (!loss.monotone.empty() && std::ranges::any_of(parse_mixture(layer.activation), is_radial))
      fail<UsageError>("rbf neurons cannot be `monotone`; choose another `activation`");
  }
};

}  // namespace

MethodKind elm_method() { return {"elm", maker<PlainElm>()}; }

}  // namespace randlearn
