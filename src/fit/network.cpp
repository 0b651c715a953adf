#include "fit/network.h"

#include "core/thread_pool.h"
#include "data/moments.h"
#include "data/typing.h"
#include "fit/leaks.h"
#include "fit/loss_readout.h"
#include "model/background.h"
#include "model/classes.h"
#include "model/measures.h"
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

// Under the logistic loss, the left-out predictions are twice the probabilities, less 1.
std::vector<double> probabilities_of(const ModelParts& parts, std::span<const double> predicted) {
  std::vector<double> all(parts.info.labels.size());
  if (parts.info.loss.name != "logistic") {
    class_probabilities(predicted, parts.sharpness, all);
  } else {
    all[0] = (1 - predicted[0]) / 2;
    std::transform(predicted.rbegin(), predicted.rend(), all.rbegin(),
                   [](double code) { return (1 + code) / 2; });
  }
  return all;
}

// Also keeps an even sample of the rows, for a page.
Measures measure(ModelParts& parts, const LeftOutOutputs& rows) {
  constexpr Index kMostShown = 20'000;
  Measures measures(parts.info);
  const Index count = rows.actual.rows();
  parts.info.report.left_out.clear();
  for (Index i = 0; i < count; ++i) {
    LeftOutRow shown{rows.actual(i, 0), rows.predicted(i, 0), 0, rows.weights[i],
                     rows.exposures[i]};
    if (parts.info.task == Task::classification) {
      const std::vector<double> probabilities = probabilities_of(parts, rows.predicted.row(i));
      const std::int32_t actual = best_class(rows.actual.row(i));
      const std::int32_t chosen = best_class(rows.predicted.row(i));
      measures.add_class(actual, probabilities, shown.weight);
      shown = {static_cast<double>(actual), static_cast<double>(chosen),
               probabilities[probabilities.size() == 2 ? 1 : chosen], shown.weight};
    } else {
      measures.add_values(rows.actual.row(i), rows.predicted.row(i), shown.weight, shown.exposure);
    }
    if (i % ceil_div(count, kMostShown) == 0) parts.info.report.left_out.push_back(shown);
  }
  return measures;
}

// The last rows' own mean could not have been known, so their baseline is that of all rows.
void judge(ModelParts& parts, const Training& training, const LeaveOneOut& loo, bool in_time) {
  FitReport& report = parts.info.report;
  const LeftOutOutputs rows = left_out_outputs(training, loo);
  const bool classes = training.targets.task() == Task::classification;
  Measures measures = measure(parts, rows);
  report.measures = measures.finish();
  std::optional<Score> score = measures.score();
  report.loo_error = score ? score->error : loo.error;
  report.loo_rows = std::ssize(loo.slack);
  if (classes) report.loo_accuracy = rows.accuracy();
  if (!score) {
    score = score_rows(view_of(rows.actual), view_of(rows.predicted), rows.weights, classes,
                       in_time ? rows.actual.rows() / 10 + 1 : 1,
                       in_time ? training.targets.means() : std::vector<double>());
  }
  score->weighted = report.weighted;  // since copies have weights too
  report_score(report, *score);
}

std::vector<double> baseline_of(const Loss& loss, const Training& training) {
  const TargetCode code = code_for(loss, training.targets.code());
  std::vector<double> sums = loss.constant(responses_of(loss, training.targets, training.rows, 1));
  for (Index k = 0; k < code.outputs(); ++k) sums[k] = code.means[k] + code.scales[k] * sums[k];
  loss.respond(sums);
  return sums;
}

// A model that is meant to be linear, or the user's own, is not held above zero.
void describe_targets(ModelParts& parts, const Training& training) {
  const Table& targets = training.targets.raw();
  if (parts.encoder.scaling == Scaling::soft) parts.floors = target_floors(targets, training.rows);
  if (!parts.floors.empty()) parts.floors.resize(parts.outputs(), double{parts.floors[0]});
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
  if (targets.raw_exposure().cols() > 0) info.exposure = targets.raw_exposure()[0].name();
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
  const TargetCode code = network.loss ? code_for(*network.loss, targets) : targets;
  if (network.loss) parts.info.loss = network.loss->info;
  parts.info.loss.width *= network.loss ? code.scales[0] : 0;
  adopt_readout(parts, code, network.map, std::move(network.readout));
  if (!network.map) parts.members = std::move(network.members);
}

void adopt_errors(Context& context, ModelParts& parts, const Training& training,
                  const Method& method, std::optional<LeaveOneOut> loo) {
  const LossPtr loss = make_loss(parts.info.loss);
  if (loss->link() == Loss::Link::logit) {
    parts.sharpness = parts.outputs() == 1 ? 0.5 : 1;
  } else if (training.targets.task() == Task::classification) {
    parts.sharpness = loo ? fit_sharpness(training, *loo) : kDefaultSharpness;
  } else {
    if (!loss->reports_squares()) parts.info.loss.baseline = baseline_of(*loss, training);
    calibrate(context, parts, training, loo);
    if (loo) parts.spread = Spread::fit(training, *loo, loss->info.power, method.seed);
  }
  if (loo) judge(parts, training, *loo, method.in_time);
}

void adopt_network(Context& context, ModelParts& parts, const Training& training,
                   const Method& method, Network network) {
  report_readout(parts.info.report, training, network);
  std::optional<LeaveOneOut> loo = std::move(network.readout.loo);
  adopt_members(parts, training.targets.code(), std::move(network));
  if (training.targets.task() != Task::classification) describe_targets(parts, training);
  adopt_errors(context, parts, training, method, std::move(loo));
  warn_of_leaks(training, parts.info.report.warnings);
  parts.background = draw_background(parts, training);
}

}  // namespace randlearn
