#include "readout/compressive.h"

#include "linalg/blas.h"

namespace randlearn {
namespace {

constexpr Index kSampleFactor = 4;
constexpr Index kFirstSize = 32;
constexpr double kLeastGain = 0.005;

class Projected final : public Problem {
 public:
  Projected(const Problem& source, In<double> basis)
      : Problem(facts_of(source.facts(), basis)), source_(source), basis_(basis) {}

  DesignPtr<float> design(Backend<float>& backend, const Positions& positions) const override {
    return project<float>(source_.design(backend, positions), converted<float>(basis_));
  }
  DesignPtr<double> design(Backend<double>& backend, const Positions& positions) const override {
    return project<double>(source_.design(backend, positions), basis_);
  }

 private:
  static Facts facts_of(Facts facts, In<double> basis) {
    std::vector<double> shift(basis.rows);
    linalg::multiply_nt<double>(view_of(facts.shift), basis, view_of(shift));
    facts.shift = std::move(shift);
    facts.costly = true;
    return facts;
  }

  const Problem& source_;
  In<double> basis_;
};

Readout fit_size(Context& context, const Problem& problem, const RidgeSettings& ridge,
                 const CompressiveSettings& settings, Index size) {
  return fit_in_basis(context, problem, compressive_basis(context, problem, ridge, settings, size),
                      ridge);
}

}  // namespace

std::unique_ptr<Problem> projected(const Problem& source, In<double> basis) {
  return std::make_unique<Projected>(source, basis);
}

void leave_basis(Readout& readout, In<double> basis) {
  Matrix coefficients(readout.coefficients.rows(), basis.cols);
  linalg::multiply<double>(view_of(readout.coefficients), basis, view_of(coefficients));
  readout.coefficients = std::move(coefficients);
}

Array<double> compressive_basis(Context& context, const Problem& problem,
                                const RidgeSettings& ridge, const CompressiveSettings& settings,
                                Index size) {
  const Index wanted = kSampleFactor * (size + settings.sketch.oversampling);
  const std::unique_ptr<Problem> sample =
      settings.sample && wanted < problem.facts().rows ? settings.sample(wanted) : nullptr;
  const Problem& seen = sample ? *sample : problem;
  Array<double> basis;
  if (!ridge.skip_float32 && starts_in_float32(context, problem.facts(), ridge.precision)) {
    basis = sketch_basis(*make_backend<float>(context), seen, size, settings.sketch);
  }
  if (basis.empty()) {
    basis = sketch_basis(*make_backend<double>(context), seen, size, settings.sketch);
  }
  if (basis.empty()) refuse_overflow();
  return basis;
}

Readout fit_in_basis(Context& context, const Problem& problem, In<double> basis,
                     const RidgeSettings& ridge) {
  Readout readout = fit_ridge(context, Projected(problem, basis), ridge);
  leave_basis(readout, basis);
  return readout;
}

CompressiveReadout fit_compressive(Context& context, const Problem& problem,
                                   const RidgeSettings& ridge,
                                   const CompressiveSettings& settings) {
  const Index most = std::min(problem.facts().features(), problem.facts().rows);
  const Index first = settings.size.value_or(std::min(kFirstSize, most));
  CompressiveReadout best{fit_size(context, problem, ridge, settings, first), first};
  for (bool improving = !settings.size; improving && best.size < most;) {
    const Index size = std::min(2 * best.size, most);
    Readout next = fit_size(context, problem, ridge, settings, size);
    improving = next.loo_error() < (1 - kLeastGain) * best.readout.loo_error();
    if (next.loo_error() < best.readout.loo_error()) best = {std::move(next), size};
  }
  return best;
}

}  // namespace randlearn
