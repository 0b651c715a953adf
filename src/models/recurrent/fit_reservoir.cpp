#include "models/recurrent/fit_reservoir.h"

#include "core/option_table.h"
#include "models/classes.h"
#include "models/parts.h"

namespace randlearn {

double calibrate(const SequenceData& data, const RowSet& rows, const LeaveOneOut& residuals,
                 ModelParts& parts) {
  RowSampler unused(data.inputs->encoded(), rows);
  const Training training{data.inputs->encoded(), *data.targets, rows, unused};
  parts.sharpness = fit_sharpness(training, residuals);
  return loo_accuracy(training, residuals);
}

ModelParts fit_reservoir(Context& context, const Dataset& data, const Options& options) {
  ModelParts parts{.sharpness = kDefaultSharpness};
  FitReport& report = parts.info.report;
  const SequenceData prepared(context, data, options, report.warnings);
  Readout readout = prepared.per_step ? fit_steps(context, prepared, parts)
                                      : fit_pooled(context, prepared, parts);
  describe(parts.info, data.targets, *prepared.targets, options);
  parts.info.per_sequence = !prepared.per_step;
  parts.info.sequence_column = prepared.groups().column;
  parts.encoder = prepared.encoder;
  report.rows = prepared.rows.count;
  report.sequences = prepared.groups().count();
  report.precision = options["precision"] == OptionValue("float32") ? "float32" : "float64";
  report.solver = readout.solver;
  report.warnings.insert(report.warnings.end(), readout.warnings.begin(), readout.warnings.end());
  adopt_readout(parts, prepared.targets->code(), std::move(readout));
  return parts;
}

}  // namespace randlearn
