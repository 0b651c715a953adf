#include <utility>

#include "core/fail.h"
#include "methods/recurrent/readouts.h"
#include "methods/recurrent/reservoir_method.h"
#include "methods/recurrent/search.h"
#include "methods/recurrent/state_layer.h"
#include "methods/recurrent/validation.h"
#include "random/stream.h"

namespace randlearn {
namespace {

constexpr Index kDefaultHorizon = 100;
constexpr Index kAmpleRows = 50;  // for each feature; a few more would not change a readout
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
  if (left.size() < all.size() && data.options.washout) {
    report.warnings.push_back(fmt::format(
        "{} of the {} sequences are no longer than the `washout` of {}, and are not used",
        all.size() - left.size(), all.size(), washout));
  }
}

// `tuned` is the readout that the choice of the penalty left, if it is as good as a new one.
void report_test(Validator test, const SequenceData& data, const Candidate& candidate,
                 const std::optional<Readout>& tuned, ModelParts& parts) {
  FitReport& report = parts.info.report;
  HeldOut held = test.outputs(candidate, tuned ? *tuned : test.fit(candidate, report.alpha));
  if (held.rows.count == 0) return;
  const Score score = assess(data, std::move(held), parts);
  report.validation_error = score.error;
  report.validation_accuracy = score.accuracy;
  report.validation_rows = test.held_rows();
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

FittedReservoir fit_steps(Context& context, const SequenceData& data, ModelParts& parts) {
  FitReport& report = parts.info.report;
  check_washout(data, report);
  // One set of steps makes the choices, and another tests them. If there is room for only one, it
  // makes the choices, and no error is reported.
  const Families families(data);
  const std::vector<Piece> all = whole_sequences(data.groups().starts);
  Fold test = split_steps(data, families, all);
  Fold fold = test.held.empty() ? test : split_steps(data, families, test.train);
  if (fold.held.empty()) fold = std::exchange(test, {});
  const std::vector<Piece> known = fold.held.empty() ? all : fold.train;
  const Blueprint blueprint = with_state_layer(context, data, known, data.draw());
  const std::optional<double> alpha = data.options.ridge.alpha;
  const bool tuned = !alpha || has_free_knobs(blueprint.knobs);
  const bool validates = tuned && !fold.held.empty();
  if (tuned && !validates)
    report.warnings.emplace_back("there are too few steps to hold some out, so nothing was tuned");
  const FreeRuns runs{data.options.horizon.value_or(kDefaultHorizon)};
  Validator validator(context, data, std::move(fold), runs);

  report.settings =
      validates && has_free_knobs(blueprint.knobs)
          ? validator.tune(with_state_layer(context, data, known, data.draw(kTuningUnits)))
          : starting_settings(blueprint.knobs);
  Candidate candidate(data, blueprint.build(report.settings));
  report.washout = candidate.washout;
  report.alpha = alpha.value_or(kUntunedAlpha);
  std::optional<Readout> ample;
  if (validates && !alpha) {
    Verdict verdict = validator.judge(candidate, std::nullopt, false);
    report.alpha = verdict.alpha;
    report.alpha_at_edge = verdict.at_edge;
    if (rows_of(known) >= kAmpleRows * candidate.recurrence.step_features() &&
        10 * rows_of(known) >= 9 * rows_of(test.train) && !data.options.has_special_readout())
      ample = std::move(verdict.readout);
  }
  if (validates && !test.held.empty()) {
    report.copies = families.copies();
    report_test({context, data, std::move(test), runs}, data, candidate, ample, parts);
  }
  if (!alpha) candidate.recurrence.opening = fit_opening(context, data, candidate);
  for (;; candidate.recurrence.overlap = 0) {
    const StepProblem problem(context, data, candidate, washed(all, candidate.washout));
    Readout readout =
        fit_state_readout(context, problem, data, report.alpha, problem.mean_weight());
    if (problem.agreed()) return {candidate.recurrence, std::move(readout)};
  }
}

}  // namespace randlearn
