#include "methods/search/planner.h"

#include <algorithm>
#include <utility>

namespace randlearn {
namespace {

// The leaves of one step of stages after another. The first two lie far apart, so that one of them
// suits any table and their errors differ.
constexpr std::array<Index, 5> kLeaves = {64, 10, 24, 5, 128};

double share_of(const Progress& done, Family family) {
  double share = 0;
  for (const StepOutcome& one : done.steps) share += one.step.family == family ? one.weight : 0;
  return share;
}

Index count_of(const Progress& done, Family family) {
  return std::ranges::count(done.steps, family,
                            [](const StepOutcome& one) { return one.step.family; });
}

class RecipePlanner final : public Planner {
 public:
  explicit RecipePlanner(std::vector<RecipeStep> steps) : steps_(std::move(steps)) {}

  // The guide must be ready before those that follow it.
  Wave next(const Progress& done) override {
    if (done.steps.empty()) return {{steps_[0]}};
    const auto first = steps_.begin() + std::ssize(done.steps);
    const auto is_guided = [](const RecipeStep& step) { return traits_of(step.family).guided; };
    const bool guided = count_of(done, Family::guide) > 0;
    return {{first, guided ? steps_.end() : std::find_if(first, steps_.end(), is_guided)}};
  }

  [[nodiscard]] double share_done(Index steps_done, double /*seconds*/) const override {
    return static_cast<double>(steps_done) / static_cast<double>(steps_.size());
  }

 private:
  std::vector<RecipeStep> steps_;
};

// Stages suit most tables, and always run. Smooth neurons cost more, so on all but small tables
// narrow pilots of them must first lower the error.
class StandardPlanner final : public Planner {
 public:
  StandardPlanner(const Workload& work, double bytes) : work_(work), bytes_(bytes) {}

  Wave next(const Progress& done) override {
    if (done.steps.empty()) return {{linear_step(work_, kLinearRows)}};
    const double gain = 1 - done.error / std::exchange(error_, done.error);
    std::vector<Family> smooth = {Family::oblique, Family::laplace, Family::tanh};
    if (work_.inputs > kLinearWidth) smooth.push_back(Family::span);
    if (work_.rows <= kRowsForBoxes) smooth.push_back(Family::box);
    if (work_.inputs == 0) return {};
    if (++waves_ == 1) {
      linear_error_ = done.error;
      return stages();
    }
    if (work_.rows <= kRowsWithoutPilots) return waves_ == 2 ? full_steps(smooth, done) : Wave();
    if (waves_ == 2) return pilots(smooth);
    // Under much noise all members are alike, and a weight alone says nothing.
    const bool clear = done.error < kClearSignal * linear_error_;
    if (waves_ > 3 || !(gain > kSomeGain || clear)) return {};
    std::erase_if(smooth, [&](Family family) {
      return share_of(done, family) < kSomeWeight && (gain < kLargeGain || family == Family::span);
    });
    return full_steps(smooth, done);
  }

  [[nodiscard]] double share_done(Index steps_done, double /*seconds*/) const override {
    return static_cast<double>(steps_done) / kMostSteps;
  }

 private:
  static constexpr Index kLinearRows = 50'000;
  static constexpr Index kStages = 1000;
  static constexpr Index kRowsWithoutPilots = 8000;
  static constexpr Index kRowsForBoxes = 2000;  // on so few, soft steps still beat sharp ones
  static constexpr Index kPilotWidth = 200;
  static constexpr Index kPilotRows = 8000;
  static constexpr double kLeastSeconds = 0.4;
  static constexpr double kMostSteps = 12;

  // Shares of the error. After the first, the pilots with a weight are followed up, and after the
  // second all of them.
  static constexpr double kSomeGain = 0.002;
  static constexpr double kLargeGain = 0.01;
  static constexpr double kSomeWeight = 0.05;
  static constexpr double kClearSignal = 0.25;  // of the linear step's error

  [[nodiscard]] Wave stages() const {
    Wave wave;
    for (const Index leaves : {kLeaves[0], kLeaves[1]})
      wave.add(stages_step(work_, leaves, {kStages, HUGE_VAL, bytes_ / 3}));
    wave.add(largest_step(work_, Family::guide, {kPilotWidth, HUGE_VAL, 0}));
    return wave;
  }

  [[nodiscard]] Wave pilots(const std::vector<Family>& families) const {
    Wave wave;
    for (const Family family : families)
      wave.add(largest_step(work_, family, {kPilotWidth, HUGE_VAL, bytes_ / 12}));
    for (RecipeStep& step : wave.steps)
      step.rows = std::min(step.rows, std::max(kPilotRows, 2 * work_.held_out));
    return wave;
  }

  // Each may take as long as deep stages can. The folds' members are averaged, so with more folds
  // they are narrower.
  [[nodiscard]] Wave full_steps(const std::vector<Family>& families, const Progress& done) const {
    const double stages = nominal_seconds(work_, {Family::stages, kStages, work_.rows, kLeaves[0]});
    double bytes = bytes_;
    for (const StepOutcome& one : done.steps) bytes -= one.bytes;
    Wave wave;
    for (const Family family : families) {
      wave.add(largest_step(work_, family,
                            {300 + 700 / work_.folds, std::max(kLeastSeconds, stages),
                             bytes / static_cast<double>(families.size())}));
    }
    return wave;
  }

