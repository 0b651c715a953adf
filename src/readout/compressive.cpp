#include "readout/compressive.h"

#include <cmath>
#include <limits>

#include "linalg/blas.h"
#include "linalg/factor.h"
#include "readout/rungs.h"
#include "readout/summary.h"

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
    facts.least_values.clear();
    return facts;
  }

  const Problem& source_;
  In<double> basis_;
};

// Qᵀ · H, where Q is an orthonormal basis of Y = H · sketchᵀ. Y is as tall as the data, so it is
// never held: Qᵀ · H = (YᵀY)^(−½) · YᵀH up to a rotation, and both factors are sums over blocks.
// Empty if they overflow.
template <class T>
Array<double> project_on_range(Design<T>& design, const Sketch& sketch) {
  Backend<T>& backend = design.backend();
  const Index features = sketch.inputs;
  const Index width = sketch.outputs;
  const auto kernel = backend.prepare(sketch);
  const Array<T> buffer = backend.allocate(design.shape().block_rows, width + 1);
  Array<double> cross = backend.template allocate<double>(width + 1, features + 1);
  Array<double> core = backend.template allocate<double>(width + 1, width + 1);
  design.for_each("sketching", [&](Index first, In<T> block) {
    const View<T> y = buffer.row_range(0, block.rows);
    kernel->apply(block.col_range(0, features), y.col_range(0, width));
    backend.template copy<T>(block.col_range(features, 1), y.col_range(width, 1));
    backend.accumulate(y, block.col_range(0, features + 1), cross, first > 0);
    backend.accumulate(y, y, core, first > 0);
  });
  cross = backend.to_host(std::move(cross));
  core = backend.to_host(std::move(core));

  const double norm = std::max(symmetric_norm(core.corner(width, width)), 1e-280);
  if (!std::isfinite(norm)) return {};
  for (Index i = 0; i < width; ++i) {
    const double mean = core(width, i) / core(width, width);
    for (Index j = 0; j < features; ++j) {
      cross(i, j) = (cross(i, j) - mean * cross(width, j)) / norm;
    }
    for (Index j = 0; j <= i; ++j) core(i, j) = (core(i, j) - mean * core(width, j)) / norm;
  }
  const auto eigen = linalg::eigen<double>(backend.context(), core.corner(width, width));
  for (Index i = 0; i < width; ++i) {
    // Directions that rounding hides get too little weight rather than too much.
    const double scale =
        1 / std::sqrt(std::max<double>(eigen.values[i], std::numeric_limits<T>::epsilon()));
    for (Index j = 0; j < width; ++j) eigen.vectors(i, j) *= scale;
  }
  Array<double> projected(width, features);
  linalg::multiply<double>(eigen.vectors, cross.corner(width, features), projected);
  return projected;
}

// The `size` leading right singular vectors of the centred features H, one in each row, by the
// randomized SVD of Halko, Martinsson and Tropp. It takes one pass over the rows, and one more for
// each power iteration, each of 4 · rows · features · size operations at most. Empty if the
// features overflow.
template <class T>
Array<double> sketch_basis(Backend<T>& backend, const Problem& problem, Index size,
                           const SketchSettings& settings) {
  Context& context = backend.context();
  const Problem::Facts& facts = problem.facts();
  const Index width = std::min(size + settings.oversampling, facts.features());
  Sketch sketch = draw_sketch(context.pool(), settings.kind, facts.features(), width, facts.rows,
                              settings.seed);
  const DesignPtr<T> design = problem.design(backend, {});
  if (facts.costly && settings.power_iterations > 0) design->keep_blocks();
  for (Index pass = 0;; ++pass) {
    const Array<double> projected = project_on_range(*design, sketch);
    if (projected.empty()) return {};
    if (pass == settings.power_iterations) {
      return linalg::leading_row_space(context, projected, size);
    }
    sketch = {.inputs = facts.features(),
              .outputs = width,
              .dense = matrix_of(linalg::leading_row_space(context, projected, width))};
  }
}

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
