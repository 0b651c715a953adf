#include "methods/elm.h"

#include "core/fail.h"
#include "core/option_access.h"
#include "features/draw_layer.h"
#include "features/plasticity.h"
#include "readout/compressive.h"
#include "readout/map_problem.h"

namespace randlearn {
namespace {

constexpr double kFixedMean = 0.2;
constexpr int kCandidateMeans = 20;

bool has_own_weights(const Options& options) {
  return std::holds_alternative<Matrix>(options["weights"]);
}

// Softening would bend a model that is meant to be linear, or to be exactly the user's.
Scaling scaling_of(const Options& options) {
  const std::string_view scaling = word_option(options, "scaling");
  if (!has_option(options, "scaling")) return Scaling::none;
  if (scaling != "auto") return scaling == "soft" ? Scaling::soft : Scaling::standard;
  const std::vector<MixturePart> parts = parse_mixture(word_option(options, "activation"));
  const bool linear = std::all_of(parts.begin(), parts.end(), [](const MixturePart& part) {
    return part.activation == Activation::linear;
  });
  return linear || has_own_weights(options) ? Scaling::standard : Scaling::soft;
}

}  // namespace

Index neurons_of(const Options& options) {
  const auto* own = std::get_if<Matrix>(&options["weights"]);
  return own != nullptr ? own->cols() : integer_option(options, "n_neurons").value();
}

EncoderRules encoder_rules(const Options& options) {
  return {scaling_of(options), has_own_weights(options)};
}

void check_scoring(const Options& options) {
  if (integer_option(options, "loo_rows") != 0) return;
  const auto refuse = [](std::string_view option) {
    fail<UsageError>(
        "`{}` is chosen by leave-one-out, so `loo_rows` cannot be 0; give either a value", option);
  };
  if (!real_option(options, "alpha")) refuse("alpha");
  if (word_option(options, "plasticity") == "loo") refuse("plasticity");
  if (is_compressive(options) && !integer_option(options, "sketch_size")) refuse("sketch_size");
}

CompressiveSettings sampled_settings(Context& context, const Training& training, const Layer& layer,
                                     const Options& options) {
  CompressiveSettings settings = compressive_settings(options, layer.neurons());
  if (word_option(options, "sketch_basis") != "full") {
    settings.sample = [&context, &training, &layer, seed = seed_option(options)](Index rows) {
      return std::make_unique<LayerProblem>(training, layer,
                                            training.sampler.pick(context.pool(), rows, seed));
    };
  }
  return settings;
}

bool is_compressive(const Options& options) {
  return has_option(options, "sketch") || has_option(options, "sketch_size");
}

CompressiveSettings compressive_settings(const Options& options, Index features) {
  CompressiveSettings settings{
      .sketch = {.kind = sketch_kind(has_option(options, "sketch") ? word_option(options, "sketch")
                                                                   : "gaussian"),
                 .oversampling = integer_option(options, "oversampling").value(),
                 .power_iterations = integer_option(options, "power_iterations").value(),
                 .seed = seed_option(options)},
      .size = integer_option(options, "sketch_size")};
  if (settings.size > features) {
    fail<UsageError>(
        "`sketch_size` is {}, but there are only {} neurons to compress; lower it, or raise "
        "`n_neurons`",
        *settings.size, features);
  }
  return settings;
}

RidgeSettings ridge_settings(const Training& training, const Options& options) {
  RidgeSettings settings{.penalty = real_option(options, "alpha"),
                         .loo_rows = integer_option(options, "loo_rows"),
                         .seed = seed_option(options)};
  if (settings.penalty) {
    *settings.penalty = std::min(*settings.penalty / training.mean_weight(), 1e300);
  }
  if (word_option(options, "loo_rows") == "all") settings.loo_rows = training.rows.count;
  if (word_option(options, "precision") == "float32") settings.precision = Precision::float32;
  if (word_option(options, "precision") == "float64") settings.precision = Precision::float64;
  return settings;
}

Network fit_readout(Context& context, const Training& training, const Options& options,
                    Layer layer) {
  Network network{.layer = std::move(layer)};
  const LayerProblem problem(training, network.layer, training.rows);
  const RidgeSettings ridge = ridge_settings(training, options);
  if (is_compressive(options)) {
    CompressiveReadout fitted = fit_compressive(
        context, problem, ridge, sampled_settings(context, training, network.layer, options));
    network.readout = std::move(fitted.readout);
    network.sketch_size = fitted.size;
  } else {
    network.readout = fit_ridge(context, problem, ridge);
  }
  return network;
}

Network fit_drawn_layer(Context& context, const EncodedTable& table, RowSampler& sampler,
                        const Options& options, const std::function<Network(Layer)>& fit) {
  const auto sample = [&](Index count) {
    return sampler.pick_inputs(context.pool(), count, seed_option(options));
  };
  Layer layer = draw_layer(context.pool(), options, table.width(), sample);
  if (!has_option(options, "plasticity")) return fit(std::move(layer));

  const Plasticity plasticity(context, std::move(layer), sample(Plasticity::kRows));
  const auto fit_mean = [&](std::optional<double> mean) {
    Network network = fit(plasticity.adapt(mean, seed_option(options)));
    network.plasticity_mean = mean;
    return network;
  };
  const std::string_view kind = word_option(options, "plasticity");
  if (kind != "loo") {
    return fit_mean(kind == "fixed" ? kFixedMean : real_option(options, "plasticity"));
  }
  Network best;
  for (int step = 0; step < kCandidateMeans; ++step) {
    const Context::Part part(context, "trying plasticity means", step, kCandidateMeans);
    Network next = fit_mean(static_cast<double>(step + 1) / kCandidateMeans);
    if (step == 0 || next.readout.loo_error() < best.readout.loo_error()) best = std::move(next);
  }
  return best;
}

Network fit_elm(Context& context, const Training& training, const Options& options) {
  check_scoring(options);
  return fit_drawn_layer(context, training.table, training.sampler, options, [&](Layer layer) {
    return fit_readout(context, training, options, std::move(layer));
  });
}

}  // namespace randlearn
