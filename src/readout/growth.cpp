#include "readout/growth.h"

#include <cmath>

#include "linalg/blas.h"
#include "linalg/factor.h"
#include "readout/elimination.h"
#include "readout/nested_fits.h"
#include "readout/ridge.h"

namespace randlearn {
namespace {

// Watches the errors after each group, and says when and where to stop.
class Stopper {
 public:
  Stopper(const GrowthPlan& plan, Index rows) : plan_(plan), rows_(static_cast<double>(rows)) {}

  [[nodiscard]] Index best_size() const { return best_size_; }

  /// Empty to go on.
  std::string_view after(const PathStep& step) {
    if (step.training_error <= plan_.target_error) {
      best_size_ = step.neurons;
      return "target_error";
    }
    const double value = criterion(step);
    if (best_size_ == 0 || value < best_ || plan_.stop == "size") {
      best_ = value;
      best_size_ = step.neurons;
    }
    if (gain_size_ == 0 || value < gain_ - (plan_.stop == "loo" ? kLeastGain : 0)) {
      gain_ = value;
      gain_size_ = step.neurons;
    }
    const Index patience = std::max(gain_size_ / 2 + kLeastPatience, 2 * plan_.group_size);
    if (plan_.stop != "size" && step.neurons >= gain_size_ + patience) return plan_.stop;
    return {};
  }

 private:
  // Random neurons help by fits and starts, so a plateau must last half as long as the way to it.
  static constexpr Index kLeastPatience = 50;
  static constexpr double kLeastGain = 0.002;

  [[nodiscard]] double criterion(const PathStep& step) const {
    if (step.loo_error) return std::log(*step.loo_error);
    // The criterion is for many more rows than features; it rewards interpolation without end.
    const auto size = static_cast<double>(step.neurons);
    if (size > std::max(rows_ / 2, 3.0)) return HUGE_VAL;
    return std::log(step.training_error) + (size + 1) * std::log(rows_) / rows_;
  }

  const GrowthPlan& plan_;
  double rows_;
  double best_ = 0;
  double gain_ = 0;
  Index best_size_ = 0;
  Index gain_size_ = 0;
};

// The next steps' candidates, beside the kept features.
class Batch {
 public:
  Batch(const GrowthPlan& plan, const std::vector<Index>& kept)
      : known_(std::ssize(kept)), numbers_(kept) {
    // Wide enough for fast products, and narrow enough that little is wasted past a stop.
    const Index widest = std::clamp<Index>(known_, 64, 256);
    for (; known_ + steps_ < std::ssize(plan.steps) && candidates() < widest; ++steps_) {
      const std::vector<Index>& step = plan.steps[known_ + steps_];
      numbers_.insert(numbers_.end(), step.begin(), step.end());
    }
    std::sort(numbers_.begin(), numbers_.begin() + known_);
    std::sort(numbers_.begin() + known_, numbers_.end());
    for (const Index number : kept) {
      columns.push_back(std::lower_bound(numbers_.begin(), numbers_.begin() + known_, number) -
                        numbers_.begin());
    }
  }

  [[nodiscard]] const std::vector<Index>& numbers() const { return numbers_; }
  [[nodiscard]] Index known() const { return known_; }
  [[nodiscard]] Index steps() const { return steps_; }
  [[nodiscard]] Index candidates() const { return std::ssize(numbers_) - known_; }

  /// A candidate's position among the candidates.
  [[nodiscard]] Index position(Index number) const {
    return std::lower_bound(numbers_.begin() + known_, numbers_.end(), number) - numbers_.begin() -
           known_;
  }

  std::vector<Index> columns;  ///< Of the kept features, in the order of the factor.

