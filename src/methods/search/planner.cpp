#include "methods/search/planner.h"

#include <algorithm>
#include <cmath>

#include "methods/search/sample.h"

namespace randlearn {
namespace {

// Widths. Beyond the widest, another member gains more than a wider one.
constexpr Index kLeastWidth = 16;
constexpr Index kLinearWidth = 128;
constexpr Index kUsualGuide = 200;
constexpr Index kWidestGuide = 300;
constexpr Index kWidestSpan = 1000;
constexpr Index kWidth = 1500;  // the widest on few rows, and the usual on many
constexpr Index kWidestOnManyRows = 3000;
constexpr Index kWidthOnFewestRows = 48;
constexpr double kMembersInSize = 2.5;  // so many of the widest must fit in `max_size_mb`

// Rows.
constexpr Index kManyRows = 30'000;
constexpr Index kFirstStepRows = 20'000;
constexpr Index kMostStandardRows = 200'000;

// Rows to hold out, over all folds.
constexpr Index kUsualHeldOut = 2000;
constexpr Index kHurriedHeldOut = 600;
constexpr Index kLeastBudgetHeldOut = 2600;
constexpr Index kMostHeldOut = 5000;

// Shares of the time that is left, or of the budget.
constexpr int kMostWaves = 24;
constexpr double kFirstWave = 0.2;
constexpr double kUsualWave = 0.4;
constexpr double kLastWave = 0.92;
constexpr double kRoomForAnother = 1.4;  // times a usual wave
constexpr double kTooLittleLeft = 0.12;

// What a family promises is its weight in the model over its number of steps.
constexpr double kUntriedPromise = 0.3;
constexpr double kBenefitOfDoubt = 0.05;

constexpr double kRemembered = 0.7;  // of the earlier timings, with each new one

// Units of work a second, as measured on one core of a recent processor. The planner corrects them
// as it goes, so only their ratios matter.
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

double as_real(Index count) { return static_cast<double>(count); }

Index widest(const Workload& work, Family family) {
  if (family == Family::guide) return std::clamp(work.rows / 4, kLeastWidth, kWidestGuide);
  if (family == Family::span) return std::min({work.inputs, work.rows, kWidestSpan});
  const Index width = family == Family::laplace
                          ? std::min(work.rows, kWidestOnManyRows)
                          : std::clamp(work.rows, kWidthOnFewestRows,
                                       work.rows > kManyRows ? kWidestOnManyRows : kWidth);
  const double bytes =
      8 * as_real(work.folds * (work.outputs + (traits_of(family).boxes ? 4 : work.inputs)));
  return static_cast<Index>(std::min(as_real(width), work.most_bytes / (kMembersInSize * bytes)));
}

// The small whole factors count the rounds and the factorisations of a step.
double nominal_seconds(const Workload& work, const RecipeStep& step) {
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

// A narrow layer has no use for many rows.
RecipeStep step_of(const Workload& work, Family family, Index width) {
  const auto [least, per_neuron] = family == Family::guide ? std::pair<Index, Index>(4000, 20)
                                                           : std::pair<Index, Index>(8000, 50);
  return {family, width, std::min(work.rows, std::max(least, per_neuron * width))};
}

}  // namespace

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

Wave standard_steps(const Workload& work) {
  const Index rows = std::min(work.rows, kMostStandardRows);
  Wave steps = {{Family::linear, std::clamp<Index>(work.inputs, 1, kLinearWidth), rows}};
  if (work.inputs == 0) return steps;
  steps.push_back(step_of(work, Family::guide, std::min(widest(work, Family::guide), kUsualGuide)));
  for (const Family family : {Family::span, Family::box, Family::laplace, Family::oblique,
                              Family::tanh, Family::box, Family::oblique}) {
    // The folds' members are averaged, so each can be narrower.
    const Index usual =
        work.worth * as_real(work.rows) > kManyRows ? kWidth : 300 + 700 / work.folds;
    const Index width = std::min(widest(work, family), usual);
    if (width > 0 && (family != Family::span || work.inputs > kLinearWidth))
      steps.push_back({family, width, rows});
  }
  return steps;
}

RecipeStep Planner::first_step() const {
  return {Family::linear, std::clamp<Index>(work_.inputs, 1, kLinearWidth),
          std::min(work_.rows, kFirstStepRows)};
}

double Planner::seconds_for(const RecipeStep& step) const {
  const double own = slowness_[step.family];
  const double all = measured_ > 0 ? measured_ / expected_ : 1;
  return nominal_seconds(work_, step) * (own > 0 ? std::sqrt(own * all) : all);
}

std::optional<RecipeStep> Planner::largest(Family family, double seconds) const {
  Index width = widest(work_, family);
  const bool at_widest = seconds_for(step_of(work_, family, width)) <= seconds;
  while (width >= kLeastWidth && seconds_for(step_of(work_, family, width)) > seconds)
    width = width * 15 / 16;
  if (width < 1 || (!at_widest && width < kLeastWidth)) return std::nullopt;
  RecipeStep step = step_of(work_, family, width);
  while (at_widest && family != Family::guide && step.rows < work_.rows) {
    const RecipeStep more{family, width, std::min(work_.rows, step.rows * 5 / 4)};
    if (seconds_for(more) > seconds) break;
    step = more;
  }
  return step;
}

// Each family has a turn, and then those that have earned most for their number.
std::vector<Family> Planner::choose(const ByFamily<double>& shares) const {
  if (waves_ == 0) return {Family::guide, Family::box};
  std::vector<Family> families = {Family::box};
  if (counts_[Family::guide] > 0)
    families = {Family::oblique, Family::laplace, Family::tanh, Family::box};
  if (work_.inputs > kLinearWidth && counts_[Family::span] == 0)
    families.insert(families.begin() + 1, Family::span);
  const auto promise = [&](Family family) {
    const int count = counts_[family];
    return count == 0 ? kUntriedPromise : (shares[family] + kBenefitOfDoubt) / count;
  };
  std::ranges::stable_sort(families, std::greater(), promise);
  families.resize(std::min<std::size_t>(families.size(), threads_ >= 4 ? 4 : 2));
  return families;
}

Wave Planner::next(double seconds_left, const ByFamily<double>& shares) {
  if (work_.inputs == 0 || waves_ == kMostWaves ||
      (waves_ > 1 && seconds_left < kTooLittleLeft * budget_))
    return {};
  const std::vector<Family> families = choose(shares);
  // Wide members pay only with time to spare for other families after them.
  double seconds =
      waves_ == 0 ? kFirstWave * seconds_left : std::min(kUsualWave * budget_, seconds_left);
  if (waves_ == 1) seconds = kUsualWave * seconds_left;
  if (waves_ > 1 && seconds_left < kRoomForAnother * seconds) seconds = kLastWave * seconds_left;
  seconds *= std::min(1.0, threads_ / as_real(std::ssize(families)));
  ++waves_;
  Wave wave;
  for (const Family family : families) {
    std::optional<RecipeStep> step = largest(family, seconds);
    if (!step && waves_ == 1) step = largest(family, 2 * seconds);
    if (step) wave.push_back(*step);
  }
  return wave;
}

void Planner::record(const RecipeStep& step, double seconds) {
  ++counts_[step.family];
  const double nominal = nominal_seconds(work_, step);
  expected_ = kRemembered * expected_ + nominal;
  measured_ = kRemembered * measured_ + seconds;
  slowness_[step.family] = seconds / nominal;
}

}  // namespace randlearn
