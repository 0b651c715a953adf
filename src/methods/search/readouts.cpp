#include "methods/search/readouts.h"

#include <cmath>
#include <deque>

#include "core/fail.h"
#include "linalg/blas.h"
#include "linalg/factor.h"
#include "readout/summary.h"

namespace randlearn {
namespace {

constexpr double kPenaltyStep = 5;
constexpr int kCensoredSteps = 6;
constexpr int kCensoredStepsAgain = 3;

// Laplace neurons are nearly alike. The inverse factor of their values at their own centres makes
// them unlike enough for float32, and turns a ridge penalty into that of the kernel.
Array<float> whitening(Context& context, const MapParts& parts) {
  const Index count = parts.centres.rows();
  if (count == 0) return {};
  MapParts plain{.columns = std::vector<std::int32_t>(parts.variables()), .centres = parts.centres};
  std::iota(plain.columns.begin(), plain.columns.end(), 0);
  const Array<float> kernel =
      FeatureMap(std::move(plain))(converted<float>(view_of(parts.centres)));
  for (const double jitter : {1e-3, 1e-2, 1e-1, 1.0, 1e2}) {
    const Array<double> factor = converted<double>(kernel);
    for (Index j = 0; j < count; ++j) factor(j, j) += jitter;
    if (linalg::cholesky(context, factor))
      return linalg::inverse_of_lower<float>(context, converted<float>(factor));
  }
  fail<SolverError>("the centres cannot be told apart");
}

// One fold's least-squares problem. Solutions are outputs × (features, and then the intercept).
class FoldProblem {
 public:
  FoldProblem(Backend<float>& backend, const Sample& sample, const FeatureMap& map, Index fold,
              const ReadoutRules& rules)
      : backend_(backend),
        sample_(sample),
        map_(map),
        width_(map.width()),
        whitening_(whitening(backend.context(), map.parts())),
        shift_(width_),
        held_(sample.folds()[fold]) {
    const std::vector<Stretch> stretches = sample.learning(fold, rules.rows);
    const Array<float> some(std::min<Index>(stretches[0].count, 96), width_);
    write_features(stretches[0].first, some);
    for (Index i = 0; i < some.rows; ++i) {
      for (Index j = 0; j < width_; ++j) shift_[j] += some(i, j) / static_cast<float>(some.rows);
    }
    held_design_ = design_of(held_);
    held_design_->keep_blocks();
    for (const Stretch& stretch : stretches) {
      parts_.emplace_back(stretch.first, design_of(stretch));
      if (!rules.rough && sample.censoring().any()) parts_.back().second->keep_blocks();
      add_sums(*parts_.back().second);
    }
  }

  // A usual penalty is a small share of this.
  [[nodiscard]] double mean_square() const {
    double sum = 0;
    for (Index j = 0; j < width_; ++j) sum += sums_(j, j);
    return sum / static_cast<double>(std::max<Index>(width_, 1));
  }

  // Below it, the rounding of the sums would show.
  [[nodiscard]] double least_penalty() const {
    return 1e-7 * symmetric_norm(sums_.corner(width_, width_)) + 1e-6;
  }

  // Empty if the penalty is too small.
  [[nodiscard]] Array<double> factor(double penalty) const {
    Array<double> lower(width_ + 1, width_ + 1);
    for (Index j = 0; j <= width_; ++j) {
      std::copy_n(sums_.row(j), j + 1, lower.row(j));
      lower(j, j) += j < width_ ? penalty : 1e-30;
    }
    return linalg::cholesky(backend_.context(), lower) ? std::move(lower) : Array<double>();
  }

  [[nodiscard]] Array<double> solve(In<double> factor) const {
    Array<double> solution = products();
    linalg::cholesky_solve(factor, solution);
    return solution;
  }

  // Each step moves the target of a forgiven row to its prediction, and solves again with the same
  // factor. That can only lower the censored loss; momentum makes it fall sooner.
  void censor(In<double> factor, Array<double>& solution, int steps) const {
    Array<double> last = converted<double>(solution);
    for (int step = 0; step < steps; ++step) {
      const Array<float> ahead(solution.rows, solution.cols);
      for (Index k = 0; k < ahead.rows * ahead.cols; ++k) {
        ahead.data[k] = static_cast<float>(solution.data[k] +
                                           (solution.data[k] - last.data[k]) * step / (step + 2));
      }
      last = std::exchange(solution, products());
      for (const auto& part : parts_) {
        part.second->for_each("censoring", [&](Index first, In<float> block) {
          add_forgiven(block, part.first + first, ahead, solution);
        });
      }
      linalg::cholesky_solve(factor, solution);
    }
  }