 private:
  Index known_;
  Index steps_ = 0;
  std::vector<Index> numbers_;
};

// What the kept features leave of the candidates.
struct Remainder {
  Remainder(Backend<double>& backend, const Summary& summary, const Batch& batch,
            const NestedFits& fits, double penalty, Index outputs)
      : left(batch.candidates(), batch.known()),
        gram(left.rows, left.rows),
        correlations(left.rows, outputs) {
    const Index known = batch.known();
    for (Index i = 0; i < left.rows; ++i) {
      for (Index j = 0; j < known; ++j) left(i, j) = summary.centred(known + i, batch.columns[j]);
    }
    linalg::solve_lower(backend.context(), fits.factor(), left);
    linalg::multiply_nt<double>(left, left, gram);
    if (known > 0) linalg::multiply<double>(left, fits.loads(), view_of(correlations));
    for (Index i = 0; i < left.rows; ++i) {
      for (Index j = 0; j <= i; ++j)
        gram(i, j) = summary.centred(known + i, known + j) - gram(i, j);
      gram(i, i) += penalty;
      if (!std::isfinite(gram(i, i))) refuse_overflow();
      for (Index k = 0; k < outputs; ++k) {
        correlations(i, k) =
            summary.centred(known + left.rows + 1 + k, known + i) - correlations(i, k);
      }
    }
  }

  Array<double> left;  // the candidates' rows of the factor, as far as the kept features go
  Array<double> gram;
  Matrix correlations;
};

Index best_candidate(const Elimination& fit, const Batch& batch, const std::vector<Index>& numbers,
                     const std::vector<double>& scales, double penalty) {
  Index best = numbers.front();
  double best_gain = 0;
  for (const Index number : numbers) {
    const Index position = batch.position(number);
    double gain = 0;
    for (std::size_t k = 0; k < scales.size(); ++k)
      gain += std::pow(scales[k] * fit.correlations(position)[k], 2);
    gain /= std::max(fit.remainder(position), penalty);
    if (gain <= best_gain) continue;
    best = number;
    best_gain = gain;
  }
  return best;
}

// Takes the steps of one batch.
void advance(Backend<double>& backend, const GrowthPlan& plan, NestedFits& fits,
             std::vector<Index>& kept) {
  Batch batch(plan, kept);
  const std::unique_ptr<Problem> problem = plan.problem_of(batch.numbers());
  const Problem::Facts& facts = problem->facts();
  const DesignPtr<double> design = problem->design(backend, {});
  if (plan.stop == "loo") design->keep_blocks();
  const Summary summary(*design, batch.known());
  const Remainder remainder(backend, summary, batch, fits, plan.penalty, facts.outputs());

  Elimination fit(backend.context().pool(), remainder.gram, remainder.correlations, batch.steps());
  const Array<double> left(batch.steps(), batch.known());
  for (Index step = 0; step < batch.steps(); ++step) {
    kept.push_back(best_candidate(fit, batch, plan.steps[kept.size()], facts.scales, plan.penalty));
    const Index position = batch.position(kept.back());
    fit.take(position, plan.penalty);
    convert(remainder.left.row_range(position, 1), left.row_range(step, 1));
    batch.columns.push_back(batch.known() + position);
  }
  const Centre centre = summary.centre();
  fits.extend(left, fit.factor(), fit.loads(), centre);
  if (plan.stop == "loo") fits.score(design, centre, batch.columns);
}

}  // namespace

Growth grow_features(Context& context, const GrowthPlan& plan) {
  const auto backend = make_backend<double>(context);
  const Problem::Facts facts = plan.problem_of(plan.steps.front())->facts();
  const Index most = std::ssize(plan.steps);
  NestedFits fits(context, facts, plan.penalty);
  Stopper stopper(plan, facts.rows);
  Growth growth;
  Index size = plan.start > 0 ? plan.start : std::min(plan.group_size, most);
  for (; growth.stopped_by.empty(); size = std::min(size + plan.group_size, most)) {
    while (fits.size() < size) {
      const Context::Part part(context, "growing", fits.size(), most);
      advance(*backend, plan, fits, growth.kept);
    }
    growth.path.push_back(fits.path()[size - 1]);
    growth.stopped_by = stopper.after(growth.path.back());
    if (growth.stopped_by.empty() && size == most) growth.stopped_by = "size";
  }
  growth.kept.resize(stopper.best_size());
  return growth;
}

}  // namespace randlearn
