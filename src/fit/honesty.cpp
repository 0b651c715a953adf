#include "fit/honesty.h"

#include <numeric>

#include "core/fail.h"
#include "data/copies.h"
#include "data/split.h"
#include "random/stream.h"

namespace randlearn {
namespace {

constexpr Index kFolds = 5;
// From so many rows on, one fold gives a steady estimate, and the choice can spare it.
constexpr Index kManyRows = 2000;
constexpr Index kMostHeldOut = 10'000;

}  // namespace

Index folds_to_test(Index rows) { return rows < kManyRows ? kFolds : 1; }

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

namespace {

std::optional<LeaveOneOut> refit_folds(Context& context, const Training& training,
                                       const TableMethod& method) {
  const Index folds = folds_to_test(training.rows.count);
  const Index outputs = training.targets.outputs();
  Positions positions;
  std::vector<double> values;
  for (Index fold = 0; fold < folds; ++fold) {
    const Context::Part part(context, "estimating the error", fold, folds);
    const auto [outside, inside] = fold_of(training.rows.count, fold, method.seed);
    const std::optional<Trial> trial =
        try_on(context, training.table.raw(), training.targets, training.rows.subset(outside),
               training.rows.subset(inside), method);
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

}  // namespace

Network cross_validated(Context& context, const Training& training, const TableMethod& method,
                        Network network) {
  if (network.readout.loo && training.rows.count >= 2 * kFolds)
    network.readout.loo = refit_folds(context, training, method);
  return network;
}

// The readout sees all rows, and that fold's leave-one-out errors owe nothing to the choice.
Network fit_choice(Context& context, const Training& training, const TableMethod& method,
                   const RidgeOptions& ridge, const Circumstances& given, FitReport& report) {
  if (training.rows.count < kManyRows)
    return cross_validated(context, training, method,
                           method.fit_network(context, training, given, report));
  auto [outside, inside] = fold_of(training.rows.count, 0, method.seed);
  const RowSet choosing = training.rows.subset(outside);
  RidgeOptions every_row = ridge;
  every_row.scores_all = true;
  Network network = fit_readout(
      context, training, every_row,
      method.fit_network(context, {training.table, training.targets, choosing, training.sampler},
                         given, report));
  const Matrix all = left_out_outputs(training, network.readout.loo.value()).predicted;
  Matrix outputs(std::ssize(inside), all.cols());
  for (Index i = 0; i < outputs.rows(); ++i)
    std::copy_n(all.row(inside[i]).data(), all.cols(), outputs.row(i).data());
  network.readout.loo = errors_of(training, std::move(inside), outputs);
  return network;
}

Matrix estimates_for(Context& context, ModelParts parts, const Table& inputs,
                     const Targets& targets, const RowSet& rows) {
  const ModelState state(std::move(parts));
  Matrix outputs = predict(context, state, take_rows(inputs, rows.indices));
  to_estimates(state, outputs);
  for (Index i = 0; i < rows.count; ++i) outputs(i, 0) *= targets.exposure(rows[i]);
  return outputs;
}

std::optional<Trial> try_on(Context& context, const Table& inputs, const Targets& targets,
                            const RowSet& training, const RowSet& test,
                            const TableMethod& method) try {
  ModelParts parts;
  parts.encoder = fit_encoder(context.pool(), inputs, training, method.encoder_rules,
                              parts.info.report.warnings);
  for (ColumnCode& code : parts.encoder.columns) code.profile.reset();  // so that no row is refused
  const EncodedTable table = fit_effects(context, parts.encoder, inputs, targets, training,
                                         method.effect_rules(), parts.info.report.warnings);
  RowSampler sampler(table, training);
  const Training prepared{table, targets, training, sampler};
  Network network = method.fit_network(context, prepared, {}, parts.info.report);
  Trial trial{.own = left_out_outputs(prepared, network.readout.loo.value())};
  adopt_members(parts, targets.code(), std::move(network));
  trial.outputs = estimates_for(context, std::move(parts), inputs, targets, test);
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
                          const TableMethod& method, RowSet& rows, FitReport& report,
                          double thinning) {
  if (!method.scores) return;
  const Index screened = std::clamp<Index>(20 * method.neurons(), 2000, 20'000);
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
