#include "methods/recurrent/fit_reservoir.h"

#include "core/fail.h"
#include "core/option_access.h"
#include "core/option_table.h"
#include "data/calendar.h"
#include "fit/parts.h"
#include "methods/recurrent/layout.h"
#include "model/classes.h"
#include "model/sequences/step_order.h"

namespace randlearn {
namespace {

// The encoder leaves all dates out, and the model remembers those that order its steps.
void adopt_times(const Table& steps, const std::optional<RowTimes>& times, ModelParts& parts) {
  std::vector<Index>& clock = parts.recurrence->clock;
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

ModelParts fit_reservoir(Context& context, const Dataset& data, const Options& options) {
  ModelParts parts{.sharpness = kDefaultSharpness};
  FitReport& report = parts.info.report;
  const std::optional<RowTimes> times = step_times(data.inputs);
  const SequenceData prepared(context, data, options, report.warnings);
  const Groups& groups = prepared.groups();
  const bool named = !groups.column.empty() && groups.count() < data.inputs.rows();
  if (prepared.per_step && !named && word_option(options, "per") == "auto" &&
      prepared.recurrence.fed() == 0)
    refuse_cases_as_steps(data.inputs, data.targets, times);
  if (prepared.targets->task() == Task::regression)
    parts.floors = target_floors(prepared.target_table, prepared.rows);
  Readout readout = prepared.per_step ? fit_steps(context, prepared, parts)
                                      : fit_pooled(context, prepared, parts);
  describe(parts.info, data.targets, *prepared.targets, options);
  parts.info.per_sequence = !prepared.per_step;
  parts.info.sequence_column = groups.column;
  parts.encoder = prepared.encoder;
  adopt_times(data.inputs, times, parts);
  report.rows = prepared.rows.count;
  report.sequences = groups.count();
  report.precision = options["precision"] == OptionValue("float32") ? "float32" : "float64";
  report.solver = readout.solver;
  report.warnings.insert(report.warnings.end(), readout.warnings.begin(), readout.warnings.end());
  adopt_readout(parts, prepared.targets->code(), std::move(readout));
  return parts;
}

}  // namespace randlearn
