#include "readout/margin_solver.h"

#include <cmath>
#include <utility>

namespace randlearn {
namespace {

constexpr double kTolerance = 1e-5;  // of the duality gap, as a share of the objective
constexpr int kMostRounds = 30;
constexpr int kMostSteps = 200;
constexpr Index kMostLeverages = 2000;

// A row's loss is the largest a · r − epsilon · |a| over its range of multipliers a. Each round
// takes width / 2 · (a − the last round's a)² off that, which makes the loss smooth.
class Solver {
 public:
  Solver(const Problem& problem, Design<double>& design, const MarginProblem& margins)
      : problem_(problem),
        facts_(problem.facts()),
        design_(design),
        backend_(design.backend()),
        system_(backend_, problem),
        penalty_(margins.penalty),
        regression_(margins.epsilon.has_value()),
        epsilon_(margins.epsilon.value_or(0)),
        width_(margins.width),
        coefficients_(facts_.features() + 1),
        rows_(facts_.rows),
        pulls_(facts_.rows),
        pulled_(coefficients_.size()),
        column_(backend_.allocate(1, design.shape().block_rows)) {
    std::vector<double> pick(design.shape().cols());
    pick[facts_.features() + 1 + margins.output] = 1;
    const std::vector<double> targets = outputs_of(pick);
    for (Index i = 0; i < facts_.rows; ++i) {
      // Class targets are centred, so the sign still tells the class.
      rows_[i] = {.residual = targets[i],
                  .weight = facts_.weight(i),
                  .low = margins.epsilon || targets[i] < 0 ? -1.0 : 0.0,
                  .high = margins.epsilon || targets[i] > 0 ? 1.0 : 0.0};
    }
    move_along(margins.start);
  }

  MarginSolution solve() {
    MarginSolution solution;
    for (int round = 0; round < kMostRounds && !solution.converged; ++round) {
      const bool settled = minimise();
      if (round == 0) solution.left_out = left_out();
      solution.converged =
          settled && gap() <= kTolerance * objective() + 1e-12 * static_cast<double>(facts_.rows);
      for (Row& row : rows_) row.anchor = multiplier(row, row.residual).value;
      width_ /= 4;
    }
    solution.coefficients = coefficients_;
    for (Index i = 0; i < facts_.rows; ++i) {
      if (rows_[i].anchor != 0) solution.support.push_back(i);
    }
    return solution;
  }

 private:
  struct Row {
    double residual;
    double weight;
    double low;
    double high;
    double anchor = 0;  // the last round's multiplier
  };

  struct Multiplier {
    double value;
    bool active;  // whether it moves with the residual
  };

  [[nodiscard]] Multiplier multiplier(const Row& row, double residual) const {
    const double pushed = residual + width_ * row.anchor;
    const double free = (pushed - std::clamp(pushed, -epsilon_, epsilon_)) / width_;
    return {std::clamp(free, row.low, row.high), free > row.low && free < row.high && free != 0};
  }

  [[nodiscard]] double loss(const Row& row) const {
    return std::max(0.0, std::max(row.low * row.residual, row.high * row.residual) - epsilon_);
  }

  [[nodiscard]] double objective() const {
    double sum = penalty_ / 2 * dot(coefficients_.data(), coefficients_.data(), facts_.features());
    for (const Row& row : rows_) sum += row.weight * loss(row);
    return sum;
  }

  // At the minimum of a round, this bounds the distance from the best objective.
  [[nodiscard]] double gap() const {
    double sum = 0;
    for (const Row& row : rows_) {
      const double a = multiplier(row, row.residual).value;
      sum += row.weight * (loss(row) - a * row.residual + epsilon_ * std::abs(a));
    }
    return sum;
  }

