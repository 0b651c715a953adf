#include "randlearn/fit.h"

#include <cmath>

#include "core/fail.h"
#include "core/option_access.h"
#include "core/option_table.h"
#include "data/copies.h"
#include "features/draw_layer.h"
#include "models/classes.h"
#include "models/elm.h"
#include "models/ensemble.h"
#include "models/model_state.h"
#include "readout/ridge.h"

namespace randlearn {
namespace {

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

void report_readout(FitReport& report, const Training& training, const Network& network) {
  const Readout& readout = network.readout;

  report.alpha = readout.penalty * training.mean_weight();
  report.alpha_at_edge = readout.at_edge;
  report.precision = readout.single_precision ? "float32" : "float64";
  report.solver = readout.solver;
  report.sketch_size = network.sketch_size;
  report.plasticity_mean = network.plasticity_mean;
  report.warnings.insert(report.warnings.end(), readout.warnings.begin(), readout.warnings.end());
  if (!readout.loo) return;
  report.loo_error = readout.loo->error;
  report.loo_rows = std::ssize(readout.loo->slack);
  if (training.targets.task() == Task::classification) {
    report.loo_accuracy = loo_accuracy(training, *readout.loo);
  }
}

// Takes the network into the model, and its readout back to the targets' units.
void adopt(ModelParts& parts, const Targets& targets, Network network) {
  parts.layer = std::move(network.layer);
  parts.coefficients = std::move(network.readout.coefficients);
  for (Index k = 0; k < targets.outputs(); ++k) {
    double size = 0;
    for (double& coefficient : parts.coefficients.row(k)) {
      size += std::abs(coefficient *= targets.scales()[k]);
    }
    parts.intercepts.push_back(network.readout.intercepts[k] * targets.scales()[k] +
                               targets.means()[k]);
    if (!std::isfinite(size + parts.intercepts.back() + network.readout.penalty)) refuse_overflow();
  }
}

void describe(ModelInfo& info, const Dataset& data, const Targets& targets,
              const Options& options) {
  info.task = targets.task();
  for (const Column& column : data.targets.columns()) info.targets.push_back(column.name());
  info.labels = targets.labels();
  info.label_type = targets.label_type();
  for (const OptionSpec& spec : option_table()) {
    if (spec.saved) info.options.set(spec.name, options[spec.name]);
  }
}

void refuse_idle_options(const Options& options) {
  for (const OptionSpec& spec : option_table()) {
    if (spec.applies_to(word_option(options, "method")) ||
        options[spec.name] == spec.default_value) {
      continue;
    }
    fail<UsageError>("`{}` applies only if `method` is {}", spec.name, spec.only_for);
  }
}

// With many rows for each neuron, a model cannot memorise, so the search is not worth its time.
void guard_against_copies(const Dataset& data, const Options& options, RowSet& rows,
                          FitReport& report) {
  if (real_option(options, "alpha") ||
      rows.count > 30 * integer_option(options, "n_neurons").value()) {
    return;
  }
  std::optional<RowSet> merged = merge_copies(data.inputs, data.targets, rows);
  if (!merged) return;
  report.warnings.push_back(
      fmt::format("{}: most rows have exact copies, so leave-one-out takes each of the {} distinct "
                  "rows together with its copies",
                  data.inputs.place(), merged->count));
  rows = std::move(*merged);
}

ModelParts fit_parts(Context& context, const Dataset& data, const Options& options) {
  const Scaling scaling = scaling_of(options);
  RowSet rows = weighted_rows(data.weights, data.inputs.rows());
  check_targets(data.inputs, data.targets, rows);
  if (rows.count < 2) {
    fail<DataError>("{}: a fit needs 2 rows or more, but there is 1 sample", data.inputs.place());
  }
  const Targets targets(context.pool(), data.targets, options, rows);

  ModelParts parts;
  FitReport& report = parts.info.report;
  parts.encoder = fit_encoder(context.pool(), data.inputs, rows, scaling, has_own_weights(options),
                              report.warnings);
  report.rows = rows.count;
  guard_against_copies(data, options, rows, report);
  const EncodedTable table(parts.encoder, data.inputs);
  RowSampler sampler(table, rows);
  const Training training{table, targets, rows, sampler};
  const bool ensemble = word_option(options, "method") == "ensemble";
  Network network = ensemble ? fit_ensemble(context, training, options, report)
                             : fit_elm(context, training, options);

  describe(parts.info, data, targets, options);
  report_readout(report, training, network);
  if (targets.task() == Task::classification) {
    const auto& loo = network.readout.loo;
    const bool counts_repeats = !ensemble && real_option(options, "alpha");
    parts.sharpness = loo ? fit_sharpness(training, *loo, counts_repeats ? data.weights : Table())
                          : kDefaultSharpness;
  }
  adopt(parts, targets, std::move(network));
  return parts;
}

}  // namespace

Model fit(const Dataset& data, const Options& options, const Monitor& monitor) {
  refuse_idle_options(options);
  Context context(options, monitor);
  context.capacity() = capacity_of(context);
  if (const auto megabytes = integer_option(options, "cache_mb")) {
    context.capacity().cache_bytes = *megabytes * 1'000'000;
  }
  // Held to the end, so that BLAS stays on one thread and a GPU keeps its memory between steps.
  const auto session = make_backend<float>(context);
  try {
    return Model(std::make_shared<const ModelState>(fit_parts(context, data, options)));
  } catch (const std::bad_alloc&) {
    fail<Error>(
        "there is not enough memory for this fit; lower `n_neurons` or `cache_mb`, or set "
        "`sketch_size`");
  }
}

}  // namespace randlearn
