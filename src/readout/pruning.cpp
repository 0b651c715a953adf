#include "readout/pruning.h"

#include <cmath>

#include "linalg/factor.h"
#include "readout/mrsr.h"
#include "readout/nested_fits.h"
#include "readout/ridge.h"

namespace randlearn {
namespace {

// A feature of which the ranked ones leave less than this share is rounding error to a Gram matrix.
constexpr double kLeastRemainder = 1e-10;
constexpr int kPenalties = 10;

struct Cut {
  Index size = 1;
  double error = HUGE_VAL;
  std::vector<PathStep> path = {};
};

class Pruner {
 public:
  Pruner(Context& context, const Problem& problem)
      : context_(context),
        facts_(problem.facts()),
        backend_(make_backend<double>(context)),
        design_(problem.design(*backend_, {})),
        gram_(facts_.features(), facts_.features()),
        products_(facts_.features(), facts_.outputs()) {
    design_->keep_blocks();
    const Summary summary(*design_);
    if (!std::isfinite(summary.norm())) refuse_overflow();
    centre_ = summary.centre();
    std::vector<double> floors;
    for (Index i = 0; i < gram_.rows; ++i) {
      for (Index j = 0; j <= i; ++j) gram_(i, j) = summary.centred(i, j);
      for (Index k = 0; k < facts_.outputs(); ++k) {
        products_(i, k) = summary.centred(gram_.rows + 1 + k, i);
      }
      // The second term passes over features that hardly vary, beside their size or beside 1.
      const double size =
          std::max(std::abs(facts_.shift[i]), std::min(1.0, std::sqrt(facts_.magnitude)));
      floors.push_back(kLeastRemainder * summary.sum(i, i) + 1e-20 * centre_.weight * size * size);
    }
    // Near one feature for each row, a ranking that has seen the targets fools leave-one-out.
    const Index most =
        std::min(gram_.rows, std::max<Index>(facts_.rows / 2, std::min<Index>(facts_.rows - 1, 3)));
    ranking_.emplace(context.pool(), gram_, products_, most);
    rank_by_mrsr(context, *ranking_, floors, most);
  }

  [[nodiscard]] std::span<const Index> ranked() const { return ranking_->taken(); }

  [[nodiscard]] double mean_square() const {
    double sum = 0;
    for (const Index j : ranked()) sum += gram_(j, j);
    return sum / static_cast<double>(ranked().size());
  }

  [[nodiscard]] Cut cut(double penalty) const {
    const Index size = std::ssize(ranked());
    const Array<double> factor(size, size);
    const Array<double> across(facts_.outputs(), size);
    for (Index i = 0; i < size; ++i) {
      const Index a = ranked()[i];
      for (Index j = 0; j <= i; ++j)
        factor(i, j) = gram_(std::max(a, ranked()[j]), std::min(a, ranked()[j]));
      factor(i, i) += penalty;
      for (Index k = 0; k < across.rows; ++k) across(k, i) = products_(a, k);
    }
    // A penalty too small to factorise with is the same as none.
    if (penalty == 0 || !linalg::cholesky(context_, factor)) {
      return best_prefix(0, ranking_->factor(), ranking_->loads());
    }
    linalg::solve_lower(context_, factor, across);
    const Array<double> loads(size, across.rows);
    transpose(across, loads);
    return best_prefix(penalty, factor, loads);
  }

 private:
  [[nodiscard]] Cut best_prefix(double penalty, In<double> factor, In<double> loads) const {
    NestedFits fits(context_, facts_, penalty);
    fits.extend({}, factor, loads, centre_);
    fits.score(design_, centre_, ranked());
    Cut cut{.path = fits.path()};
    // Once a fit is exact, only rounding tells the longer ones apart.
    const double rounding =
        1e-20 * dot(facts_.scales.data(), facts_.scales.data(), facts_.outputs());
    for (const PathStep& step : cut.path) {
      if (!(*step.loo_error < cut.error - rounding)) continue;
      cut.size = step.neurons;
      cut.error = *step.loo_error;
    }
    return cut;
  }

  Context& context_;
  const Problem::Facts& facts_;
  std::unique_ptr<Backend<double>> backend_;
  DesignPtr<double> design_;
  Centre centre_;
  Array<double> gram_;
  Matrix products_;
  std::optional<Elimination> ranking_;
};

// From heavy penalties down, until two in a row are worse than the best; and then none at all.
Cut tuned_cut(Context& context, const Pruner& pruner) {
  Cut best;
  double penalty = pruner.mean_square() / 10;
  for (int step = 0, worse = 0; step < kPenalties; ++step, penalty /= 10) {
    const Context::Part part(context, "trying penalties", step, kPenalties);
    const bool last = worse == 2 || step + 1 == kPenalties;
    Cut next = pruner.cut(last ? 0 : penalty);
    worse = next.error < best.error ? 0 : worse + 1;
    if (worse == 0 || step == 0) best = std::move(next);
    if (last) break;
  }
  return best;
}

}  // namespace

Selection prune(Context& context, const Problem& problem, std::optional<double> penalty) {
  const Pruner pruner(context, problem);
  if (pruner.ranked().empty()) return {.kept = {0}};  // all are constant, so any one will do
  Cut cut = penalty ? pruner.cut(*penalty) : tuned_cut(context, pruner);
  return {{pruner.ranked().begin(), pruner.ranked().begin() + cut.size}, std::move(cut.path)};
}

}  // namespace randlearn
