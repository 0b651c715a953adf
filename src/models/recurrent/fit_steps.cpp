#include "core/fail.h"
#include "core/option_access.h"
#include "models/recurrent/fit_reservoir.h"
#include "models/recurrent/readouts.h"
#include "models/recurrent/search.h"
#include "models/recurrent/state_layer.h"
#include "models/recurrent/validation.h"

namespace randlearn {
namespace {

constexpr Index kDefaultHorizon = 100;
constexpr double kUntunedAlpha = 1e-2;

void check_washout(const SequenceData& data, FitReport& report) {
  const Index washout = washout_limit(data);
  const std::vector<Piece> all = whole_sequences(data.groups().starts);
  const std::vector<Piece> left = washed(all, washout);
  if (rows_of(left) < 2) {
    Index longest = 0;
    for (const Piece& piece : all) longest = std::max(longest, piece.end - piece.begin);
    fail<UsageError>("`washout` is {}, but the longest sequence has only {} steps; lower it",
                     washout, longest);
  }
  if (left.size() < all.size() && integer_option(data.options, "washout")) {
    report.warnings.push_back(fmt::format(
        "{} of the {} sequences are no longer than the `washout` of {}, and are not used",
        all.size() - left.size(), all.size(), washout));
  }
}

// Chooses the penalty if need be, and reports the error on the held steps.
double validate(Validator& validator, const SequenceData& data, const Candidate& candidate,
                ModelParts& parts) {
  FitReport& report = parts.info.report;
  Verdict verdict = validator.judge(candidate, real_option(data.options, "alpha"), false);
  report.alpha_at_edge = verdict.at_edge;
  if (has_special_readout(data.options))
    verdict = validator.judge_readout(candidate, verdict.alpha);
  report.validation_error = verdict.error;
  report.validation_rows = validator.held_rows();
  if (data.targets->task() == Task::classification) {
    const auto [residuals, rows] = validator.residuals(candidate, verdict.readout);
    report.validation_accuracy = calibrate(data, rows, residuals, parts);
  }
  return verdict.alpha;
}

}  // namespace

Readout fit_steps(Context& context, const SequenceData& data, ModelParts& parts) {
  FitReport& report = parts.info.report;
  check_washout(data, report);
  Fold fold = split_steps(data);
  const std::vector<Piece> known =
      fold.held.empty() ? whole_sequences(data.groups().starts) : fold.train;
  const Blueprint blueprint = with_state_layer(context, data, known, data.draw());
  const std::optional<double> alpha = real_option(data.options, "alpha");
  const bool tuned = !alpha || has_free_knobs(blueprint.knobs);
  const bool validates = tuned && !fold.held.empty();
  if (tuned && !validates)
    report.warnings.emplace_back("there are too few steps to hold some out, so nothing was tuned");
  Validator validator(context, data, std::move(fold),
                      {integer_option(data.options, "horizon").value_or(kDefaultHorizon)});

  report.settings =
      validates && has_free_knobs(blueprint.knobs)
          ? validator.tune(with_state_layer(context, data, known, data.draw(kTuningUnits)))
          : starting_settings(blueprint.knobs);
  Candidate candidate(data, blueprint.build(report.settings));
  report.washout = candidate.washout;
  const double chosen = validates ? validate(validator, data, candidate, parts) : kUntunedAlpha;
  report.alpha = alpha.value_or(chosen);
  for (;; candidate.recurrence.overlap = 0) {
    const StepProblem problem(context, data, candidate,
                              washed(whole_sequences(data.groups().starts), candidate.washout));
    Readout readout =
        fit_state_readout(context, problem, data, report.alpha, problem.mean_weight());
    parts.recurrence = candidate.recurrence;
    if (problem.agreed()) return readout;
  }
}

}  // namespace randlearn
