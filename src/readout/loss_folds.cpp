#include "readout/loss_folds.h"

#include <cmath>
#include <deque>

#include "readout/summary.h"

namespace randlearn {
namespace {

constexpr double kFirstPenalty = 25;  // times the usual one
constexpr double kPenaltyRatio = 5;
constexpr int kMostTrials = 12;
constexpr double kLevelGain = 5e-4;  // of the deviance, below which a walk has levelled off

// Shares of the objective. A penalty of the user's own is solved for as far as float32 allows.
constexpr double kTrialTolerance = 3e-5;
constexpr double kFinalTolerance = 1e-5;
constexpr double kExactTolerance = 1e-12;
constexpr int kTrialSteps = 30;
constexpr int kExactSteps = 500;

// A pass costs as much as this many features of a Gram matrix of as many rows.
constexpr Index kPassFeatures = 40;
// The share of the curvature that must have moved to other rows for a new preconditioner.
constexpr double kStaleShare = 0.15;

double total_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 1e-300);
}

class LossSolver {
 public:
  LossSolver(Context& context, const LossFold& fold, const LossFoldRules& rules)
      : facts_(fold.problem->facts()),
        rules_(rules),
        learning_(context, *fold.problem, fold.learning, rules.responses.subset(fold.learning),
                  rules.single),
        descent_(context, fold.directions),
        start_(rules.responses.outputs(), facts_.features() + 1) {
    if (!fold.held.empty())
      held_.emplace(context, *fold.problem, fold.held, rules.responses.subset(fold.held),
                    rules.single);
    const std::vector<double> constant = rules.loss->constant(learning_.responses());
    for (Index k = 0; k < start_.rows(); ++k) start_(k, facts_.features()) = constant[k];
  }

  [[nodiscard]] const Matrix& start() const { return start_; }
  [[nodiscard]] const Matrix& solution() const { return descent_.solution(); }
  LossRows& judges() { return held_ ? *held_ : learning_; }

  void aim(LossPtr loss, Matrix solution) {
    loss_ = std::move(loss);
    restart([this](const Matrix& at) { return learning_.slope(*loss_, at); }, std::move(solution));
    refresh();
  }

  [[nodiscard]] double usual_penalty() const {
    double sum = 1e-300;
    for (Index j = 0; j < facts_.features(); ++j) sum += descent_.curvature()(j, j);
    return rules_.usual_penalty * sum / static_cast<double>(std::max<Index>(facts_.features(), 1));
  }

  [[nodiscard]] double least_penalty() const {
    return rounding() * symmetric_norm(descent_.curvature());
  }

  void descend(double penalty) {
    refresh();
    descent_.run(penalty, kTrialTolerance, kTrialSteps);
    judges().slope(*loss_, solution());
  }

  // Learns from the held rows too, or from all that there are. Those give the held rows new sums.
  Readout finish(double penalty, View<double> held_out) {
    const AllRows* all = rules_.all;
    if (all != nullptr) precondition(learning_.responses().rows(), all->weight);
    if (all != nullptr && all->separable && held_) {
      restart([&](const Matrix& at) { return with_held(all->slope(*loss_, at), at, -1); },
              solution());
      descent_.run(penalty, kFinalTolerance, kTrialSteps);
      held_->slope(*loss_, solution());
      convert(view_of(held_->sums()), held_out);
    }
    restart(
        [&](const Matrix& at) {
          return all != nullptr ? all->slope(*loss_, at)
                                : with_held(learning_.slope(*loss_, at), at, 1);
        },
        solution());
    const bool exact = rules_.penalty.has_value();
    bool ended = descent_.run(penalty, exact ? kExactTolerance : kFinalTolerance, 2 * kTrialSteps);
    if (exact && !ended) {
      if (all == nullptr) precondition(learning_.responses().rows());
      ended = descent_.run(penalty, kExactTolerance, kExactSteps);
    }
    Readout readout = readout_of(penalty);
    if (exact && !ended)
      readout.warnings.emplace_back("the readout has not quite converged; raise `alpha`");
    return readout;
  }

 private:
  [[nodiscard]] double rounding() const { return rules_.single ? 1e-7 : 1e-14; }

  void restart(Descent::Objective objective, Matrix solution) {
    const Responses& rows = learning_.responses();
    descent_.aim(std::move(objective), std::move(solution),
                 total_of(rows.weights) * usual_loss(*loss_, rows.outputs(), rows.rows()));
  }

  Slope with_held(Slope slope, const Matrix& at, double factor) {
    if (held_) slope.add(held_->slope(*loss_, at), factor);
    return slope;
  }

  // From about so many rows, for rows of this weight in all.
  void precondition(Index rows, std::optional<double> weight = {}) {
    Array<double> lower = learning_.curvature(rows);
    if (weight) {
      const double factor = *weight / total_of(learning_.responses().weights);
      std::for_each_n(lower.data, lower.rows * lower.cols, [&](double& sum) { sum *= factor; });
    }
    descent_.precondition(std::move(lower), rounding());
    curvatures_ = learning_.curvatures();
    passes_then_ = descent_.passes();
  }