  // Writes the held-out rows' predictions.
  void predict(In<double> solution, View<float> all) const {
    const Array<float> weights = converted<float>(solution);
    held_design_->for_each("validating", [&](Index first, In<float> block) {
      const View<float> out = all.row_range(held_.first + first, block.rows);
      backend_.multiply(block.col_range(0, width_ + 1), weights, out, Rounding::full);
      for (Index i = 0; i < block.rows; ++i) {
        for (Index k = 0; k < out.cols; ++k) out(i, k) /= std::max(block(i, width_), 1e-30F);
      }
    });
  }

  [[nodiscard]] double loss(In<float> all) const {
    double sum = 0;
    for (Index row = held_.first; row < held_.first + held_.count; ++row) {
      for (Index k = 0; k < all.cols; ++k) {
        const float held = std::clamp(all(row, k), sample_.range().low[k], sample_.range().high[k]);
        sum += sample_.weight(row) * std::pow(held - sample_.y()(row, k), 2);
      }
    }
    return sum;
  }

  // Once those rows are in the fit, their predictions if each alone is left out.
  void leave_out(In<double> factor, In<double> solution, View<float> all) const {
    predict(solution, all);
    held_design_->for_each("validating", [&](Index first, In<float> block) {
      const Array<double> rows = converted<double>(block.col_range(0, width_ + 1));
      linalg::solve_lower(backend_.context(), factor, rows);
      for (Index i = 0; i < rows.rows; ++i) {
        const double leverage = std::min(dot(rows.row(i), rows.row(i), rows.cols), 1 - 1e-6);
        const Index row = held_.first + first + i;
        for (Index k = 0; k < all.cols; ++k)
          all(row, k) -=
              static_cast<float>(leverage / (1 - leverage)) * (sample_.y()(row, k) - all(row, k));
      }
    });
  }

  void take_in_held_out() {
    parts_.emplace_back(held_.first, held_design_);
    add_sums(*held_design_);
  }

  // For the map's own features.
  [[nodiscard]] Matrix coefficients(In<double> solution) const {
    Matrix result = matrix_of(solution);
    for (Index k = 0; k < result.rows(); ++k) {
      for (Index j = 0; j < width_; ++j) result(k, width_) -= solution(k, j) * shift_[j];
      if (whitening_.empty()) continue;
      std::fill_n(&result(k, 0), width_, 0.0);
      for (Index i = 0; i < width_; ++i) {
        for (Index j = 0; j <= i; ++j) result(k, j) += solution(k, i) * whitening_(i, j);
      }
    }
    return result;
  }

 private:
  void write_features(Index first, View<float> out) const {
    std::vector<float> scratch(map_.scratch_size());
    map_.apply(sample_.x().row_range(first, out.rows), out, scratch);
    if (!whitening_.empty()) linalg::multiply_triangular<float>(out, whitening_);
  }

  void fill(Index first, View<float> block) const {
    write_features(first, block.col_range(0, width_));
    for (Index i = 0; i < block.rows; ++i) {
      const float root = std::sqrt(sample_.weight(first + i));
      float* row = block.row(i);
      for (Index j = 0; j < width_; ++j) row[j] = (row[j] - shift_[j]) * root;
      row[width_] = root;
      for (Index k = 0; k < sample_.outputs(); ++k)
        row[width_ + 1 + k] = root * sample_.y()(first + i, k);
    }
  }

  [[nodiscard]] DesignPtr<float> design_of(Stretch stretch) const {
    const Design<float>::Shape shape{stretch.count, width_, sample_.outputs(),
                                     even_blocks(stretch.count, 2048)};
    return std::make_shared<Design<float>>(
        backend_, shape, [this, stretch](Index first, View<float> block) {
          backend_.context().pool().run_ranges(block.rows, whitening_.empty() ? 192 : 528,
                                               [&](Index row, Index count, int /*worker*/) {
                                                 fill(stretch.first + first + row,
                                                      block.row_range(row, count));
                                               });
        });
  }

  void add_sums(Design<float>& design) {
    const Summary summary(design);
    const View<double> more = summary.sums();
    if (sums_.empty()) sums_ = Array<double>::zeros(more.rows, more.cols);
    for (Index i = 0; i < more.rows; ++i) {
      for (Index j = 0; j <= i; ++j) sums_(i, j) += more(i, j);
    }
  }

