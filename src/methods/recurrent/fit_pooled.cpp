#include "data/values.h"
#include "methods/recurrent/pooled.h"
#include "methods/recurrent/readouts.h"
#include "methods/recurrent/reservoir_method.h"
#include "methods/recurrent/search.h"
#include "methods/recurrent/state_layer.h"
#include "methods/recurrent/step_problem.h"
#include "random/stream.h"

namespace randlearn {
namespace {

// The richer kind of mapping extrapolates worse, so it must lower the error to this share.
constexpr double kClearGain = 0.7;
constexpr double kLeastPenalty = 1e-8;
constexpr Index kFewGroups = 100;
constexpr Index kEnoughToJudge = 200;
constexpr Index kLeastToTune = 8;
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
  std::vector<Index> positions = spread_sample(all, count, data.options.shape.seed);
  for (Index& position : positions) position = short_ones[position];
  return rows.subset(positions);
}

std::vector<std::string> mappings_to_try(const SequenceData& data) {
  if (data.options.mapping) return {*data.options.mapping};
  if (data.has_trees()) return {"sum", "mean", "root", "root+mean+sum"};
  return {"mean+last"};
}

bool tries_order(const SequenceData& data) {
  return data.has_trees() && data.options.children == ReservoirOptions::Children::automatic;
}

void tune(Context& context, const SequenceData& data, const RowSet& sample, FitReport& report) {
  const Blueprint blueprint = with_state_layer(context, data, whole_sequences(data.groups().starts),
                                               data.draw(kTuningUnits));
  const std::optional<double> alpha = data.options.ridge.alpha;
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

// The penalty and the readout of the whole reservoir, with what the search chose.
struct Fitted {
  FitReport choice;  // its settings, mapping and order
  std::shared_ptr<const Reservoir> reservoir;
  RowSet rows;
  Readout readout;
  double alpha;
};

class PooledFit {
 public:
  PooledFit(Context& context, const SequenceData& data)
      : context_(context),
        data_(data),
        blueprint_(
            with_state_layer(context, data, whole_sequences(data.groups().starts), data.draw())) {}

  [[nodiscard]] bool has_choices() const {
    return has_free_knobs(blueprint_.knobs) || tries_order(data_) ||
           mappings_to_try(data_).size() > 1;
  }

  /// Searches on the `sample`, and fits the readout to the `rows`.
  [[nodiscard]] Fitted fit(const RowSet& sample, const RowSet& rows) const {
    FitReport choice{.settings = starting_settings(blueprint_.knobs),
                     .mapping = mappings_to_try(data_).front(),
                     .ordered = data_.options.children == ReservoirOptions::Children::ordered};
    if (has_choices() && sample.count >= kLeastToTune) tune(context_, data_, sample, choice);
    Fitted fitted{choice, blueprint_.build(choice.settings), {}, {}, 0};
    refit(fitted, rows, data_.options.ridge.alpha);
    return fitted;
  }

  void refit(Fitted& fitted, const RowSet& rows, std::optional<double> alpha) const {
    const Pooled pooled = pool(fitted, rows);
    fitted.rows = rows;
    fitted.readout = fit_firmly(pooled, alpha, [&](std::optional<double> penalty) {
      return fit_state_readout(context_, pooled.problem, data_, penalty, pooled.mean_weight);
    });
    fitted.alpha = fitted.readout.penalty * pooled.mean_weight;
  }

  /// Holds the leave-one-out outputs of the rows that are not in the `sample` that chose.
  void hold_left_out(const Fitted& fitted, const RowSet& sample) {
    const Targets& targets = *data_.targets;
    const LeaveOneOut& loo = fitted.readout.loo.value();
    std::vector<bool> chose(data_.groups().count());
    for (Index i = 0; i < sample.count; ++i) chose[sample[i]] = true;
    for (Index i = 0; i < std::ssize(loo.slack); ++i) {
      const Index row = fitted.rows[loo.position(i)];
      if (chose[row]) continue;
      hold(row, fitted.rows.weight(loo.position(i)), [&](Index k) {
        return targets.standardised(row, k) - loo.residuals(i, k) / loo.slack[i];
      });
    }
  }

  /// Holds the outputs for rows that the readout has not seen.
  void hold_new(const Fitted& fitted, const RowSet& rows) {
    const Pooled pooled = pool(fitted, rows);
    for (Index i = 0; i < rows.count; ++i) {
      hold(rows[i], rows.weight(i), [&](Index k) {
        return fitted.readout.intercepts[k] + dot(fitted.readout.coefficients.row(k).data(),
                                                  pooled.features.row(i), pooled.features.cols);
      });
    }
  }

  [[nodiscard]] HeldOut held() const {
    const Index cols = data_.targets->outputs();
    return {held_, matrix_of(In<double>{outputs_.data(), held_.count, cols, cols})};
  }

 private:
  [[nodiscard]] Pooled pool(const Fitted& fitted, const RowSet& rows) const {
    return {context_, data_, rows, *fitted.reservoir,
            Mapping(fitted.choice.mapping, fitted.choice.ordered)};
  }

  template <class Output>
  void hold(Index row, double weight, const Output& standardised) {
    held_.indices.push_back(row);
    held_.weights.push_back(weight);
    ++held_.count;
    const Targets& targets = *data_.targets;
    for (Index k = 0; k < targets.outputs(); ++k)
      outputs_.push_back(standardised(k) * targets.scales()[k] + targets.means()[k]);
  }

  Context& context_;
  const SequenceData& data_;
  Blueprint blueprint_;
  RowSet held_;
  std::vector<double> outputs_;
};

// The rows of one of so many folds, and all the others. They are dealt out by rising target, so
// that the folds are alike.
std::pair<RowSet, RowSet> fold_of(const Targets& targets, const RowSet& rows, Index fold,
                                  Index folds) {
  std::vector<double> keys(rows.count);
  for (Index i = 0; i < rows.count; ++i)
    keys[i] =
        targets.task() == Task::regression ? targets.value(rows[i], 0) : targets.class_of(rows[i]);
  const std::vector<Index> order = rising_order(keys);
  std::array<std::vector<Index>, 2> positions;
  for (Index i = 0; i < rows.count; ++i) positions[i % folds == fold ? 0 : 1].push_back(order[i]);
  return {rows.subset(positions[0]), rows.subset(positions[1])};
}

// Fits the rows, and leaves in `fits` outputs that no choice has seen the targets of.
Fitted fit_and_hold(Context& context, const SequenceData& data, const RowSet& rows,
                    PooledFit& fits) {
  constexpr Index kFolds = 5;
  RowSet sample = tuning_sample(data, rows);
  if (!fits.has_choices() || sample.count < kLeastToTune) sample = {};
  const bool prunes = data.options.pruned && rows.count >= 2 * kFolds;
  // Few examples cannot spare any, and pruning sees them all. So each fifth is held out in turn.
  if (prunes || (sample.count > 0 && rows.count <= kFewGroups)) {
    for (Index fold = 0; fold < kFolds; ++fold) {
      const Context::Part part(context, "validating", fold, kFolds);
      const auto [held, rest] = fold_of(*data.targets, rows, fold, kFolds);
      fits.hold_new(fits.fit(tuning_sample(data, rest), rest), held);
    }
    return fits.fit(sample, rows);
  }
  if (sample.count == 0 || rows.count - sample.count >= kEnoughToJudge) {
    Fitted fitted = fits.fit(sample, rows);
    fits.hold_left_out(fitted, sample);
    return fitted;
  }
  // Each half judges the search of the other, and two such searches cost as much as one of all.
  const auto [even, odd] = fold_of(*data.targets, rows, 0, 2);
  Fitted first = fits.fit(tuning_sample(data, even), rows);
  Fitted second = fits.fit(tuning_sample(data, odd), rows);
  fits.hold_left_out(first, even);
  fits.hold_left_out(second, odd);
  return std::move(first.readout.loo_error() <= second.readout.loo_error() ? first : second);
}

}  // namespace

FittedReservoir fit_pooled(Context& context, const SequenceData& data, ModelParts& parts) {
  FitReport& report = parts.info.report;
  const Families families(data);
  const RowSet distinct = families.merged(data.rows);
  PooledFit fits(context, data);
  if (fits.has_choices() && tuning_sample(data, distinct).count < kLeastToTune) {
    report.warnings.emplace_back(
        "there are too few examples of a moderate size to tune the reservoir");
  }
  Fitted fitted = fit_and_hold(context, data, distinct, fits);
  report.alpha_at_edge = fitted.readout.at_edge;
  report.copies = families.copies();
  if (report.copies > 0) fits.refit(fitted, data.rows, fitted.alpha);
  report.settings = fitted.choice.settings;
  report.mapping = fitted.choice.mapping;
  report.ordered = fitted.choice.ordered;
  report.alpha = fitted.alpha;
  Candidate candidate(data, fitted.reservoir);
  candidate.recurrence.pools = std::ssize(Mapping(report.mapping).parts);
  if (!data.has_trees()) report.washout = candidate.washout;
  HeldOut held = fits.held();
  report.loo_rows = held.rows.count;
  const Score score = assess(data, std::move(held), parts);
  report.loo_error = score.error;
  report.loo_accuracy = score.accuracy;
  return {std::move(candidate.recurrence), std::move(fitted.readout)};
}

}  // namespace randlearn
