#include "models/parts.h"

#include "core/option_access.h"
#include "core/option_table.h"
#include "models/classes.h"
#include "models/spread.h"
#include "readout/ridge.h"

namespace randlearn {

namespace {

void report_readout(FitReport& report, const Training& training, const Network& network) {
  const Readout& readout = network.readout;
  report.alpha = readout.penalty * training.mean_weight();
  report.alpha_at_edge = readout.at_edge;
  report.precision = readout.single_precision ? "float32" : "float64";
  report.solver = readout.solver;
  report.sketch_size = network.sketch_size;
  report.plasticity_mean = network.plasticity_mean;
  report.path = network.path;
  report.warnings.insert(report.warnings.end(), readout.warnings.begin(), readout.warnings.end());
  if (!readout.loo) return;
  report.loo_error = readout.loo->error;
  report.loo_rows = std::ssize(readout.loo->slack);
  report.left_out = left_out_rows(training, *readout.loo);
  if (training.targets.task() == Task::classification) {
    report.loo_accuracy = loo_accuracy(training, *readout.loo);
  }
}

}  // namespace

void describe(ModelInfo& info, const Table& table, const Targets& targets, const Options& options) {
  info.task = targets.task();
  for (const Column& column : table.columns()) info.targets.push_back(column.name());
  info.labels = targets.labels();
  info.label_type = targets.label_type();
  info.options = saved_options(options);
}

void adopt_readout(ModelParts& parts, const TargetCode& targets, Readout readout) {
  parts.intercepts.clear();
  parts.coefficients = std::move(readout.coefficients);
  for (Index k = 0; k < targets.outputs(); ++k) {
    double size = 0;
    for (double& coefficient : parts.coefficients.row(k))
      size += std::abs(coefficient *= targets.scales[k]);
    parts.intercepts.push_back(readout.intercepts[k] * targets.scales[k] + targets.means[k]);
    if (!std::isfinite(size + parts.intercepts.back() + readout.penalty)) refuse_overflow();
  }
}

void adopt_network(ModelParts& parts, const Training& training, const Options& options,
                   Network network, const Table& counts) {
  report_readout(parts.info.report, training, network);
  const std::optional<LeaveOneOut>& loo = network.readout.loo;
  if (training.targets.task() == Task::classification) {
    parts.sharpness = loo ? fit_sharpness(training, *loo, counts) : kDefaultSharpness;
  } else if (loo) {
    parts.spread = Spread::fit(training, *loo, seed_option(options));
  }
  parts.layer = std::move(network.layer);
  adopt_readout(parts, training.targets.code(), std::move(network.readout));
}

}  // namespace randlearn