  [[nodiscard]] Array<double> products() const {
    return converted<double>(
        sums_.row_range(width_ + 1, sample_.outputs()).col_range(0, width_ + 1));
  }

  // A few rows at a time, which stay in the cache for both products.
  void add_forgiven(In<float> block, Index first, In<float> solution, View<double> products) const {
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
          const float error = rows(i, width_ + 1 + k) - some(i, k);
          some(i, k) = sample_.censoring().forgives(k, sample_.y()(first + start + i, k), error)
                           ? -error
                           : 0;
        }
      }
      linalg::multiply_tn<float>(some, features, sum);
      for (Index k = 0; k < sum.rows * sum.cols; ++k) products.data[k] += sum.data[k];
    }
  }

  Backend<float>& backend_;
  const Sample& sample_;
  const FeatureMap& map_;
  Index width_;
  Array<float> whitening_;
  std::vector<float> shift_;
  Stretch held_;
  DesignPtr<float> held_design_;
  std::vector<std::pair<Index, DesignPtr<float>>> parts_;  // with the first row of each
  Array<double> sums_;
};

struct Trial {
  double penalty = 0;
  double loss = HUGE_VAL;
  std::vector<Array<double>> factors = {};
};

// Walks downhill from a usual penalty.
Trial best_trial(const std::deque<FoldProblem>& problems, View<float> predictions, double start,
                 int most_steps) {
  const auto attempt = [&](double penalty) {
    Trial trial{penalty, 0};
    for (const FoldProblem& problem : problems) {
      trial.factors.push_back(problem.factor(penalty));
      if (trial.factors.back().empty()) return Trial{penalty};
      problem.predict(problem.solve(trial.factors.back()), predictions);
      trial.loss += problem.loss(predictions);
    }
    return trial;
  };
  const double least = problems[0].least_penalty();
  Trial best = attempt(std::max(start, least));
  for (const double factor : {1 / kPenaltyStep, kPenaltyStep}) {
    int steps = 0;
    for (; steps < most_steps && best.penalty * factor >= least; ++steps) {
      Trial next = attempt(best.penalty * factor);
      const bool failing = factor > 1 && best.factors.empty();
      if (!(next.loss < best.loss) && !failing) break;
      const bool level = next.loss > 0.998 * best.loss && steps > 1;
      best = std::move(next);
      if (level && !failing) break;
    }
    if (steps > 0) break;
  }
  if (best.factors.empty()) fail<SolverError>("no penalty gives a readout");
  return best;
}

// Leave-one-out is nearer the final model than a fit without the whole fold, but it is exact only
// for independent rows and a plain squared error.
void refit(const FoldProblem& problem, In<double> factor, Array<double>& solution,
           const Sample& sample, View<float> held_out) {
  if (sample.censoring().any()) return problem.censor(factor, solution, kCensoredStepsAgain);
  solution = problem.solve(factor);
  if (sample.independent()) problem.leave_out(factor, solution, held_out);
}

}  // namespace

FoldReadouts fit_readouts(Context& context, const Sample& sample, std::span<const FeatureMap> maps,
                          Index first_fold, const ReadoutRules& rules) {
  const auto backend = make_backend<float>(context);
  std::deque<FoldProblem> problems;
  for (const FeatureMap& map : maps)
    problems.emplace_back(*backend, sample, map, first_fold + std::ssize(problems), rules);
  FoldReadouts result{.held_out = Array<float>::zeros(sample.held_out(), sample.outputs())};
  const double usual = maps[0].parts().boxes.empty() ? 1e-3 : 3e-2;
  Trial best = best_trial(problems, result.held_out, usual * problems[0].mean_square(),
                          sample.too_few() ? 0 : 12);
  result.penalty = best.penalty;
  const bool censored = !rules.rough && sample.censoring().any();
  for (std::size_t fold = 0; fold < problems.size(); ++fold) {
    FoldProblem& problem = problems[fold];
    Array<double> factor = std::move(best.factors[fold]);
    Array<double> solution = problem.solve(factor);
    if (censored) problem.censor(factor, solution, kCensoredSteps);
    problem.predict(solution, result.held_out);
    if (!rules.rough) {
      problem.take_in_held_out();
      factor = problem.factor(std::max(best.penalty, problem.least_penalty()));
      if (!factor.empty()) refit(problem, factor, solution, sample, result.held_out);
    }
    result.coefficients.push_back(problem.coefficients(solution));
  }
  return result;
}

}  // namespace randlearn
