#include "readout/design.h"

namespace randlearn {

template <class T>
In<T> Design<T>::block(Index first) {
  const Index index = first / shape_.block_rows;
  if (index < std::ssize(kept_)) return kept_[index].block;
  const Index rows = std::min(shape_.block_rows, shape_.rows - first);
  if (keep_ && index == std::ssize(kept_)) {
    if (auto budget = backend_.context().reserve_cache(rows * shape_.cols() * Index{sizeof(T)})) {
      Array<T> block = backend_.allocate(rows, shape_.cols());
      fill_(first, block);
      kept_.push_back({std::move(budget), std::move(block)});
      return kept_.back().block;
    }
  }
  if (buffer_.empty()) buffer_ = backend_.allocate(shape_.block_rows, shape_.cols());
  fill_(first, buffer_.row_range(0, rows));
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
DesignPtr<T> project(DesignPtr<T> source, In<T> basis, Rounding rounding) {
  Backend<T>& backend = source->backend();
  typename Design<T>::Shape shape = source->shape();
  shape.features = basis.rows;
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
