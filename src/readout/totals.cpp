#include "readout/totals.h"

#include <cmath>

#include "linalg/factor.h"
#include "readout/byte_sums.h"

namespace randlearn {
namespace {

// The transpose of R, for the columns in the order [1 | features | targets]. With the ones first,
// the rest of R is the factor of the centred columns.
template <class T>
Matrix triangular_factor(Design<T>& design) {
  const auto& shape = design.shape();
  Matrix factor(shape.cols(), shape.cols());
  const Array<double> buffer(shape.cols(), shape.block_rows);
  design.for_each("factorising", [&](Index /*first*/, In<T> block) {
    const Array<T> host = design.backend().download(block);
    const View<double> columns = buffer.col_range(0, block.rows);
    transpose(host.col_range(shape.features, 1), columns.row_range(0, 1));
    transpose(host.col_range(0, shape.features), columns.row_range(1, shape.features));
    transpose(host.col_range(shape.features + 1, shape.outputs),
              columns.row_range(shape.features + 1, shape.outputs));
    linalg::qr_update(design.backend().context(), view_of(factor), columns);
  });
  return factor;
}

}  // namespace

template <class T>
Matrix reduce(const Problem& problem, Design<T>& design, Rung rung) {
  if (rung == Rung::factor) return triangular_factor(design);
  const Index cols = design.shape().cols();
  Array<double> gram = design.backend().template allocate<double>(cols, cols);
  add_reduced(problem, design, rung, gram, false);
  return lower_triangle(design.backend().to_host(std::move(gram)));
}

template <class T>
void add_reduced(const Problem& problem, Design<T>& design, Rung rung, View<double> gram,
                 bool add) {
  if constexpr (sizeof(T) == 4) {
    if (rung == Rung::int8) return sum_bytes(problem, {}, design, gram, add);
  }
  design.for_each("summing", [&](Index first, In<T> block) {
    design.backend().accumulate(block, block, gram, add || first > 0);
  });
}

Matrix lower_triangle(In<double> square) {
  Matrix lower(square.rows, square.rows);
  for (Index i = 0; i < lower.rows(); ++i) std::copy_n(square.row(i), i + 1, lower.row(i).begin());
  return lower;
}

void merge_reduced(Context& context, Rung rung, Matrix& total, Matrix part) {
  if (rung == Rung::factor) return linalg::qr_update(context, view_of(total), view_of(part));
  for (Index i = 0; i < total.rows(); ++i)
    add_multiple(1.0, part.row(i).data(), total.row(i).data(), i + 1);
}

void reweigh_reduced(Rung rung, View<double> reduced, double factor) {
  if (factor == 1) return;
  if (rung == Rung::factor) factor = std::sqrt(factor);
  for (Index i = 0; i < reduced.rows; ++i) {
    for (Index j = 0; j <= i; ++j) reduced(i, j) *= factor;
  }
}

template Matrix reduce(const Problem&, Design<float>&, Rung);
template Matrix reduce(const Problem&, Design<double>&, Rung);
template void add_reduced(const Problem&, Design<float>&, Rung, View<double>, bool);
template void add_reduced(const Problem&, Design<double>&, Rung, View<double>, bool);

}  // namespace randlearn
