#include "methods/search/step_sizes.h"

#include <algorithm>
#include <cmath>

#include "methods/search/sample.h"

namespace randlearn {
namespace {

// Widths. Beyond the widest, another member gains more than a wider one.
constexpr Index kLeastWidth = 16;
constexpr Index kWidestGuide = 300;
constexpr Index kWidestSpan = 1000;
constexpr Index kWidestOnFewRows = 1500;
constexpr Index kWidestOnManyRows = 3000;
constexpr Index kWidthOnFewestRows = 48;
constexpr Index kManyRows = 30'000;

// Stages. Fewer than the first are better spent on fewer rows, and fewer than the second on fewer
// leaves.
constexpr double kStagesForAllRows = 40;
constexpr double kStagesForAllLeaves = 400;
constexpr Index kLeastStageRows = 10'000;
constexpr Index kLeastLeaves = 6;

// Rows to hold out, over all folds.
constexpr Index kUsualHeldOut = 2000;
constexpr Index kHurriedHeldOut = 600;
constexpr Index kLeastBudgetHeldOut = 2600;
constexpr Index kMostHeldOut = 5000;

// Units of work a second.
constexpr double kProductRate = 7e10;  // multiply-adds of a Gram matrix or a factor
constexpr double kLayerRate = 3e10;    // of a dense layer
constexpr double kCutRate = 3.5e10;    // rows times variables of a box's candidates
constexpr double kBoxRate = 7e8;       // values of box neurons
constexpr double kCensorRate = 2.5e9;  // features times outputs, over all censored steps
constexpr double kLeverageRate = 2.5e10;
constexpr double kAxesRate = 4e8;  // the cube of the inputs, for a metric
constexpr double kSpanRate = 3e9;

// Fixed costs: in inputs of a neuron, in neurons of a factor, and in seconds.
constexpr double kActivationCost = 40;
constexpr double kFactorCost = 300;
constexpr double kBoxSeconds = 4e-6;
constexpr double kReadoutSeconds = 2e-4;
constexpr double kLossSeconds = 4e-6;  // for each row and output, over all passes
constexpr double kLossBoxCost = 4;     // times that of boxes for a ridge
constexpr double kPilotSeconds = 5e-4;

// The seconds of a stage: for a row, for a row and an output, for a row and a leaf, and for a leaf.
constexpr double kStageRow = 4e-9;
constexpr double kStageOutput = 3e-9;
constexpr double kStageRowLeaf = 9e-11;
constexpr double kStageLeaf = 1.3e-6;

double as_real(Index count) { return static_cast<double>(count); }

Index widest(const Workload& work, Family family, double bytes) {
  if (family == Family::guide) return std::clamp(work.rows / 4, kLeastWidth, kWidestGuide);
  Index width = std::clamp(work.rows, kWidthOnFewestRows,
                           work.rows > kManyRows ? kWidestOnManyRows : kWidestOnFewRows);
  double values = bytes / (8 * as_real(work.folds));
  Index each = traits_of(family).boxes ? 4 : work.inputs;
  if (family == Family::span) width = std::min({work.inputs, work.rows, kWidestSpan});
  if (family == Family::laplace) {  // whose centres lie along the axes of a metric
    width = std::min(work.rows, kWidestOnManyRows);
    each = std::min(work.inputs, kLinearWidth);
    values -= as_real(each * work.inputs);
  }
  return static_cast<Index>(std::min(as_real(width), values / as_real(each + work.outputs)));
}

double stage_seconds(const Workload& work, const RecipeStep& step) {
  const double leaves = as_real(step.leaves);
  return as_real(work.folds) *
         (as_real(step.rows) *
              (kStageRow + kStageOutput * as_real(work.outputs) + kStageRowLeaf * leaves) +
          kStageLeaf * leaves * (work.outputs > 1 ? 2 : 1));
}

// A leaf has a value for each output, a cut, and now and then an edge.
double stages_in(double bytes, const Workload& work, Index leaves) {
  return bytes / (8 * as_real(work.folds * leaves) * (as_real(work.outputs) + 1.3));
}

// A narrow layer has no use for many rows.
RecipeStep step_of(const Workload& work, Family family, Index width) {
  const auto [least, per_neuron] = family == Family::guide ? std::pair<Index, Index>(4000, 20)
                                                           : std::pair<Index, Index>(8000, 50);
  return {family, width, std::min(work.rows, std::max(least, per_neuron * width))};
}

}  // namespace

// The small whole factors count the rounds and the factorisations of a step.
double nominal_seconds(const Workload& work, const RecipeStep& step) {
  if (step.family == Family::stages) return as_real(step.width) * stage_seconds(work, step);
  constexpr double kDrawingRows = 6000;
  const double width = as_real(step.width);
  const double inputs = as_real(work.inputs);
  const double outputs = as_real(work.outputs);
  const double rows = std::min(
      as_real(work.rows), std::max(as_real(step.rows), as_real(work.held_out + step.rows / 2)));
  const double gram = rows * width * width / kProductRate;
  const double factor = width * width * (width + kFactorCost) / kProductRate;
  const double dense = rows * width * (inputs + kActivationCost) / kLayerRate;
  const double cuts = std::clamp(inputs, 48.0, 512.0) + kActivationCost + 6 * outputs;
  const double boxes = width * (std::min(rows, kDrawingRows) * cuts / kCutRate + kBoxSeconds) *
                       (work.reweighted ? kLossBoxCost : 1);
  const double judging = work.censored ? rows * width * (8 + outputs) / kCensorRate
                                       : as_real(work.held_out) * width * width / kLeverageRate;
  const double readout = judging + gram + 6 * factor + kReadoutSeconds +
                         (work.reweighted ? rows * outputs * kLossSeconds : 0);

  double seconds = readout + dense;
  if (step.family == Family::guide)
    seconds = boxes + 3 * (gram + 5 * factor + dense + kPilotSeconds);
  if (traits_of(step.family).boxes) seconds = readout + boxes + rows * width / kBoxRate;
  if (step.family == Family::laplace)
    seconds +=
        1.2 * gram + 2 * factor + std::pow(std::min(inputs, as_real(kLinearWidth)), 3) / kAxesRate;
  if (step.family == Family::span) seconds += inputs * width * width / kSpanRate;
  return seconds * as_real(work.folds);
}

RecipeStep linear_step(const Workload& work, Index most_rows) {
  return {Family::linear, std::clamp<Index>(work.inputs, 1, kLinearWidth),
          std::min(work.rows, most_rows)};
}

std::optional<RecipeStep> largest_step(const Workload& work, Family family, Allowance most) {
  const auto fits = [&](const RecipeStep& step) {
    return nominal_seconds(work, step) <= most.seconds;
  };
  Index width = std::min(widest(work, family, most.bytes), most.width);
  const bool at_widest = fits(step_of(work, family, width));
  while (width >= kLeastWidth && !fits(step_of(work, family, width))) width = width * 15 / 16;
  if (width < 1 || (!at_widest && width < kLeastWidth)) return std::nullopt;
  RecipeStep step = step_of(work, family, width);
  while (at_widest && family != Family::guide && step.rows < work.rows) {
    const RecipeStep more{family, width, std::min(work.rows, step.rows * 5 / 4)};
    if (!fits(more)) break;
    step = more;
  }
  return step;
}

// A thousand stages do best at a rate of about 0.06. Fewer get less than their proportion, since
// a noisy target needs few in any case.
std::optional<RecipeStep> stages_step(const Workload& work, Index leaves, Allowance most) {
  RecipeStep step{Family::stages, 0, work.rows, leaves};
  while (step.leaves > kLeastLeaves &&
         stages_in(most.bytes, work, step.leaves) < kStagesForAllLeaves)
    step.leaves = step.leaves * 3 / 4;
  const auto in_time = [&] { return most.seconds / stage_seconds(work, step); };
  while (step.rows > 2 * kLeastStageRows && in_time() < kStagesForAllRows) step.rows /= 2;
  step.width = std::lround(std::min(as_real(most.width), stages_in(most.bytes, work, step.leaves)));
  const double count = std::min(as_real(step.width), in_time());
  if (count < 2) return std::nullopt;
  step.rate = std::min(std::round(6 * std::pow(1000 / count, 0.6)), 50.0) / 100;
  return step;
}

Index plan_folds(Workload work, std::optional<double> core_seconds) {
  const Index rows = work.rows;
  const auto folds_for = [&](Index held_out) {
    return std::min(Sample::kParts, ceil_div(held_out * Sample::kParts, rows));
  };
  if (!core_seconds) return folds_for(std::lround(kUsualHeldOut / work.worth));
  work.held_out = rows / Sample::kParts;
  // A fold is worth about six members of a middling width.
  constexpr Index kMiddlingWidth = 800;
  constexpr double kHurried = 0.15;
  const double one = 6 * nominal_seconds(work, {Family::box, std::min(rows, kMiddlingWidth), rows});
  const double affordable = std::min(*core_seconds / one, as_real(Sample::kParts));
  return std::clamp(static_cast<Index>(affordable),
                    folds_for(affordable < kHurried ? kHurriedHeldOut : kLeastBudgetHeldOut),
                    folds_for(kMostHeldOut));
}

}  // namespace randlearn