  Workload work_;
  double bytes_;
  double error_ = 1;  // before the last wave
  double linear_error_ = 0;
  int waves_ = 0;
};

class BudgetPlanner final : public Planner {
 public:
  BudgetPlanner(const Workload& work, double bytes, double budget, int threads)
      : work_(work), bytes_(bytes), budget_(budget), threads_(threads) {}

  Wave next(const Progress& done) override {
    if (done.steps.empty()) return {{linear_step(work_, kLinearRows)}};
    for (; timed_ < done.steps.size(); ++timed_) learn_speed(done.steps[timed_]);
    if (work_.inputs == 0 || waves_ == kMostWaves ||
        (waves_ > 0 && done.seconds_left < kTooLittleLeft * budget_))
      return {};
    const std::vector<Family> families = choose(done);
    Wave wave{.seconds = seconds_for_wave(done.seconds_left) *
                         std::min(1.0, threads_ / static_cast<double>(families.size()))};
    ++waves_;
    Index stages = count_of(done, Family::stages);
    for (const Family family : families) {
      const Allowance most{kWidest, wave.seconds / slowness(family), bytes_ / kStepsInSize};
      wave.add(family == Family::stages
                   ? stages_step(work_, kLeaves.at(stages++ % kLeaves.size()), most)
                   : largest_step(work_, family, most));
    }
    return wave;
  }

  [[nodiscard]] double share_done(Index /*steps_done*/, double seconds) const override {
    return std::min(1.0, seconds / budget_);
  }

 private:
  static constexpr Index kLinearRows = 12'000;
  static constexpr Index kWidest = 3000;
  static constexpr double kStepsInSize = 2.5;  // so many of the largest fit in `max_size_mb`
  static constexpr Index kFirstStages = 300;   // come before all else
  static constexpr int kMostWaves = 24;

  // Shares of the time that is left, or of the budget.
  static constexpr double kFirstWave = 0.3;
  static constexpr double kGuideWave = 0.2;
  static constexpr double kUsualWave = 0.4;
  static constexpr double kLastWave = 0.95;
  static constexpr double kRoomForAnother = 1.4;  // times a usual wave
  static constexpr double kTooLittleLeft = 0.12;

  // What a family promises is its weight in the model over its number of steps.
  static constexpr double kUntriedPromise = 0.5;
  static constexpr double kBenefitOfDoubt = 0.05;

  static constexpr double kRemembered = 0.7;  // of the earlier timings, with each new one

  void learn_speed(const StepOutcome& one) {
    const double nominal = nominal_seconds(work_, one.step);
    if (one.step.family == Family::linear) return;  // which is too short to tell
    expected_ = kRemembered * expected_ + nominal;
    measured_ = kRemembered * measured_ + one.seconds;
    slowness_[one.step.family] = one.seconds / nominal;
  }

  [[nodiscard]] double slowness(Family family) const {
    const double all = measured_ > 0 ? measured_ / expected_ : 1;
    return slowness_[family] > 0 ? std::sqrt(slowness_[family] * all) : all;
  }

  [[nodiscard]] double seconds_for_wave(double left) const {
    double seconds = waves_ == 1 ? kGuideWave * left : kUsualWave * budget_;
    if (waves_ == 0) {
      const RecipeStep first{Family::stages, kFirstStages, work_.rows, kLeaves[0]};
      seconds = std::max(kFirstWave * left, nominal_seconds(work_, first));
    }
    return left < kRoomForAnother * seconds ? kLastWave * left : seconds;
  }

  // Each family has a turn, and then those that have earned most for their number.
  [[nodiscard]] std::vector<Family> choose(const Progress& done) const {
    const std::size_t lanes = threads_ >= 4 ? 4 : 2;
    std::vector<Family> families(lanes, Family::stages);
    if (waves_ == 1) families[0] = Family::guide;
    if (count_of(done, Family::guide) == 0) return families;
    families = {Family::laplace, Family::tanh, Family::oblique, Family::stages};
    if (work_.inputs > kLinearWidth && count_of(done, Family::span) == 0)
      families.insert(families.begin() + 2, Family::span);
    std::ranges::stable_sort(families, std::greater(), [&](Family family) {
      const auto count = static_cast<double>(count_of(done, family));
      return count == 0 ? kUntriedPromise : (share_of(done, family) + kBenefitOfDoubt) / count;
    });
    families.resize(lanes);
    return families;
  }

  Workload work_;
  double bytes_;
  double budget_;
  int threads_;
  int waves_ = 0;
  std::size_t timed_ = 0;
  // Of the steps so far, the recent ones counting most.
  double expected_ = 0;
  double measured_ = 0;
  ByFamily<double> slowness_;  // a family's own latest ratio of the two
};

}  // namespace

std::unique_ptr<Planner> recipe_planner(std::vector<RecipeStep> steps) {
  return std::make_unique<RecipePlanner>(std::move(steps));
}

std::unique_ptr<Planner> standard_planner(const Workload& work, double bytes) {
  return std::make_unique<StandardPlanner>(work, bytes);
}

std::unique_ptr<Planner> budget_planner(const Workload& work, double bytes, double budget,
                                        int threads) {
  return std::make_unique<BudgetPlanner>(work, bytes, budget, threads);
}

}  // namespace randlearn
