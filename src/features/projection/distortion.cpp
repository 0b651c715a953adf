#include "features/projection/distortion.h"

#include <cmath>

#include "linalg/blas.h"
#include "linalg/blas_threads.h"
#include "random/stream.h"

namespace randlearn {
namespace {

constexpr Index kSampleRows = 200;

// The Gram matrix of the rows less the first, scaled by `unit`. Without the shift, rows far from
// the origin would lose their distances to rounding.
Array<double> shifted_gram(Matrix rows, double unit) {
  for (Index i = rows.rows() - 1; i >= 0; --i) {
    for (Index j = 0; j < rows.cols(); ++j) rows(i, j) = rows(i, j) * unit - rows(0, j) * unit;
  }
  Array<double> gram(rows.rows(), rows.rows());
  linalg::multiply_nt<double>(view_of(rows), view_of(rows), gram);
  return gram;
}

template <class T>
Matrix project_sample(Context& context, const Projector& projector, const DenseRows<T>& rows,
                      const std::vector<Index>& sample) {
  const Array<T> picked(std::ssize(sample), rows.cols);
  for (Index i = 0; i < picked.rows; ++i)
    std::copy_n(view_of(rows).row(sample[i]), rows.cols, picked.row(i));
  const Array<T> out(picked.rows, projector.sketch().outputs);
  projector.apply(context, DenseRows<T>{picked.data, picked.rows, picked.cols}, out);
  return matrix_of(out);
}

template <class T>
Matrix project_sample(Context& context, const Projector& projector, const SparseRows<T>& rows,
                      const std::vector<Index>& sample) {
  std::vector<T> values;
  std::vector<std::int32_t> columns;
  std::vector<std::int64_t> starts = {0};
  for (const Index i : sample) {
    values.insert(values.end(), rows.values + rows.starts[i], rows.values + rows.starts[i + 1]);
    columns.insert(columns.end(), rows.columns + rows.starts[i], rows.columns + rows.starts[i + 1]);
    starts.push_back(std::ssize(values));
  }
  const Array<T> out(std::ssize(sample), projector.sketch().outputs);
  projector.apply(context,
                  SparseRows<T>{values.data(), columns.data(), starts.data(), out.rows, rows.cols},
                  out);
  return matrix_of(out);
}

}  // namespace

Distortion measure_distortion(Context& context, const Projector& projector, const Rows& rows,
                              std::uint64_t seed) {
  const linalg::BlasSession session;
  const Index total = std::visit([](const auto& matrix) { return matrix.rows; }, rows);
  const std::vector<Index> sample = spread_sample(total, std::min(total, kSampleRows), seed);
  Matrix inputs = compact_rows(rows, sample);
  if (inputs.rows() < 2 || inputs.cols() == 0) return {};
  const double unit = 1 / std::max(largest_magnitude(context.pool(), rows_of(inputs)), 1e-300);
  const Array<double> before = shifted_gram(std::move(inputs), unit);
  const Array<double> after = shifted_gram(
      std::visit(
          [&](const auto& matrix) { return project_sample(context, projector, matrix, sample); },
          rows),
      unit);

  Distortion distortion;
  for (Index i = 0; i < before.rows; ++i) {
    for (Index j = 0; j < i; ++j) {
      const double square = before(i, i) + before(j, j) - 2 * before(i, j);
      if (square <= 1e-10 * (before(i, i) + before(j, j))) continue;
      const double change = (after(i, i) + after(j, j) - 2 * after(i, j)) / square - 1;
      ++distortion.pairs;
      distortion.largest = std::max(distortion.largest, std::abs(change));
      distortion.rms += change * change;
    }
  }
  distortion.rms =
      std::sqrt(distortion.rms / static_cast<double>(std::max<Index>(distortion.pairs, 1)));
  return distortion;
}

}  // namespace randlearn
