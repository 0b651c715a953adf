#include "fit/networks.h"

#include <numeric>

#include "core/fail.h"
#include "core/option_access.h"
#include "data/copies.h"
#include "data/split.h"
#include "fit/internal_fit.h"
#include "fit/parts.h"
#include "methods/ensemble.h"
#include "methods/growing.h"
#include "methods/pruned.h"
#include "methods/search/search.h"
#include "methods/svm.h"
#include "random/stream.h"

namespace randlearn {
namespace {

constexpr Index kFolds = 5;
// From so many rows on, one fold gives a steady estimate, and the choice can spare it.
constexpr Index kManyRows = 2000;
constexpr Index kMostHeldOut = 10'000;
// Up to so many, even the choice of a size or of a few weights flatters.
constexpr Index kFewRows = 200;

Network fit_blend(Context& context, const Training& training, const Options& options,
                  const Circumstances& given, ModelParts& parts) {
  FitReport& report = parts.info.report;
  AutoModel found = fit_auto(context, training, given.groups, options, given.since, report);
  parts.blend = std::make_shared<const Blend>(std::move(found.blend));
  const Index outputs = training.targets.outputs();
  return {.readout = {.coefficients = Matrix(outputs, 0),
                      .intercepts = std::vector<double>(outputs, found.offset),
                      .penalty = report.alpha / training.mean_weight(),
                      .single_precision = true,
                      .solver = "nnls",
                      .loo = std::move(found.held_out)}};
}

bool chooses_by_targets(const Options& options, Index rows) {
  const std::string_view method = word_option(options, "method");
  if (rows < 2 * kFolds) return false;
  if (method.ends_with("op-elm")) return true;
  if (!is_growing(method)) return method == "ensemble" && rows <= kFewRows;
  return integer_option(options, "n_candidates") > 1 ||
         (stop_rule(options) != "size" && rows <= kFewRows);
}

// An SVM's leave-one-out is an approximation, which flatters where there is little noise.
bool is_rough(const Network& network, const Training& training, const Options& options) {
  const std::vector<double>& scales = training.targets.scales();
  const double variance =
      dot(scales.data(), scales.data(), std::ssize(scales)) / static_cast<double>(scales.size());
  return word_option(options, "method") == "elm-svm" &&
         training.targets.task() == Task::regression && training.rows.count >= 2 * kFolds &&
         network.readout.loo_error() < 0.02 * variance;
}

// The positions outside one fold, and those in it.
std::pair<Positions, Positions> fold_of(Index rows, Index fold, std::uint64_t seed) {
  Positions order(rows);
  std::iota(order.begin(), order.end(), 0);
  Stream(seed, Purpose::refits, 0).shuffle_front(order, rows);
  const Index size = std::min(rows, kFolds * kMostHeldOut);
  const auto first = order.begin() + fold * size / kFolds;
  const auto end = order.begin() + (fold + 1) * size / kFolds;
  Positions inside(first, end);
  order.erase(first, end);
  std::sort(order.begin(), order.end());
  std::sort(inside.begin(), inside.end());
  return {std::move(order), std::move(inside)};
}

// From the outputs for some rows, in the targets' units.
LeaveOneOut errors_of(const Training& training, Positions positions, const Matrix& outputs) {
  const Targets& targets = training.targets;
  const Index count = std::ssize(positions);
  LeaveOneOut loo{std::move(positions), Matrix(count, targets.outputs()),
                  std::vector<double>(count, 1)};
  double weight = 0;
  for (Index i = 0; i < count; ++i) {
    weight += training.rows.weight(loo.positions[i]) * static_cast<double>(targets.outputs());
    for (Index k = 0; k < targets.outputs(); ++k) {
      const double error = targets.value(training.rows[loo.positions[i]], k) - outputs(i, k);
      loo.residuals(i, k) = error / targets.scales()[k];
      loo.error += training.rows.weight(loo.positions[i]) * error * error;
    }
  }
  loo.error /= weight;
  return loo;
}

// The whole fit is done again for each fold.
std::optional<LeaveOneOut> cross_validate(Context& context, const Training& training,
                                          const Options& options) {
  const Index folds = training.rows.count < kManyRows ? kFolds : 1;
  const Index outputs = training.targets.outputs();
  Positions positions;
  std::vector<double> values;
  for (Index fold = 0; fold < folds; ++fold) {
    const Context::Part part(context, "estimating the error", fold, folds);
    const auto [outside, inside] = fold_of(training.rows.count, fold, seed_option(options));
    const std::optional<Trial> trial =
        try_on(context, training.table.raw(), training.targets, training.rows.subset(outside),
               training.rows.subset(inside), options);
    if (!trial) continue;
    positions.insert(positions.end(), inside.begin(), inside.end());
    values.insert(values.end(), trial->outputs.data(),
                  trial->outputs.data() + inside.size() * outputs);
  }
  if (positions.empty()) return std::nullopt;
  const Matrix all =
      matrix_of(View<double>{values.data(), std::ssize(positions), outputs, outputs});
  return errors_of(training, std::move(positions), all);
}

// One fold sits out while the neurons are chosen. The readout then sees all rows, and that fold's
// leave-one-out errors owe nothing to the choice.
Network choose_apart(Context& context, const Training& training, const Options& options,
                     const Circumstances& given, ModelParts& parts) {
  auto [outside, inside] = fold_of(training.rows.count, 0, seed_option(options));
  const RowSet choosing = training.rows.subset(outside);
  Network chosen =
      fit_network(context, {training.table, training.targets, choosing, training.sampler}, options,
                  given, parts);
  Network network = fit_readout(context, training, Options(options).set("loo_rows", "all"),
                                std::move(chosen.layer));
  network.path = std::move(chosen.path);
  network.plasticity_mean = chosen.plasticity_mean;
  const Matrix all = left_out_outputs(training, network.readout.loo.value()).predicted;
  Matrix outputs(std::ssize(inside), all.cols());
  for (Index i = 0; i < outputs.rows(); ++i)
    std::copy_n(all.row(inside[i]).data(), all.cols(), outputs.row(i).data());
  network.readout.loo = errors_of(training, std::move(inside), outputs);
  return network;
}

}  // namespace

bool is_growing(std::string_view method) { return method.ends_with("em-elm"); }

Network fit_network(Context& context, const Training& training, const Options& options,
                    const Circumstances& given, ModelParts& parts) {
  const std::string_view method = word_option(options, "method");
  FitReport& report = parts.info.report;
  if (method == "auto") return fit_blend(context, training, options, given, parts);
  if (method == "ensemble") return fit_ensemble(context, training, options, report);
  if (method.ends_with("op-elm")) return fit_pruned(context, training, options);
  if (method == "elm-svm") return fit_svm(context, training, options, report);
  if (is_growing(method)) return fit_growing(context, training, options, given.start, report);
  return fit_elm(context, training, options);
}

Network fit_honestly(Context& context, const Training& training, const Options& options,
                     const Circumstances& given, ModelParts& parts) {
  const bool chooses = chooses_by_targets(options, training.rows.count);
  // A `target_error` is for all rows, so none can sit out.
  if (chooses && training.rows.count >= kManyRows && !has_option(options, "target_error"))
    return choose_apart(context, training, options, given, parts);
  Network network = fit_network(context, training, options, given, parts);
  if ((chooses && network.readout.loo) || is_rough(network, training, options))
    network.readout.loo = cross_validate(context, training, options);
  return network;
}

std::optional<Trial> try_on(Context& context, const Table& inputs, const Targets& targets,
                            const RowSet& training, const RowSet& test,
                            const Options& options) try {
  ModelParts parts;
  parts.encoder = fit_encoder(context.pool(), inputs, training, encoder_rules(options),
                              parts.info.report.warnings);
  for (ColumnCode& code : parts.encoder.columns) code.profile.reset();  // so that no row is refused
  const EncodedTable table(parts.encoder, inputs);
  RowSampler sampler(table, training);
  const Training prepared{table, targets, training, sampler};
  Network network = fit_network(context, prepared, options, {}, parts);
  Trial trial{.own = left_out_outputs(prepared, network.readout.loo.value())};
  parts.info.report.precision = network.readout.single_precision ? "float32" : "float64";
  parts.layer = std::move(network.layer);
  adopt_readout(parts, targets.code(), std::move(network.readout));
  trial.outputs = model_of(std::move(parts)).predict(take_rows(inputs, test.indices), options);
  return trial;
} catch (const DataError&) {
  return std::nullopt;
} catch (const SolverError&) {
  return std::nullopt;
} catch (const UsageError&) {  // such as the user's own weights, for fewer categories
  return std::nullopt;
}

// With many rows for each neuron, a model can memorise only what has many copies, and a sample
// shows those.
void hold_copies_together(Context& context, const EncodedTable& table, const Targets& targets,
                          const Options& options, RowSet& rows, FitReport& report,
                          double thinning) {
  if (integer_option(options, "loo_rows") == 0) return;
  const Index screened = std::clamp<Index>(20 * neurons_of(options), 2000, 20'000);
  std::optional<RowSet> merged =
      merge_copies(context.pool(), table, targets, rows, screened, thinning);
  if (!merged) return;
  report.copies = rows.count - merged->count;
  if (3 * report.copies > rows.count) {
    report.warnings.push_back(
        fmt::format("{}: most rows have near or exact copies, so each of the {} distinct rows is "
                    "held out together with its copies",
                    table.raw().place(), merged->count));
  }
  rows = std::move(*merged);
}

}  // namespace randlearn
