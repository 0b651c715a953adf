#include "readout/design.h"

#include "linalg/blas.h"

namespace randlearn {
namespace {

// Enough rows for a map that multiplies them by a large matrix, or to be worth a thread. No such
// map is very wide, and then a few rows already fill the cache.
Index piece_rows(Index cols) {
  return cols > 8192 ? 12 : round_up(std::max<Index>(192, 32768 / cols), 48);
}

}  // namespace

template <class T>
void Design<T>::fill(Index first, View<T> block) {
  if (!shape_.piecewise) return fill_(first, block);
  backend_.context().pool().run_ranges(block.rows, piece_rows(block.cols),
                                       [&](Index row, Index count, int /*worker*/) {
                                         fill_(first + row, block.row_range(row, count));
                                       });
}

template <class T>
In<T> Design<T>::block(Index first) {
  const Index index = first / shape_.block_rows;
  if (index < std::ssize(kept_)) return kept_[index].block;
  const Index rows = std::min(shape_.block_rows, shape_.rows - first);
  if (keep_ && index == std::ssize(kept_)) {
    if (auto budget = backend_.context().reserve_cache(rows * shape_.cols() * Index{sizeof(T)})) {
      Array<T> block = backend_.allocate(rows, shape_.cols());
      fill(first, block);
      kept_.push_back({std::move(budget), std::move(block)});
      return kept_.back().block;
    }
  }
  if (buffer_.empty()) buffer_ = backend_.allocate(shape_.block_rows, shape_.cols());
  fill(first, buffer_.row_range(0, rows));
  return buffer_.row_range(0, rows);
}

template <class T>
void Design<T>::for_each(std::string_view stage, const std::function<void(Index, In<T>)>& visit) {
  for (Index first = 0; first < shape_.rows; first += shape_.block_rows) {
    backend_.context().report(stage, static_cast<double>(first) / static_cast<double>(shape_.rows));
    visit(first, block(first));
  }
}

template <class T>
void Design<T>::for_runs(std::string_view stage,
                         const std::function<void(Index, Index)>& visit) const {
  const Index step = even_blocks(shape_.rows, std::max<Index>(8192, shape_.block_rows));
  for (Index first = 0; first < shape_.rows; first += step) {
    backend_.context().report(stage, static_cast<double>(first) / static_cast<double>(shape_.rows));
    visit(first, std::min(step, shape_.rows - first));
  }
}

template <class T>
void Design<T>::multiply(std::string_view stage, In<T> map,
                         const std::function<void(Index, In<T>)>& visit) {
  if (!shape_.piecewise || keep_) {
    const Array<T> there = backend_.upload(map);
    const Index step = std::min(shape_.block_rows, backend_.block_rows(map.rows));
    const Array<T> products = backend_.allocate(step, map.rows);
    Array<T> buffer;
    return for_each(stage, [&](Index first, In<T> block) {
      for (Index done = 0; done < block.rows; done += step) {
        const View<T> some = products.row_range(0, std::min(step, block.rows - done));
        backend_.multiply(block.row_range(done, some.rows), there, some, Rounding::full);
        visit(first + done, backend_.on_host(some, buffer));
      }
    });
  }
  ThreadPool& pool = backend_.context().pool();
  const Index cols = shape_.cols();
  std::vector<Array<T>> rooms(pool.threads());
  for_runs(stage, [&](Index first, Index rows) {
    pool.run_ranges(rows, piece_rows(cols), [&](Index row, Index count, int worker) {
      Array<T>& room = rooms[worker];
      if (room.empty()) room = backend_.allocate(piece_rows(cols), cols + map.rows);
      const View<T> products = room.row_range(0, count).col_range(cols, map.rows);
      fill_(first + row, room.corner(count, cols));
      linalg::multiply_nt<T>(room.corner(count, cols), map, products);
      visit(first + row, products);
    });
  });
}

template <>
void Design<float>::accumulate_bytes(const ByteGrid& grid, View<double> sum, bool add) {
  if (!shape_.piecewise || keep_) {
    return for_each("summing", [&](Index first, In<float> block) {
      const auto part = [&](Index row, View<float> room) {
        return block.row_range(row, room.rows);
      };
      backend_.accumulate_bytes(block.rows, part, grid, sum, add || first > 0);
    });
  }
  for_runs("summing", [&](Index first, Index rows) {
    const auto piece = [&](Index row, View<float> room) {
      fill_(first + row, room);
      return In<float>(room);
    };
    backend_.accumulate_bytes(rows, piece, grid, sum, add || first > 0);
  });
}

template <class T>
DesignPtr<T> project(DesignPtr<T> source, In<T> basis, Rounding rounding) {
  Backend<T>& backend = source->backend();
  typename Design<T>::Shape shape = source->shape();
  shape.features = basis.rows;
  shape.piecewise = false;
  auto matrix = std::make_shared<Array<T>>(backend.upload(basis));
  auto fill = [&backend, source = std::move(source), matrix, rounding](Index first, View<T> out) {
    const In<T> in = source->block(first);
    const Index tail = out.cols - matrix->rows;
    backend.multiply(in.col_range(0, matrix->cols), *matrix, out.col_range(0, matrix->rows),
                     rounding);
    backend.template copy<T>(in.col_range(in.cols - tail, tail), out.col_range(matrix->rows, tail));
  };
  return std::make_shared<Design<T>>(backend, shape, std::move(fill));
}

template class Design<float>;
template class Design<double>;
template DesignPtr<float> project(DesignPtr<float>, In<float>, Rounding);
template DesignPtr<double> project(DesignPtr<double>, In<double>, Rounding);

}  // namespace randlearn
