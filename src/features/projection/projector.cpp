#include "features/projection/projector.h"

#include "backend/cpu/sketch_kernel.h"
#include "linalg/blas_threads.h"

namespace randlearn {
namespace {

template <class T>
Array<T> scratch_for(const Sketch& sketch) {
  return Array<T>(1, (sketch.padded + sketch.outputs) * cpu::kLineLanes<T>);
}

// Writes rows from `first` on.
template <class T>
void densify(const SparseRows<T>& rows, Index first, View<T> out) {
  for (Index i = 0; i < out.rows; ++i) {
    std::fill_n(out.row(i), out.cols, T{0});
    for (Index at = rows.starts[first + i]; at < rows.starts[first + i + 1]; ++at) {
      out(i, rows.columns[at]) += rows.values[at];
    }
  }
}

}  // namespace

template <class T>
In<T> Projector::dense_by_input(ThreadPool& pool) const {
  auto& lazy = std::get<Lazy<Array<T>>>(dense_);
  std::call_once(lazy.made, [&] {
    lazy.value = Array<T>(sketch_.inputs, sketch_.outputs);
    pool.run_ranges(sketch_.inputs, 256, [&](Index first, Index count, int /*worker*/) {
      transpose(view_of(sketch_.dense).col_range(first, count), lazy.value.row_range(first, count));
    });
  });
  return lazy.value;
}

const Projector::Columns& Projector::sparse_by_input() const {
  std::call_once(columns_.made, [&] {
    std::vector<Index> ends(sketch_.inputs + 1);
    for (const auto& row : sketch_.sparse) {
      for (const Sketch::Entry& entry : row) ++ends[entry.input + 1];
    }
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    Columns columns{ends, std::vector<Sketch::Entry>(ends.back())};
    for (std::int32_t output = 0; output < sketch_.outputs; ++output) {
      for (const auto& [input, value] : sketch_.sparse[output])
        columns.entries[ends[input]++] = {output, value};
    }
    columns_.value = std::move(columns);
  });
  return columns_.value;
}

template <class T>
void Projector::apply_structured(Context& context, const DenseRows<T>& rows, View<T> out) const {
  for_row_ranges(context, "projecting", rows.rows, 16 * sketch_.padded,
                 [&](Index first, Index count, int /*worker*/) {
                   cpu::structured_sketch<T>(sketch_, view_of(rows).row_range(first, count),
                                             out.row_range(first, count),
                                             scratch_for<T>(sketch_).data);
                 });
}

template <class T>
void Projector::apply_structured(Context& context, const SparseRows<T>& rows, View<T> out) const {
  // The Hadamard transform fills every row in, so nothing is gained by their zeros.
  const auto by_blocks = [&](Index first, Index count, int /*worker*/) {
    const Array<T> scratch = scratch_for<T>(sketch_);
    const Array<T> dense(std::min(count, cpu::kLineLanes<T>), rows.cols);
    for (Index row = first; row < first + count; row += dense.rows) {
      const View<T> block = dense.row_range(0, std::min(dense.rows, first + count - row));
      densify(rows, row, block);
      cpu::structured_sketch<T>(sketch_, block, out.row_range(row, block.rows), scratch.data);
    }
  };
  if (!sketch_.signs.empty())
    return for_row_ranges(context, "projecting", rows.rows, 16 * sketch_.padded, by_blocks);

  const Columns& columns = sparse_by_input();
  const auto map_row = [&](Index i) {
    std::fill_n(out.row(i), out.cols, T{0});
    for (Index at = rows.starts[i]; at < rows.starts[i + 1]; ++at) {
      for (Index e = columns.starts[rows.columns[at]]; e < columns.starts[rows.columns[at] + 1];
           ++e) {
        out(i, columns.entries[e].input) +=
            rows.values[at] * static_cast<T>(columns.entries[e].value);
      }
    }
  };
  for_row_ranges(context, "projecting", rows.rows, out.cols + 64 * entries_per_row(rows),
                 [&](Index first, Index count, int /*worker*/) {
                   for (Index i = first; i < first + count; ++i) map_row(i);
                 });
}

template <class R>
void Projector::apply(Context& context, const R& rows, View<ValueOf<R>> out) const {
  if (!sketch_.sparse.empty()) return apply_structured(context, rows, out);
  const linalg::BlasSession session;
  const auto matrix = dense_by_input<ValueOf<R>>(context.pool());
  for_row_ranges(context, "projecting", rows.rows, entries_per_row(rows) * out.cols,
                 [&](Index first, Index count, int /*worker*/) {
                   multiply_rows(rows, first, matrix, out.row_range(first, count));
                 });
}

template void Projector::apply(Context&, const DenseRows<float>&, View<float>) const;
template void Projector::apply(Context&, const DenseRows<double>&, View<double>) const;
template void Projector::apply(Context&, const SparseRows<float>&, View<float>) const;
template void Projector::apply(Context&, const SparseRows<double>&, View<double>) const;

}  // namespace randlearn
