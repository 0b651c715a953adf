#include "readout/folds.h"

#include <deque>
#include <utility>

#include "core/fail.h"
#include "linalg/blas.h"
#include "linalg/factor.h"
#include "readout/byte_sums.h"
#include "readout/cholesky.h"

namespace randlearn {
namespace {

constexpr double kPenaltyStep = 5;
constexpr int kMostPenaltySteps = 12;
constexpr double kLevelLoss = 0.998;  // of the loss before, above which a walk has levelled off
constexpr int kCensoredSteps = 6;
constexpr int kCensoredStepsAgain = 3;

// A design holds a target times the root of its weight, so a tie shows only to within rounding.
Censoring widened(Censoring ends) {
  const auto slack = [](float end) { return std::isfinite(end) ? 1e-6F * std::abs(end) : 0; };
  for (float& end : ends.low) end += slack(end);
  for (float& end : ends.high) end -= slack(end);
  return ends;
}

// Solutions are outputs × (features, and then the intercept).
class FoldSolver {
 public:
  FoldSolver(Backend<float>& backend, const ProblemFold& fold, const FoldRules& rules,
             View<float> held_out)
      : backend_(backend),
        facts_(fold.problem->facts()),
        rules_(rules),
        width_(facts_.features()),
        held_out_(held_out),
        held_(fold.problem->design(backend, fold.held)) {
    // The held rows stay as they are, so they judge the model that will predict.
    const bool bytes = rules.bytes && !facts_.least_values.empty();
    const RoundedProblem rounded(*fold.problem);
    learnt_ = {(bytes ? rounded : *fold.problem).design(backend, fold.learning)};
    held_->keep_blocks();
    if (rules.censoring != nullptr) learnt_[0]->keep_blocks();
    sums_ = bytes ? Summary(rounded, fold.learning, *learnt_[0]) : Summary(*learnt_[0]);
  }

  [[nodiscard]] double usual_penalty() const {
    double sum = 0;
    for (Index j = 0; j < width_; ++j) sum += sums_->sum(j, j);
    return rules_.usual_penalty * sum / static_cast<double>(std::max<Index>(width_, 1));
  }

  // Below it, the rounding of the sums would show.
  [[nodiscard]] double least_penalty() const { return 1e-7 * sums_->norm() + 1e-6; }

  // Empty if the penalty is too small.
  [[nodiscard]] Array<double> factor(double penalty) const {
    Array<double> lower(width_ + 1, width_ + 1);
    for (Index j = 0; j <= width_; ++j) std::copy_n(sums_->sums().row(j), j + 1, lower.row(j));
    lower(width_, width_) += 1e-30;  // for rows whose weights all round to 0
    return factor_ridge(backend_.context(), lower, penalty) ? std::move(lower) : Array<double>();
  }

  [[nodiscard]] Array<double> solve(In<double> factor) const {
    Array<double> solution = products();
    linalg::cholesky_solve(factor, solution);
    return solution;
  }

  // Writes the held rows' predictions, and returns their loss. With the `factor` of a fit that has
  // taken those rows in, each prediction is that without the row.
  double predict(In<double> solution, In<double> factor = {}) {
    const Array<float> weights = converted<float>(solution);
    double loss = 0;
    for_blocks(*held_, "validating", [&](Index first, In<float> block) {
      const View<float> out = held_out_.row_range(first, block.rows);
      linalg::multiply_nt<float>(block.col_range(0, width_ + 1), weights, out);
      const std::vector<float> pulls = pulls_of(block, factor);
      for (Index i = 0; i < block.rows; ++i) {
        const float root = block(i, width_);
        for (Index k = 0; k < out.cols; ++k) {
          const float target = block(i, width_ + 1 + k);
          float& value = out(i, k);
          value = (value - pulls[i] * (target - value)) / std::max(root, 1e-30F);
          loss += std::pow(
              root * std::clamp(value, rules_.range.low[k], rules_.range.high[k]) - target, 2);
        }
      }
    });
    return loss;
  }

  // Leave-one-out is nearer the final model than a fit without the whole fold, but it is exact only
  // for independent rows and a plain squared error.
  Readout finish(double penalty, Array<double> lower) {
    Array<double> solution = solve(lower);
    censor(lower, solution, kCensoredSteps);
    predict(solution);
    if (!rules_.refits) return readout_of(solution, penalty);
    learnt_.push_back(held_);
    const Summary more(*held_);
    for (Index i = 0; i < more.sums().rows; ++i)
      add_multiple(1.0, more.sums().row(i), sums_->sums().row(i), i + 1);
    lower = factor(std::max(penalty, least_penalty()));
    if (lower.empty()) return readout_of(solution, penalty);
    if (rules_.censoring != nullptr) {
      censor(lower, solution, kCensoredStepsAgain);
    } else {
      solution = solve(lower);
      if (rules_.independent) predict(solution, lower);
    }
    return readout_of(solution, penalty);
  }

 private:
  void for_blocks(Design<float>& design, std::string_view stage,
                  const std::function<void(Index, In<float>)>& visit) const {
    Array<float> buffer;
    design.for_each(stage, [&](Index first, In<float> block) {
      visit(first, backend_.on_host(block, buffer));
    });
  }

  // leverage / (1 − leverage), or zeros without a factor.
  [[nodiscard]] std::vector<float> pulls_of(In<float> block, In<double> factor) const {
    std::vector<float> pulls(block.rows);
    if (factor.rows == 0) return pulls;
    const Array<double> rows = converted<double>(block.col_range(0, width_ + 1));
    linalg::solve_lower(backend_.context(), factor, rows);
    for (Index i = 0; i < rows.rows; ++i) {
      const double leverage = std::min(dot(rows.row(i), rows.row(i), rows.cols), 1 - 1e-6);
      pulls[i] = static_cast<float>(leverage / (1 - leverage));
    }
    return pulls;
  }

