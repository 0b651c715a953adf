#include "features/projection/rows.h"

#include <bit>
#include <cmath>

#include "core/fail.h"
#include "data/sparse.h"
#include "linalg/blas.h"

namespace randlearn {
namespace {

template <class T>
std::span<const T> values_of(const DenseRows<T>& rows, Index i) {
  return {rows.values + i * rows.cols, static_cast<std::size_t>(rows.cols)};
}

template <class T>
std::span<const T> values_of(const SparseRows<T>& rows, Index i) {
  return {rows.values + rows.starts[i], rows.values + rows.starts[i + 1]};
}

template <class T>
Index column_of(const DenseRows<T>& /*rows*/, Index /*i*/, Index entry) {
  return entry;
}

template <class T>
Index column_of(const SparseRows<T>& rows, Index i, Index entry) {
  return rows.columns[rows.starts[i] + entry];
}

// To within a millionth, and not finite if any value is not. Sizes are in the order of their
// leading bits, with NaN on top, and unlike a comparison of the numbers that vectorises.
template <class T>
double largest_of(std::span<const T> values) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  constexpr int kShift = 8 * sizeof(T) - 32;
  std::int32_t top = 0;
  for (const T value : values) {
    top =
        std::max(top, static_cast<std::int32_t>(std::bit_cast<Bits>(value) >> kShift & 0x7fffffff));
  }
  return std::bit_cast<T>(static_cast<Bits>(top) << kShift);
}

template <class R>
double largest_in(ThreadPool& pool, const R& rows) {
  std::vector<double> largest(pool.threads());
  pool.run_ranges(rows.rows, 1 + (1 << 18) / rows.cols, [&](Index first, Index count, int worker) {
    double size = largest[worker];
    for (Index i = first; i < first + count; ++i) {
      const auto values = values_of(rows, i);
      const double top = largest_of(values);
      size = std::max(size, top);
      if (std::isfinite(top)) continue;
      const auto bad = std::find_if(values.begin(), values.end(),
                                    [](double value) { return !std::isfinite(value); });
      fail<DataError>("row {}, column {}: the value is {}; correct it, or remove the row", i,
                      column_of(rows, i, bad - values.begin()),
                      std::isnan(*bad) ? "missing (NaN)" : "infinite");
    }
    largest[worker] = size;
  });
  return *std::max_element(largest.begin(), largest.end());
}

template <class R>
Matrix compact(const R& rows, const std::vector<Index>& positions) {
  std::vector<Index> slots(rows.cols, -1);
  Index used = 0;
  for (const Index i : positions) {
    for (Index entry = 0; entry < std::ssize(values_of(rows, i)); ++entry) {
      Index& slot = slots[column_of(rows, i, entry)];
      if (slot < 0) slot = used++;
    }
  }
  Matrix dense(std::ssize(positions), used);
  for (Index i = 0; i < dense.rows(); ++i) {
    const auto values = values_of(rows, positions[i]);
    for (Index entry = 0; entry < std::ssize(values); ++entry) {
      dense(i, slots[column_of(rows, positions[i], entry)]) += values[entry];
    }
  }
  return dense;
}

}  // namespace

Shape checked_shape(const Rows& rows) {
  return std::visit(
      [](const auto& matrix) {
        const Shape shape{matrix.rows, matrix.cols};
        if (shape.rows < 0 || shape.cols < 1 || shape.cols > (1 << 30)) {
          fail<DataError>("the matrix is {} x {}, but needs from 1 to {} columns", matrix.rows,
                          matrix.cols, 1 << 30);
        }
        if constexpr (requires { matrix.starts; }) check_structure(matrix);
        return shape;
      },
      rows);
}

double largest_magnitude(ThreadPool& pool, const Rows& rows) {
  return std::visit([&](const auto& matrix) { return largest_in(pool, matrix); }, rows);
}

Matrix compact_rows(const Rows& rows, const std::vector<Index>& positions) {
  return std::visit([&](const auto& matrix) { return compact(matrix, positions); }, rows);
}

template <class T>
void multiply_rows(const DenseRows<T>& rows, Index first, In<T> b, View<T> out) {
  linalg::multiply<T>(view_of(rows).row_range(first, out.rows), b, out);
}

template <class T>
void multiply_rows(const SparseRows<T>& rows, Index first, In<T> b, View<T> out) {
  for (Index i = 0; i < out.rows; ++i) {
    std::fill_n(out.row(i), out.cols, T{0});
    for (Index at = rows.starts[first + i]; at < rows.starts[first + i + 1]; ++at) {
      add_multiple(rows.values[at], b.row(rows.columns[at]), out.row(i), out.cols);
    }
  }
}

void for_row_ranges(Context& context, std::string_view stage, Index rows, Index work,
                    const std::function<void(Index, Index, int)>& task) {
  // A range is long enough to pay for packing the other operand, and a round short enough to
  // cancel.
  const Index longest = std::max<Index>(512, (Index{1} << 28) / work);
  const Index rounds = ceil_div(rows, longest * context.threads());
  for (Index round = 0; round < rounds; ++round) {
    context.report(stage, static_cast<double>(round) / static_cast<double>(rounds));
    const Index start = rows * round / rounds;
    const Index count = rows * (round + 1) / rounds - start;
    const Index grain =
        std::max(round_up(ceil_div(count, context.threads()), 16), (Index{1} << 18) / work);
    context.pool().run_ranges(count, grain, [&](Index first, Index length, int worker) {
      task(start + first, length, worker);
    });
  }
}

template void multiply_rows(const DenseRows<float>&, Index, In<float>, View<float>);
template void multiply_rows(const DenseRows<double>&, Index, In<double>, View<double>);
template void multiply_rows(const SparseRows<float>&, Index, In<float>, View<float>);
template void multiply_rows(const SparseRows<double>&, Index, In<double>, View<double>);

}  // namespace randlearn
