#include "methods/search/planner.h"

#include <algorithm>
#include <cmath>

#include "methods/search/sample.h"

namespace randlearn {
namespace {

constexpr Index kLeastWidth = 16;
constexpr Index kLinearWidth = 128;
constexpr int kMostWaves = 24;

double real(Index count) { return static_cast<double>(count); }

// Beyond these, another member gains more than a wider one.
Index widest(const Workload& work, Family family) {
  if (family == Family::guide) return std::clamp<Index>(work.rows / 4, kLeastWidth, 300);
  if (family == Family::span) return std::min({work.inputs, work.rows, Index{1000}});
  Index width = family == Family::laplace
                    ? std::min<Index>(work.rows, 3000)
                    : std::clamp<Index>(work.rows, 48, work.rows > 30'000 ? 3000 : 1500);
  const bool boxes = family == Family::box || family == Family::oblique;
  const double bytes = 8 * real(work.folds * (work.outputs + (boxes ? 4 : work.inputs)));
  return std::min(width, static_cast<Index>(std::min(work.most_bytes / (2.5 * bytes), 1e6)));
}

// Seconds on one core of a recent processor.
double nominal_seconds(const Workload& work, const RecipeStep& step) {
  const double width = real(step.width);
  const double inputs = real(work.inputs);
  const double outputs = real(work.outputs);
  const double rows =
      std::min(real(work.rows), std::max(real(step.rows), real(work.held_out + step.rows / 2)));
  const double gram = rows * width * width / 7e10;
  const double factor = width * width * (width + 300) / 7e10;
  const double dense = rows * width * (inputs + 40) / 3e10;
  const double boxes = width * (std::min(rows, 6000.0) *
                                    (std::clamp(inputs, 48.0, 512.0) + 40 + 6 * outputs) / 3.5e10 +
                                4e-6);
  const double censoring = work.censored ? rows * width * (8 + outputs) / 2.5e9 : 0;
  const double leaving_out = work.censored ? 0 : real(work.held_out) * width * width / 2.5e10;
  const double readout = leaving_out + gram + 6 * factor + censoring + 2e-4;
  double seconds = readout + dense;
  if (step.family == Family::guide) seconds = boxes + 3 * (gram + 5 * factor + dense + 5e-4);
  if (step.family == Family::box || step.family == Family::oblique)
    seconds = readout + boxes + rows * width / 7e8;
  if (step.family == Family::laplace)
    seconds += 1.2 * gram + 2 * factor + std::pow(std::min(inputs, 128.0), 3) / 4e8;
  if (step.family == Family::span) seconds += inputs * width * width / 3e9;
  return seconds * real(work.folds);
}

// A narrow layer has no use for many rows.
RecipeStep step_of(const Workload& work, Family family, Index width) {
  return {family, width,
          std::min(work.rows, family == Family::guide ? std::max<Index>(4000, 20 * width)
                                                      : std::max<Index>(8000, 50 * width))};
}

}  // namespace

Index plan_folds(Index rows, Index inputs, Index outputs, std::optional<double> core_seconds) {
  const auto folds_for = [&](Index held_out) {
    return std::min(Sample::kParts, ceil_div(held_out * Sample::kParts, rows));
  };
  if (!core_seconds) return folds_for(2000);
  const Workload work{rows, inputs, outputs, 1, rows / Sample::kParts};
  const double one = 6 * nominal_seconds(work, {Family::box, std::min<Index>(rows, 800), rows});
  const double affordable = std::min(*core_seconds / one, real(Sample::kParts));
  return std::clamp(static_cast<Index>(affordable), folds_for(affordable < 0.15 ? 600 : 2600),
                    folds_for(5000));
}

Wave standard_steps(const Workload& work) {
  const Index rows = std::min<Index>(work.rows, 200'000);
  Wave steps = {{Family::linear, std::clamp<Index>(work.inputs, 1, kLinearWidth), rows}};
  if (work.inputs == 0) return steps;
  steps.push_back(step_of(work, Family::guide, std::min<Index>(widest(work, Family::guide), 200)));
  for (const Family family : {Family::span, Family::box, Family::laplace, Family::oblique,
                              Family::tanh, Family::box, Family::oblique}) {
    const Index usual = work.rows > 30'000 ? 1500 : 300 + 700 / work.folds;
    const Index width = std::min(widest(work, family), usual);
    if (width > 0 && (family != Family::span || work.inputs > kLinearWidth))
      steps.push_back({family, width, rows});
  }
  return steps;
}

RecipeStep Planner::first_step() const {
  return {Family::linear, std::clamp<Index>(work_.inputs, 1, kLinearWidth),
          std::min<Index>(work_.rows, 20'000)};
}

double Planner::seconds_for(const RecipeStep& step) const {
  const double own = slowness_[static_cast<int>(step.family)];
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
std::vector<Family> Planner::choose(const std::array<double, kFamilyNames.size()>& shares) const {
  if (waves_ == 0) return {Family::guide, Family::box};
  std::vector<Family> families = {Family::box};
  if (counts_[static_cast<int>(Family::guide)] > 0)
    families = {Family::oblique, Family::laplace, Family::tanh, Family::box};
  if (work_.inputs > kLinearWidth && counts_[static_cast<int>(Family::span)] == 0)
    families.insert(families.begin() + 1, Family::span);
  const auto promise = [&](Family family) {
    const int count = counts_[static_cast<int>(family)];
    return count == 0 ? 0.3 : (shares[static_cast<int>(family)] + 0.05) / count;
  };
  std::stable_sort(families.begin(), families.end(),
                   [&](Family a, Family b) { return promise(a) > promise(b); });
  families.resize(std::min<std::size_t>(families.size(), threads_ >= 4 ? 4 : 2));
  return families;
}

Wave Planner::next(double seconds_left, const std::array<double, kFamilyNames.size()>& shares) {
  if (work_.inputs == 0 || waves_ == kMostWaves || (waves_ > 1 && seconds_left < 0.12 * budget_))
    return {};
  const std::vector<Family> families = choose(shares);
  // Wide members pay only with time to spare for other families after them.
  double seconds = waves_ == 0 ? 0.2 * seconds_left : std::min(0.4 * budget_, seconds_left);
  if (waves_ == 1) seconds = 0.4 * seconds_left;
  if (waves_ > 1 && seconds_left < 1.4 * seconds) seconds = 0.92 * seconds_left;
  seconds *= std::min(1.0, threads_ / real(std::ssize(families)));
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
  ++counts_[static_cast<int>(step.family)];
  const double nominal = nominal_seconds(work_, step);
  expected_ = 0.7 * expected_ + nominal;
  measured_ = 0.7 * measured_ + seconds;
  slowness_[static_cast<int>(step.family)] = seconds / nominal;
}

}  // namespace randlearn