  // For each row, its product with `vector`.
  std::vector<double> outputs_of(const std::vector<double>& vector) {
    std::vector<double> outputs(facts_.rows);
    const Array<double> uploaded = backend_.upload(view_of(vector));
    design_.for_each("solving", [&](Index first, In<double> block) {
      backend_.multiply(block.col_range(0, uploaded.cols), uploaded,
                        {column_.data, block.rows, 1, 1}, Rounding::full);
      backend_.copy<double>(column_.col_range(0, block.rows),
                            view_of(outputs).col_range(first, block.rows));
    });
    for (Index i = 0; i < std::ssize(facts_.weights); ++i)
      outputs[i] /= std::sqrt(facts_.weights[i]);
    return outputs;
  }

  // The sum of the design's rows, each times its factor.
  std::vector<double> combine(Design<double>& design, const std::vector<double>& factors) {
    const Array<double> sum = backend_.allocate(1, facts_.features() + 1);
    const Array<double> column = backend_.upload(view_of(factors));
    design.for_each("solving", [&](Index first, In<double> block) {
      backend_.accumulate({column.data + first, block.rows, 1, 1}, block.col_range(0, sum.cols),
                          sum, first > 0);
    });
    std::vector<double> result(sum.cols);
    backend_.copy<double>(sum, view_of(result));
    return result;
  }

  // Minus the gradient, and the rows that bend the objective here. Late on, few multipliers change
  // from step to step, and only their rows are needed.
  std::vector<double> descent(Positions& active) {
    Positions changed;
    std::vector<double> changes;
    for (Index i = 0; i < facts_.rows; ++i) {
      const Multiplier a = multiplier(rows_[i], rows_[i].residual);
      if (a.active) active.push_back(i);
      const double pull = std::sqrt(rows_[i].weight) * a.value;
      if (pull == pulls_[i]) continue;
      changed.push_back(i);
      changes.push_back(pull - std::exchange(pulls_[i], pull));
    }
    if (10 * std::ssize(changed) > facts_.rows) {
      pulled_ = combine(design_, pulls_);
    } else if (!changed.empty()) {
      add_multiple(1.0, combine(*problem_.design(backend_, changed), changes).data(),
                   pulled_.data(), std::ssize(pulled_));
    }
    std::vector<double> down = pulled_;
    add_multiple(-penalty_, coefficients_.data(), down.data(), facts_.features());
    return down;
  }

  // To the lowest point on the line. The slope there is piecewise linear and rising, so Newton's
  // method within a bracket finds its zero.
  void move_along(const std::vector<double>& direction) {
    const std::vector<double> changes = outputs_of(direction);
    const double along = penalty_ * dot(direction.data(), coefficients_.data(), facts_.features());
    const double square = penalty_ * dot(direction.data(), direction.data(), facts_.features());
    double low = 0;
    double high = HUGE_VAL;
    double length = 1;
    for (int trial = 0; trial < 60; ++trial) {
      double slope = along + length * square;
      double curvature = square;
      for (Index i = 0; i < facts_.rows; ++i) {
        const Multiplier a = multiplier(rows_[i], rows_[i].residual - length * changes[i]);
        slope -= rows_[i].weight * a.value * changes[i];
        curvature += a.active ? rows_[i].weight * changes[i] * changes[i] / width_ : 0;
      }
      const double newton = length - slope / curvature;
      if (slope == 0 || std::abs(newton - length) <= 1e-6 * length) break;
      (slope > 0 ? high : low) = length;
      length = newton > low && newton < high ? newton : std::min((low + high) / 2, 4 * length);
    }
    for (std::size_t j = 0; j < direction.size(); ++j) coefficients_[j] += length * direction[j];
    for (Index i = 0; i < facts_.rows; ++i) rows_[i].residual -= length * changes[i];
  }