  [[nodiscard]] Array<double> products() const {
    return converted<double>(
        sums_->sums().row_range(width_ + 1, facts_.outputs()).col_range(0, width_ + 1));
  }

  // Each step moves the target of a forgiven row to its prediction, and solves again with the same
  // factor. That can only lower the censored loss; momentum makes it fall sooner.
  void censor(In<double> factor, Array<double>& solution, int steps) const {
    if (rules_.censoring == nullptr) return;
    const Censoring ends = widened(*rules_.censoring);
    Array<double> last = converted<double>(solution);
    for (int step = 0; step < steps; ++step) {
      const Array<float> ahead(solution.rows, solution.cols);
      for (Index k = 0; k < ahead.rows * ahead.cols; ++k)
        ahead.data[k] = static_cast<float>(solution.data[k] +
                                           (solution.data[k] - last.data[k]) * step / (step + 2));
      last = std::exchange(solution, products());
      for (const DesignPtr<float>& design : learnt_)
        for_blocks(*design, "censoring", [&](Index /*first*/, In<float> block) {
          add_forgiven(block, ends, ahead, solution);
        });
      linalg::cholesky_solve(factor, solution);
    }
  }

  // A few rows at a time, which stay in the cache for both products.
  void add_forgiven(In<float> block, const Censoring& ends, In<float> solution,
                    View<double> products) const {
    constexpr Index kRows = 64;
    const Array<float> excess(kRows, solution.rows);
    const Array<float> sum(solution.rows, solution.cols);
    for (Index start = 0; start < block.rows; start += kRows) {
      const In<float> rows = block.row_range(start, std::min(kRows, block.rows - start));
      const In<float> features = rows.col_range(0, width_ + 1);
      const View<float> some = excess.row_range(0, rows.rows);
      linalg::multiply_nt<float>(features, solution, some);
      for (Index i = 0; i < rows.rows; ++i) {
        for (Index k = 0; k < some.cols; ++k) {
          const float target = rows(i, width_ + 1 + k);
          const float error = target - some(i, k);
          some(i, k) = ends.forgives(k, target / rows(i, width_), error) ? -error : 0;
        }
      }
      linalg::multiply_tn<float>(some, features, sum);
      for (Index k = 0; k < sum.rows * sum.cols; ++k) products.data[k] += sum.data[k];
    }
  }

  [[nodiscard]] Readout readout_of(In<double> solution, double penalty) const {
    Readout readout{.coefficients = matrix_of(solution.col_range(0, width_)), .penalty = penalty};
    for (Index k = 0; k < solution.rows; ++k)
      readout.intercepts.push_back(solution(k, width_) -
                                   dot(solution.row(k), facts_.shift.data(), width_));
    return readout;
  }

  Backend<float>& backend_;
  const Problem::Facts& facts_;
  const FoldRules& rules_;
  Index width_;
  View<float> held_out_;
  DesignPtr<float> held_;
  std::vector<DesignPtr<float>> learnt_;
  std::optional<Summary> sums_;  // of the learnt rows
};

struct PenaltyTrial {
  double penalty = 0;
  double loss = HUGE_VAL;
  std::vector<Array<double>> factors = {};
};

// Walks downhill from a usual penalty.
PenaltyTrial best_trial(std::deque<FoldSolver>& solvers, int most_steps) {
  const auto attempt = [&](double penalty) {
    PenaltyTrial trial{penalty, 0};
    for (FoldSolver& solver : solvers) {
      trial.factors.push_back(solver.factor(penalty));
      if (trial.factors.back().empty()) return PenaltyTrial{penalty};
      trial.loss += solver.predict(solver.solve(trial.factors.back()));
    }
    return trial;
  };
  const double least = solvers[0].least_penalty();
  PenaltyTrial best = attempt(std::max(solvers[0].usual_penalty(), least));
  for (const double factor : {1 / kPenaltyStep, kPenaltyStep}) {
    int steps = 0;
    for (; steps < most_steps && best.penalty * factor >= least; ++steps) {
      PenaltyTrial next = attempt(best.penalty * factor);
      const bool failing = factor > 1 && best.factors.empty();
      if (!(next.loss < best.loss) && !failing) break;
      const bool level = next.loss > kLevelLoss * best.loss && steps > 1;
      best = std::move(next);
      if (level && !failing) break;
    }
    if (steps > 0) break;
  }
  if (best.factors.empty()) fail<SolverError>("no penalty gives a readout");
  return best;
}

}  // namespace

FoldReadouts fit_folds(Context& context, std::span<const ProblemFold> folds,
                       const FoldRules& rules) {
  const auto backend = make_backend<float>(context);
  Index rows = 0;
  for (const ProblemFold& fold : folds) rows += std::ssize(fold.held);
  FoldReadouts result{.held_out = Array<float>(rows, folds[0].problem->facts().outputs())};
  std::deque<FoldSolver> solvers;
  Index first = 0;
  for (const ProblemFold& fold : folds) {
    solvers.emplace_back(*backend, fold, rules,
                         result.held_out.row_range(first, std::ssize(fold.held)));
    first += std::ssize(fold.held);
  }
  PenaltyTrial best = best_trial(solvers, rules.tunes ? kMostPenaltySteps : 0);
  for (std::size_t fold = 0; fold < solvers.size(); ++fold)
    result.readouts.push_back(solvers[fold].finish(best.penalty, std::move(best.factors[fold])));
  return result;
}

}  // namespace randlearn
