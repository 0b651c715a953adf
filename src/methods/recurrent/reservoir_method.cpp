#include "methods/recurrent/reservoir_method.h"

#include "core/fail.h"
#include "data/calendar.h"
#include "data/fading.h"
#include "fit/network.h"
#include "methods/list.h"
#include "methods/recurrent/layout.h"
#include "model/classes.h"
#include "model/sequences/step_order.h"

namespace randlearn {
namespace {

// The encoder leaves all dates out, and the model remembers those that order its steps.
void adopt_times(const Table& steps, const std::optional<RowTimes>& times,
                 std::vector<Index>& clock, ModelParts& parts) {
  if (times) clock = times->columns;
  for (Index col = 0; col < steps.cols(); ++col) {
    ColumnCode& code = parts.encoder.columns[col];
    if (!code.dates) continue;
    if (std::count(clock.begin(), clock.end(), col) > 0) {
      code.dates = date_reading(steps, col);
    } else {
      parts.info.report.warnings.push_back(
          steps.place(-1, col) +
          ": left out, because its times do not give the order of the steps");
    }
  }
}

MethodKind reservoir_kind(const char* name, ReservoirKind kind, Index units) {
  return {name,
          maker<ReservoirMethod>(kind),
          {{"n_neurons", units}, {"alpha", "auto"}},
          {"loo_rows", "sketch_basis", "oversampling", "power_iterations"}};
}

}  // namespace

Score assess(const SequenceData& data, HeldOut held, ModelParts& parts) {
  const bool classes = data.targets->task() == Task::classification;
  apply_floors(parts, view_of(held.outputs));
  Matrix actual(held.rows.count, held.outputs.cols());
  LeaveOneOut loo{.residuals = actual, .slack = std::vector<double>(held.rows.count, 1)};
  for (Index i = 0; i < actual.rows(); ++i) {
    for (Index k = 0; k < actual.cols(); ++k) {
      actual(i, k) = data.truth(held.rows[i], k);
      loo.residuals(i, k) = actual(i, k) - held.outputs(i, k);
    }
  }
  Score score =
      score_rows(view_of(actual), view_of(held.outputs), held.rows.weights, classes, held.run);
  score.weighted = score.weighted && !data.rows.weights.empty();  // and not just by copies
  report_score(parts.info.report, score);
  if (!classes) return score;
  RowSampler unused(data.inputs->encoded(), held.rows);
  parts.sharpness = fit_sharpness({data.inputs->encoded(), *data.targets, held.rows, unused}, loo);
  return score;
}

ModelParts fit_reservoir(Context& context, const Dataset& data, const ReservoirOptions& options) {
  ModelParts parts{.sharpness = kDefaultSharpness};
  FitReport& report = parts.info.report;
  const std::optional<RowTimes> times = step_times(data.inputs);
  const SequenceData prepared(context, data, options, report.warnings);
  const Groups& groups = prepared.groups();
  const bool named = !groups.column.empty() && groups.count() < data.inputs.rows();
  if (prepared.per_step && !named && options.per == ReservoirOptions::Per::automatic &&
      prepared.recurrence.fed() == 0)
    refuse_cases_as_steps(data.inputs, data.targets, times);
  if (prepared.targets->task() == Task::regression)
    parts.floors = target_floors(prepared.target_table, prepared.rows);
  auto [recurrence, readout] = prepared.per_step ? fit_steps(context, prepared, parts)
                                                 : fit_pooled(context, prepared, parts);
  describe(parts.info, data.targets, *prepared.targets);
  parts.info.per_sequence = !prepared.per_step;
  parts.info.sequence_column = groups.column;
  parts.encoder = prepared.encoder;
  adopt_times(data.inputs, times, recurrence.clock, parts);
  report.rows = prepared.rows.count;
  report.sequences = groups.count();
  report.precision = options.shape.single_precision ? "float32" : "float64";
  report.solver = readout.solver;
  report.warnings.insert(report.warnings.end(), readout.warnings.begin(), readout.warnings.end());
  adopt_readout(parts, prepared.targets->code(),
                std::make_shared<const Recurrence>(std::move(recurrence)), std::move(readout));
  return parts;
}

ReservoirMethod::ReservoirMethod(OptionReader& read, ReservoirKind kind)
    : Method(read), options(read, kind, seed), summed_(kind == ReservoirKind::esn) {
  takes = options.trees ? Takes::trees : Takes::sequences;
  targets = options.targets;
  if (summed_) read_summing(read);
  options.fades = forgetting != 1;
}

ModelParts ReservoirMethod::fit(Context& context, const Dataset& data,
                                const Circumstances& /*given*/) const {
  const auto age = [&](Index row) { return data.targets.rows() - 1 - row; };
  return fit_reservoir(context, faded(oldest_first(data), forgetting, age), options);
}

Figures ReservoirMethod::figures(const ModelInfo& info) const {
  const FitReport& fit = info.report;
  const std::optional<double>& error = fit.validation_error;
  Figures all = {{options.trees ? "trees" : "sequences", fit.sequences},
                 {"per", info.per_sequence ? "sequence" : "step"},
                 {"mapping", info.per_sequence ? Figure(fit.mapping) : Figure()},
                 {"washout", figure_of(fit.washout)},
                 {"validation_rows", error ? Figure(fit.validation_rows) : Figure()},
                 {"validation_error", figure_of(error)},
                 {"validation_rmse",
                  error && info.task == Task::regression ? Figure(std::sqrt(*error)) : Figure()},
                 {"validation_accuracy", figure_of(fit.validation_accuracy)},
                 {"settings", fit.settings}};
  if (options.trees) all[1] = {"children", fit.ordered ? "ordered" : "unordered"};
  if (!fit.loo_error) all.emplace_back("loo_rows", Figure());
  return all;
}

MethodKind esn_method() { return reservoir_kind("esn", ReservoirKind::esn, 500); }
MethodKind r2sp_method() { return reservoir_kind("r2sp", ReservoirKind::r2sp, 500); }
MethodKind tree_esn_method() { return reservoir_kind("tree-esn", ReservoirKind::tree, 500); }

MethodKind lsm_method() {
  MethodKind kind = reservoir_kind("lsm", ReservoirKind::lsm, 135);
  kind.defaults.emplace_back("links", 4);
  kind.without.emplace_back("precision");
  return kind;
}

}  // namespace randlearn
