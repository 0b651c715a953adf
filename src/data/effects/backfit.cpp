#include "data/effects/backfit.h"

namespace randlearn::effects {

Backfit::Backfit(Context& context, const EncodedTable& table, const Parts& parts,
                 std::vector<LaneVector> aims)
    : context_(context),
      parts_(parts),
      residuals_(std::move(aims)),
      linear_(context, table, parts, residuals_) {}

void Backfit::refit_linear() {
  for (Index k = 0; k < outputs(); ++k) linear_.refit(context_.pool(), k, residuals_[k]);
  measure_noise();
}

// A gain by chance goes with the squares of the weights. Where the fit is exact, what is left is
// rounding.
void Backfit::measure_noise() {
  constexpr double kLeastNoise = 1e-6;
  double sum = 0;
  for (const LaneVector& residuals : residuals_) {
    parts_.for_rows([&](Index i, Index part) {
      const double weighted = parts_.weights[i] * residuals[i][part];
      sum += weighted * weighted;
    });
  }
  noise_ = std::max(kLeastNoise, sum / static_cast<double>(outputs() * parts_.count()));
}

// Each further output chooses a penalty too, and so gains a little by chance.
double Backfit::weigh(ThreadPool& pool, Term& term) const {
  return term.refit(pool, residuals_) / noise_ - static_cast<double>(outputs() - 1);
}

void Backfit::refit(std::unique_ptr<Term>& term, double least) {
  if (!term) return;
  const bool earns = weigh(context_.pool(), *term) >= least;
  context_.pool().run(outputs(), [&](Index k, int /*worker*/) {
    earns ? term->apply(k, residuals_[k]) : term->withdraw(k, residuals_[k]);
  });
  if (!earns) term.reset();
}

}  // namespace randlearn::effects
