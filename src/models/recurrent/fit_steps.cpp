#include <utility>

#include "core/fail.h"
#include "core/option_access.h"
#include "models/recurrent/fit_reservoir.h"
#include "models/recurrent/readouts.h"
#include "models/recurrent/search.h"
#include "models/recurrent/state_layer.h"
#include "models/recurrent/validation.h"
#include "random/stream.h"

namespace randlearn {
namespace {

constexpr Index kDefaultHorizon = 100;
constexpr Index kFewHeldRows = 30;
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
  if (report.validation_rows < kFewHeldRows) {
    report.warnings.push_back(
        fmt::format("only {} held-out steps did the tuning, so the validation error is optimistic",
                    report.validation_rows));
  }
  if (data.targets->task() == Task::classification) {
    const auto [residuals, rows] = validator.residuals(candidate, verdict.readout);
    report.validation_accuracy = calibrate(data, rows, residuals, parts);
  }
  return verdict.alpha;
}

// Trained on stretches from all over the data, each run from rest. The last quarter of them choose
// the penalty.
Opening fit_opening(Context& context, const SequenceData& data, Candidate candidate) {
  const Index steps = std::min<Index>(std::exchange(candidate.washout, 0), 1000);
  if (steps == 0) return {};
  std::vector<Piece> room = whole_sequences(data.groups().starts);
  for (Piece& piece : room) piece.end = std::max(piece.begin + 1, piece.end - steps + 1);
  const Index count = std::min(rows_of(room), std::clamp<Index>(4000 / steps, 12, 200));
  Fold fold;
  auto piece = room.begin();
  Index passed = 0;
  for (const Index place : spread_sample(rows_of(room), count, 0)) {
    for (; place >= passed + piece->end - piece->begin; ++piece)
      passed += piece->end - piece->begin;
    const Index begin = piece->begin + place - passed;
    (4 * std::ssize(fold.train) < 3 * count - 3 ? fold.train : fold.held)
        .push_back({begin, begin, std::min(begin + steps, data.groups().starts[piece->id + 1])});
  }
  if (rows_of(fold.train) < 4 || !has_weight(data, fold.train) || !has_weight(data, fold.held))
    return {};
  Validator validator(context, data, std::move(fold), {});
  ReadoutStack best({validator.judge(candidate, std::nullopt, true).readout}, *data.targets);
  return {steps, std::move(best.coefficients), std::move(best.intercepts)};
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
  if (!alpha) candidate.recurrence.opening = fit_opening(context, data, candidate);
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