  // One round, solved only as exactly as its own gap deserves. False if the steps run out.
  bool minimise() {
    for (int step = 0; step < kMostSteps; ++step) {
      Positions active;
      const std::vector<double> down = descent(active);
      system_.factorise(active, penalty_ * width_);
      std::vector<double> direction = down;
      system_.solve(view_of(direction));
      for (double& value : direction) value *= width_;
      const double gain = dot(down.data(), direction.data(), std::ssize(down)) / 2;
      if (gain <= 0.03 * std::max(gap(), kTolerance * objective()) + 1e-14) return true;
      move_along(direction);
    }
    return false;
  }

  // The shift of each row's residual for a multiplier of 1. The system is that of the active rows,
  // or that of all rows with a `share` of the curvature each.
  std::vector<double> reach_of(const Positions& sample, std::optional<double> share) {
    std::vector<double> reach;
    problem_.design(backend_, sample)->for_each("scoring", [&](Index first, In<double> block) {
      const Array<double> rows = backend_.download(block.col_range(0, facts_.features() + 1));
      const Array<double> solved = converted<double>(rows);
      system_.solve(solved);
      for (Index i = 0; i < rows.rows; ++i) {
        const Row& row = rows_[sample[first + i]];
        const double leverage = dot(rows.row(i), solved.row(i), rows.cols);
        const bool counted = share || multiplier(row, row.residual).active;
        const double slack = counted ? std::max(1 - leverage, 1e-6) : 1;
        reach.push_back(width_ * leverage / (slack * share.value_or(1)));
      }
    });
    return reach;
  }

  // One Newton step from the solution to that without the row (Rad and Maleki's approximate
  // leave-one-out). It needs a loss that is smooth on the scale of that step, so it is taken in the
  // first round. Of many support vectors, only a sample gets its own leverage.
  std::vector<double> left_out() {
    Positions support;
    std::vector<double> residuals;
    for (Index i = 0; i < facts_.rows; ++i) {
      residuals.push_back(rows_[i].residual);
      if (multiplier(rows_[i], rows_[i].residual).value != 0) support.push_back(i);
    }
    const Index count = std::min(std::ssize(support), kMostLeverages);
    if (count == 0) return residuals;
    Positions sample;
    for (Index i = 0; i < count; ++i) sample.push_back(support[std::ssize(support) * i / count]);
    std::vector<double> reach = reach_of(sample, std::nullopt);
    if (regression_) {
      // The step overshoots where few rows are active, because others then leave the tube. A
      // second estimate counts all rows, each with the mean curvature.
      const auto active = std::count_if(rows_.begin(), rows_.end(), [&](const Row& row) {
        return multiplier(row, row.residual).active;
      });
      const double share = static_cast<double>(active + 1) / static_cast<double>(facts_.rows + 1);
      Positions all(facts_.rows);
      std::iota(all.begin(), all.end(), 0);
      system_.factorise(all, penalty_ * width_ / share);
      const std::vector<double> even = reach_of(sample, share);
      for (Index i = 0; i < count; ++i) reach[i] = std::min(reach[i], even[i]);
    }
    const double mean =
        std::accumulate(reach.begin(), reach.end(), 0.0) / static_cast<double>(count);
    Index next = 0;
    for (const Index i : support) {
      const bool sampled = next < count && sample[next] == i;
      residuals[i] +=
          multiplier(rows_[i], rows_[i].residual).value * (sampled ? reach[next++] : mean);
    }
    return residuals;
  }

  const Problem& problem_;
  const Problem::Facts& facts_;
  Design<double>& design_;
  Backend<double>& backend_;
  ActiveSystem system_;
  double penalty_;
  bool regression_;
  double epsilon_;
  double width_;
  std::vector<double> coefficients_;
  std::vector<Row> rows_;
  std::vector<double> pulls_;   // each row's multiplier times the root of its weight
  std::vector<double> pulled_;  // the rows combined by those
  Array<double> column_;        // a value for each row of a block
};

}  // namespace

MarginSolution solve_margins(const Problem& problem, Design<double>& design,
                             const MarginProblem& margins) {
  return Solver(problem, design, margins).solve();
}

}  // namespace randlearn
