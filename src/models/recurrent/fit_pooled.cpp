#include "core/option_access.h"
#include "models/recurrent/fit_reservoir.h"
#include "models/recurrent/pooled.h"
#include "models/recurrent/readouts.h"
#include "models/recurrent/search.h"
#include "models/recurrent/state_layer.h"
#include "models/recurrent/step_problem.h"
#include "random/stream.h"

namespace randlearn {
namespace {

// The richer kind of mapping extrapolates worse, so it must lower the error to this share.
constexpr double kClearGain = 0.7;
constexpr double kLeastPenalty = 1e-8;
constexpr Index kFewGroups = 100;
constexpr Index kTuningGroups = 1000;
constexpr Index kTuningSteps = 100'000;

// A tuned penalty stays above a share of the features' scatter. Lower ones gain little on examples
// like the known ones, and give wild outputs for any that is unlike them.
template <class Fit>
Readout fit_firmly(const Pooled& pooled, std::optional<double> alpha, const Fit& with_alpha) {
  const Problem::Facts& facts = pooled.problem.facts();
  const double least =
      kLeastPenalty * static_cast<double>(facts.rows) *
      (facts.magnitude - dot(facts.shift.data(), facts.shift.data(), facts.features()));
  Readout readout = with_alpha(alpha);
  if (alpha || readout.penalty >= least) return readout;
  readout = with_alpha(least * pooled.mean_weight);
  readout.at_edge = true;
  return readout;
}

// Few and short enough for many trials.
RowSet tuning_sample(const SequenceData& data, const RowSet& rows) {
  const std::vector<Index>& starts = data.groups().starts;
  std::vector<Index> short_ones;
  Index steps = 1;
  for (Index i = 0; i < rows.count; ++i) {
    const Index length = starts[rows[i] + 1] - starts[rows[i]];
    if (length > kTuningSteps / 5) continue;
    short_ones.push_back(i);
    steps += length;
  }
  const Index all = std::ssize(short_ones);
  const Index count =
      std::min({all, kTuningGroups, std::max<Index>(100, all * kTuningSteps / steps)});
  std::vector<Index> positions = spread_sample(all, count, seed_option(data.options));
  for (Index& position : positions) position = short_ones[position];
  return rows.subset(positions);
}

std::vector<std::string> mappings_to_try(const SequenceData& data) {
  const std::string given(word_option(data.options, "mapping"));
  if (given != "auto") return {given};
  if (data.has_trees()) return {"sum", "mean", "root", "root+mean+sum"};
  return {"mean+last"};
}

bool tries_order(const SequenceData& data) {
  return data.has_trees() && word_option(data.options, "children") == "auto";
}

void tune(Context& context, const SequenceData& data, const RowSet& sample, FitReport& report) {
  const Blueprint blueprint = with_state_layer(context, data, whole_sequences(data.groups().starts),
                                               data.draw(kTuningUnits));
  const std::optional<double> alpha = real_option(data.options, "alpha");
  const auto error = [&](const Settings& settings, const Mapping& mapping) {
    const Pooled pooled(context, data, sample, *blueprint.build(settings), mapping);
    const auto ridge = [&](std::optional<double> penalty) {
      if (penalty) *penalty /= pooled.mean_weight;
      return fit_ridge(context, pooled.problem, {.penalty = penalty, .skip_float32 = true});
    };
    return fit_firmly(pooled, alpha, ridge).loo_error();
  };
  const auto choose_mapping = [&] {
    double least = HUGE_VAL;
    for (const std::string& text : mappings_to_try(data)) {
      const Mapping mapping(text, report.ordered);
      const double next =
          error(report.settings, mapping) / (mapping.parts.size() > 1 ? kClearGain : 1);
      if (next < least) report.mapping = text;
      least = std::min(least, next);
    }
  };
  if (mappings_to_try(data).size() > 1) choose_mapping();
  if (tries_order(data)) {
    report.ordered = error(report.settings, Mapping(report.mapping, true)) <
                     kClearGain * error(report.settings, Mapping(report.mapping));
  }
  if (!has_free_knobs(blueprint.knobs)) return;
  report.settings =
      search(context, blueprint.knobs, chance_gain(sample.count), [&](const Settings& settings) {
        return error(settings, Mapping(report.mapping, report.ordered));
      });
}

struct Fitted {
  std::shared_ptr<const Reservoir> reservoir;
  Readout readout;
  double mean_weight;
  bool tuned;
};

// Sets the report's settings and mapping.
Fitted fit_rows(Context& context, const SequenceData& data, const Blueprint& blueprint,
                const RowSet& rows, FitReport& report) {
  report.settings = starting_settings(blueprint.knobs);
  report.mapping = mappings_to_try(data).front();
  report.ordered = word_option(data.options, "children") == "ordered";
  const RowSet sample = tuning_sample(data, rows);
  const bool open =
      has_free_knobs(blueprint.knobs) || tries_order(data) || mappings_to_try(data).size() > 1;
  if (open && sample.count >= 8) {
    tune(context, data, sample, report);
  } else if (open) {
    report.warnings.emplace_back(
        "there are too few examples of a moderate size to tune the reservoir");
  }
  std::shared_ptr<const Reservoir> reservoir = blueprint.build(report.settings);
  const Pooled pooled(context, data, rows, *reservoir, Mapping(report.mapping, report.ordered));
  Readout readout =
      fit_firmly(pooled, real_option(data.options, "alpha"), [&](std::optional<double> alpha) {
        return fit_state_readout(context, pooled.problem, data, alpha, pooled.mean_weight);
      });
  return {std::move(reservoir), std::move(readout), pooled.mean_weight, open && sample.count >= 8};
}

// A search can fit the leave-one-out error of few examples. So it is repeated without each fifth.
LeaveOneOut cross_validate(Context& context, const SequenceData& data, const Blueprint& blueprint) {
  constexpr Index kFolds = 5;
  const Targets& targets = *data.targets;
  LeaveOneOut result{.residuals = Matrix(data.rows.count, targets.outputs()),
                     .slack = std::vector<double>(data.rows.count, 1)};
  // Dealt out by rising target, so that the folds are alike.
  std::vector<Index> order(data.rows.count);
  std::iota(order.begin(), order.end(), 0);
  const auto key = [&](Index i) {
    return targets.task() == Task::regression ? targets.value(data.rows[i], 0)
                                              : targets.class_of(data.rows[i]);
  };
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return key(a) < key(b); });
  for (Index fold = 0; fold < kFolds; ++fold) {
    const Context::Part part(context, "validating", fold, kFolds);
    std::array<std::vector<Index>, 2> positions;  // to train on, and held
    for (Index i = 0; i < data.rows.count; ++i)
      positions[i % kFolds == fold ? 1 : 0].push_back(order[i]);
    FitReport report;
    const Fitted fitted =
        fit_rows(context, data, blueprint, data.rows.subset(positions[0]), report);
    const RowSet held = data.rows.subset(positions[1]);
    const Pooled pooled(context, data, held, *fitted.reservoir,
                        Mapping(report.mapping, report.ordered));
    for (Index i = 0; i < held.count; ++i) {
      for (Index k = 0; k < targets.outputs(); ++k) {
        const double output =
            fitted.readout.intercepts[k] + dot(fitted.readout.coefficients.row(k).data(),
                                               pooled.features.row(i), pooled.features.cols);
        const double residual = result.residuals(positions[1][i], k) =
            targets.standardised(held[i], k) - output;
        result.error += held.weight(i) * std::pow(residual * targets.scales()[k], 2);
      }
    }
  }
  result.error /= data.rows.total_weight() * static_cast<double>(targets.outputs());
  return result;
}

}  // namespace

Readout fit_pooled(Context& context, const SequenceData& data, ModelParts& parts) {
  FitReport& report = parts.info.report;
  const Blueprint blueprint =
      with_state_layer(context, data, whole_sequences(data.groups().starts), data.draw());
  auto [reservoir, readout, mean_weight, tuned] =
      fit_rows(context, data, blueprint, data.rows, report);
  const Candidate candidate(data, reservoir);
  parts.recurrence = candidate.recurrence;
  if (!data.has_trees()) report.washout = candidate.washout;
  if (tuned && data.rows.count <= kFewGroups)
    readout.loo = cross_validate(context, data, blueprint);
  report.alpha = readout.penalty * mean_weight;
  report.alpha_at_edge = readout.at_edge;
  report.loo_error = readout.loo_error();
  report.loo_rows = std::ssize(readout.loo->slack);
  if (data.targets->task() == Task::classification)
    report.loo_accuracy = calibrate(data, data.rows, *readout.loo, parts);
  return std::move(readout);
}

}  // namespace randlearn