  // A new preconditioner must be called for, and cost no more than twice the passes since the last.
  void refresh() {
    const Index rows = learning_.responses().rows();
    const Index width = facts_.features() + 1;
    const Index sampled = std::min(rows, std::max({4 * width, rows / 3, rows * 200 / width}));
    if (curvatures_.empty()) return precondition(sampled);
    if (2 * (descent_.passes() - passes_then_) * rows * kPassFeatures < sampled * width) return;
    const std::vector<double>& now = learning_.curvatures();
    double moved = 0;
    for (Index i = 0; i < rows; ++i) moved += std::abs(now[i] - curvatures_[i]) / 2;
    if (moved > kStaleShare * total_of(now)) precondition(sampled);
  }

  // Only a fit to rows that are not at hand keeps their total here; see `calibrate`.
  [[nodiscard]] Readout readout_of(double penalty) const {
    const Index width = facts_.features();
    const Slope& slope = descent_.slope();
    const double shift =
        rules_.all != nullptr && slope.actual > 0 ? std::log(slope.actual / slope.predicted) : 0;
    Readout readout{.coefficients = matrix_of(view_of(solution()).col_range(0, width)),
                    .penalty = penalty,
                    .precision = rules_.single ? Precision::float32 : Precision::float64,
                    .solver = "l-bfgs"};
    for (Index k = 0; k < solution().rows(); ++k)
      readout.intercepts.push_back(solution()(k, width) + shift -
                                   dot(solution().row(k).data(), facts_.shift.data(), width));
    return readout;
  }

  const Problem::Facts& facts_;
  const LossFoldRules& rules_;
  LossRows learning_;
  std::optional<LossRows> held_;
  Descent descent_;
  Matrix start_;
  LossPtr loss_;
  std::vector<double> curvatures_;  // behind the preconditioner
  Index passes_then_ = 0;
};

struct LossTrial {
  double penalty = 0;
  std::vector<Matrix> solutions = {};
  Matrix sums = {};  // of the judging rows
};

class PenaltyWalk {
 public:
  PenaltyWalk(Context& context, std::span<const LossFold> folds, const LossFoldRules& rules)
      : rules_(rules), rows_(std::ssize(folds[0].learning)), loss_(rules.loss) {
    Positions judging;
    for (const LossFold& fold : folds) {
      solvers_.emplace_back(context, fold, rules);
      const Positions& some = fold.held.empty() ? fold.learning : fold.held;
      judging.insert(judging.end(), some.begin(), some.end());
    }
    judges_ = rules.responses.subset(judging);
    best_.sums = Matrix(judges_.rows(), judges_.outputs());
    for (const LossSolver& solver : solvers_) best_.solutions.push_back(solver.start());
    settle_width();
    return_to_best();
  }

  LossReadouts run() {
    const double usual = solvers_[0].usual_penalty();
    const double first = rules_.tunes ? kFirstPenalty * usual : usual;
    best_ = attempt(rules_.penalty.value_or(first));
    for (int round = 0; round < 3 && settle_width(); ++round) {
      return_to_best();
      best_ = attempt(best_.penalty);
    }
    if (!rules_.penalty && rules_.tunes && walk(1 / kPenaltyRatio) == 0) {
      return_to_best();
      walk(kPenaltyRatio);
    }
    return_to_best();
    LossReadouts result{{}, std::move(best_.sums), loss_};
    Index start = 0;
    for (LossSolver& solver : solvers_) {
      const Index count = solver.judges().responses().rows();
      result.readouts.push_back(
          solver.finish(best_.penalty, view_of(result.held_out).row_range(start, count)));
      if (rules_.one_readout) break;
      start += count;
    }
    return result;
  }

 private:
  LossTrial attempt(double penalty) {
    LossTrial trial{penalty, {}, Matrix(judges_.rows(), judges_.outputs())};
    double* out = trial.sums.data();
    for (LossSolver& solver : solvers_) {
      solver.descend(penalty);
      trial.solutions.push_back(solver.solution());
      const Matrix& sums = solver.judges().sums();
      out = std::copy_n(sums.data(), sums.rows() * sums.cols(), out);
    }
    return trial;
  }

  void return_to_best() {
    for (std::size_t fold = 0; fold < solvers_.size(); ++fold)
      solvers_[fold].aim(loss_, best_.solutions[fold]);
  }

  // Returns whether the best errors so far call for a clearly different one.
  bool settle_width() {
    const double width = width_of(*loss_, judges_, view_of(best_.sums), rows_);
    if (width >= 0.8 * loss_->info.width && 0.8 * width <= loss_->info.width) return false;
    loss_ = loss_->with_width(width);
    return true;
  }

  // Returns the steps that gained.
  int walk(double ratio) {
    int steps = 0;
    while (steps < kMostTrials && best_.penalty * ratio >= solvers_[0].least_penalty()) {
      LossTrial next = attempt(best_.penalty * ratio);
      const double before = mean_deviance(*loss_, judges_, view_of(best_.sums));
      const double after = mean_deviance(*loss_, judges_, view_of(next.sums));
      if (!(after < before)) break;
      best_ = std::move(next);
      const double usual = std::min(before, usual_loss(*loss_, judges_.outputs(), rows_));
      if (++steps > 2 && before - after < kLevelGain * usual) break;
      if (settle_width()) return_to_best();
    }
    return steps;
  }

  const LossFoldRules& rules_;
  Index rows_;
  LossPtr loss_;
  std::deque<LossSolver> solvers_;
  Responses judges_;
  LossTrial best_;
};

}  // namespace

LossReadouts fit_loss_folds(Context& context, std::span<const LossFold> folds,
                            const LossFoldRules& rules) {
  return PenaltyWalk(context, folds, rules).run();
}

}  // namespace randlearn
