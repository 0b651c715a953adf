#include "fit/network.h"

#include "core/thread_pool.h"
#include "data/moments.h"
#include "data/typing.h"
#include "fit/leaks.h"
#include "model/classes.h"
#include "model/score.h"
#include "model/spread.h"
#include "readout/map_problem.h"

namespace randlearn {

namespace {

void report_readout(FitReport& report, const Training& training, const Network& network) {
  const Readout& readout = network.readout;
  report.alpha = readout.penalty * training.mean_weight();
  report.alpha_at_edge = readout.at_edge;
  report.solver = readout.solver;
  report.sketch_size = network.sketch_size;
  report.plasticity_mean = network.plasticity_mean;
  report.path = network.path;
  report.warnings.insert(report.warnings.end(), readout.warnings.begin(), readout.warnings.end());
}

// The last rows' own mean could not have been known, so their baseline is that of all rows.
void judge(FitReport& report, const Training& training, const LeaveOneOut& loo, bool in_time) {
  const LeftOutOutputs rows = left_out_outputs(training, loo);

  const bool classes = training.targets.task() == Task::classification;
  report.loo_error = loo.error;
  report.loo_rows = std::ssize(loo.slack);
  report.left_out = rows.sample(classes);
  if (classes) report.loo_accuracy = rows.accuracy();
  Score score = score_rows(view_of(rows.actual), view_of(rows.predicted), rows.weights, classes,
                           in_time ? rows.actual.rows() / 10 + 1 : 1,
                           in_time ? training.targets.means() : std::vector<double>());
  score.weighted = report.weighted;  // since copies have weights too
  report_score(report, score);
}

// A model that is meant to be linear, or the user's own, is not held above zero.
void describe_targets(ModelParts& parts, const Training& training) {
  const Table& targets = training.targets.raw();
  if (parts.encoder.scaling == Scaling::soft) parts.floors = target_floors(targets, training.rows);
  ThreadPool serial(1);
  const std::vector<Moments> moments = column_moments(serial, targets, training.rows);
  for (Index k = 0; k < targets.cols(); ++k)
    parts.target_profiles.push_back(profile_of(targets[k], training.rows, moments[k]));
}

}  // namespace

CompressiveSettings sampled_settings(Context& context, const Training& training,
                                     const RowMapPtr& map, const RidgeOptions& ridge) {
  CompressiveSettings settings = ridge.compressive(map->width());
  if (ridge.full_basis) return settings;
  settings.sample = [&context, training, map, seed = ridge.seed](Index rows) {
    return std::make_unique<MapProblem>(training, map,
                                        training.sampler.pick(context.pool(), rows, seed));
  };
  return settings;
}

Network fit_readout(Context& context, const Training& training, const RidgeOptions& ridge,
                    Network network) {
  const MapProblem problem(training, network.map, training.rows);
  const RidgeSettings settings = ridge.settings(training);
  if (!ridge.sketch) {
    network.readout = fit_ridge(context, problem, settings);
    return network;
  }
  CompressiveReadout fitted = fit_compressive(
      context, problem, settings, sampled_settings(context, training, network.map, ridge));
  network.readout = std::move(fitted.readout);
  network.sketch_size = fitted.size;
  return network;
}

void describe(ModelInfo& info, const Table& table, const Targets& targets) {
  info.task = targets.task();
  for (const Column& column : table.columns()) info.targets.push_back(column.name());
  info.labels = targets.labels();
  info.label_type = targets.label_type();
  if (info.task == Task::classification && table[0].is_categorical()) {
    const std::vector<std::int32_t> matches = match_levels(table[0], info.labels);
    const std::vector<Index> counts = level_counts(table[0]);
    for (std::size_t level = 0; level < matches.size(); ++level) {
      if (matches[level] < 0 && counts[level] > 0)
        info.weightless_labels.push_back(table[0].levels()[level]);
    }
  }
}

void adopt_readout(ModelParts& parts, const TargetCode& targets, MapPtr map, Readout readout) {
  parts.intercepts.clear();
  for (Index k = 0; k < targets.outputs(); ++k) {
    double size = 0;
    for (double& coefficient : readout.coefficients.row(k))
      size += std::abs(coefficient *= targets.scales[k]);
    parts.intercepts.push_back(readout.intercepts[k] * targets.scales[k] + targets.means[k]);
    if (!std::isfinite(size + parts.intercepts.back() + readout.penalty)) refuse_overflow();
  }
  parts.members.clear();
  parts.members.push_back({std::move(map), std::move(readout.coefficients)});
}

void adopt_members(ModelParts& parts, const TargetCode& targets, Network network) {
  parts.info.report.precision = name_of(network.readout.precision);
  parts.predicts_in_float32 = network.readout.predicts_in_float32;
  adopt_readout(parts, targets, network.map, std::move(network.readout));
  if (!network.map) parts.members = std::move(network.members);
}

void adopt_network(ModelParts& parts, const Training& training, const Method& method,
                   Network network) {
  report_readout(parts.info.report, training, network);
  const std::optional<LeaveOneOut>& loo = network.readout.loo;
  if (loo) judge(parts.info.report, training, *loo, method.in_time);
  warn_of_leaks(training, parts.info.report.warnings);
  if (training.targets.task() == Task::classification) {
    parts.sharpness = loo ? fit_sharpness(training, *loo) : kDefaultSharpness;
  } else {
    describe_targets(parts, training);
    if (loo) parts.spread = Spread::fit(training, *loo, method.seed);
  }
  adopt_members(parts, training.targets.code(), std::move(network));
}

}  // namespace randlearn
