#include "features/projection/subspace.h"

#include <cmath>

#include "linalg/blas.h"

namespace randlearn {
namespace {

template <class T>
void transposed_product(Backend<T>& backend, In<T> image, const DenseRows<T>& matrix,
                        View<double> out) {
  constexpr Index kBlock = 16384;  // so that float32 sums stay short
  for (Index first = 0; first < matrix.rows; first += kBlock) {
    const Index count = std::min(kBlock, matrix.rows - first);
    backend.accumulate(image.row_range(first, count), view_of(matrix).row_range(first, count), out,
                       first > 0);
  }
}

// Each thread has its own columns of the image, so no two add to one sum.
template <class T>
void transposed_product(Backend<T>& backend, In<T> image, const SparseRows<T>& matrix,
                        View<double> out) {
  ThreadPool& pool = backend.context().pool();
  pool.run_ranges(image.cols, round_up(ceil_div(image.cols, pool.threads()), 8),
                  [&](Index first, Index count, int /*worker*/) {
                    const Array<T> sums = Array<T>::zeros(matrix.cols, count);
                    for (Index i = 0; i < matrix.rows; ++i) {
                      for (Index at = matrix.starts[i]; at < matrix.starts[i + 1]; ++at) {
                        add_multiple(matrix.values[at], image.row(i) + first,
                                     sums.row(matrix.columns[at]), count);
                      }
                    }
                    transpose(sums, out.row_range(first, count));
                  });
}

void scale_row(View<double> rows, Index i, double factor) {
  for (Index j = 0; j < rows.cols; ++j) rows(i, j) *= factor;
}

}  // namespace

template <class R>
Subspace<R>::Subspace(Context& context, const R& matrix, double size)
    : context_(context),
      matrix_(matrix),
      size_(size),
      backend_(make_backend<T>(context)),
      exact_(make_backend<double>(context)),
      basis_(0, matrix.cols) {}

template <class R>
void Subspace<R>::deflate(View<double> block) {
  if (dimension() == 0) return;
  const Array<double> amounts(block.rows, dimension());
  const Array<double> inside(block.rows, block.cols);
  context_.pool().run_ranges(block.rows,
                             std::max<Index>(16, ceil_div(block.rows, context_.threads())),
                             [&](Index first, Index count, int /*worker*/) {
                               linalg::multiply_nt<double>(block.row_range(first, count), basis_,
                                                           amounts.row_range(first, count));
                               linalg::multiply<double>(amounts.row_range(first, count), basis_,
                                                        inside.row_range(first, count));
                               for (Index i = first; i < first + count; ++i)
                                 add_multiple(-1.0, inside.row(i), block.row(i), block.cols);
                             });
}

// Twice, because what is left the first time may be rounding error. A direction that loses half its
// length the second time was.
template <class R>
Array<double> Subspace<R>::complement(In<double> block) {
  const Array<double> rest = converted<double>(block);
  deflate(rest);
  const Array<double> rough = linalg::leading_row_space(context_, rest, rest.rows);
  deflate(rough);
  const Array<double> gram(rough.rows, rough.rows);
  exact_->multiply(rough, rough, gram, Rounding::full);
  const linalg::Eigen<double> eigen = linalg::eigen<double>(context_, gram);
  const Index lost = std::ranges::lower_bound(eigen.values, 0.25) - eigen.values.begin();
  for (Index i = lost; i < rough.rows; ++i)
    scale_row(eigen.vectors, i, 1 / std::sqrt(eigen.values[i]));
  Array<double> result(rough.rows - lost, rough.cols);
  linalg::multiply<double>(eigen.vectors.row_range(lost, result.rows), rough, result);
  return result;
}

template <class R>
Array<ValueOf<R>> Subspace<R>::image_of(In<double> block) {
  const Array<T> columns(block.cols, block.rows);
  transpose(block, columns);
  Array<T> image(matrix_.rows, block.rows);
  const auto unit = static_cast<T>(1 / size_);
  for_row_ranges(context_, "multiplying", matrix_.rows, entries_per_row(matrix_) * block.rows,
                 [&](Index first, Index count, int /*worker*/) {
                   multiply_rows(matrix_, first, columns, image.row_range(first, count));
                   std::transform(image.row(first), image.row(first + count), image.row(first),
                                  [unit](T value) { return value * unit; });
                 });
  return image;
}

template <class R>
Array<double> Subspace<R>::pull_back(In<T> image) {
  Array<double> block(image.cols, matrix_.cols);
  transposed_product<T>(*backend_, image, matrix_, block);
  for (Index i = 0; i < block.rows; ++i) scale_row(block, i, 1 / size_);
  return block;
}

template <class R>
void Subspace<R>::append(In<double> block, Array<T> image) {
  Array<double> basis(dimension() + block.rows, block.cols);
  convert(basis_, basis);
  convert(block, basis.row_range(dimension(), block.rows));
  basis_ = std::move(basis);
  images_.push_back(std::move(image));
}

template <class R>
void Subspace<R>::gather_images(Index first, View<double> out) const {
  Index col = 0;
  for (const Array<T>& image : images_) {
    convert(image.row_range(first, out.rows), out.col_range(col, image.cols));
    col += image.cols;
  }
}

template <class R>
Array<double> Subspace<R>::left_vectors(In<double> amounts) {
  constexpr Index kBlock = 512;
  Array<double> left(matrix_.rows, amounts.rows);
  const Array<double> buffers(context_.threads() * kBlock, dimension());
  context_.pool().run_ranges(left.rows, kBlock, [&](Index first, Index count, int worker) {
    const View<double> images = buffers.row_range(worker * kBlock, count);
    gather_images(first, images);
    linalg::multiply_nt<double>(images, amounts, left.row_range(first, count));
  });
  return left;
}

template <class R>
linalg::Svd Subspace<R>::decompose(
    const std::function<Index(const std::vector<double>&)>& rank_of) {
  const Index size = dimension();
  const Array<double> gram(size, size);
  const Array<double> buffer(std::min<Index>(matrix_.rows, 2048), size);
  for (Index first = 0; first < matrix_.rows; first += buffer.rows) {
    const View<double> images = buffer.row_range(0, std::min(buffer.rows, matrix_.rows - first));
    context_.pool().run_ranges(images.rows, 256, [&](Index row, Index count, int /*worker*/) {
      gather_images(first + row, images.row_range(row, count));
    });
    exact_->accumulate(images, images, gram, first > 0);
  }
  const linalg::Eigen<double> eigen = linalg::eigen<double>(context_, gram);
  linalg::Svd svd;
  for (Index i = 0; i < std::min(size, matrix_.rows); ++i) {
    svd.values.push_back(std::sqrt(std::max(0.0, eigen.values[size - 1 - i])));
  }
  Index rank = rank_of(svd.values);
  // The Gram matrix is several times faster than an SVD, but squares the condition number.
  const auto cut = std::min<Index>(rank, std::ssize(svd.values) - 1);
  if (svd.values[cut] > 1e-3 * svd.values[0]) {
    svd.right = Array<double>(rank, size);
    const Array<double> amounts(rank, size);
    for (Index i = 0; i < rank; ++i) {
      std::copy_n(eigen.vectors.row(size - 1 - i), size, svd.right.row(i));
      std::copy_n(svd.right.row(i), size, amounts.row(i));
      scale_row(amounts, i, 1 / svd.values[i]);
    }
    svd.left = left_vectors(amounts);
  } else {
    const Array<double> images(matrix_.rows, size);
    gather_images(0, images);
    svd = linalg::svd(context_, images);
    rank = rank_of(svd.values);
    svd.left.cols = rank;
  }
  svd.values.resize(rank);
  Array<double> right(rank, matrix_.cols);
  linalg::multiply<double>(svd.right.row_range(0, rank), basis_, right);
  svd.right = std::move(right);
  return svd;
}

template class Subspace<DenseRows<float>>;
template class Subspace<DenseRows<double>>;
template class Subspace<SparseRows<float>>;
template class Subspace<SparseRows<double>>;

}  // namespace randlearn
