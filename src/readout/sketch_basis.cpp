#include "readout/sketch_basis.h"

#include <cmath>
#include <limits>

#include "linalg/blas.h"
#include "linalg/factor.h"
#include "readout/summary.h"

namespace randlearn {
namespace {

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

}  // namespace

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

template Array<double> sketch_basis(Backend<float>&, const Problem&, Index, const SketchSettings&);
template Array<double> sketch_basis(Backend<double>&, const Problem&, Index, const SketchSettings&);

}  // namespace randlearn
