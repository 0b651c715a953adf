#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <numeric>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "randlearn/matrix.h"

/// Marks a function that GPU kernels call too.
#ifdef __CUDACC__
#define RANDLEARN_SHARED __host__ __device__
#else
#define RANDLEARN_SHARED
#endif

namespace randlearn {

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }

/// Of the float and the double form of a function, the one for `T`. Neither Fortran nor Highway's
/// dispatch knows templates.
template <class T, class Single, class Double>
constexpr auto form_for(std::pair<Single, Double> forms) {
  return std::get < std::is_same_v<T, float> ? 0 : 1 > (forms);
}

/// A borrowed row-major matrix. As with `std::span`, a const view can still write its values.
template <class T>
struct View {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index stride = 0;

  RANDLEARN_SHARED T& operator()(Index row, Index col) const { return data[row * stride + col]; }
  [[nodiscard]] T* row(Index row) const { return data + row * stride; }
  [[nodiscard]] View row_range(Index first, Index count) const {
    return {row(first), count, cols, stride};
  }
  [[nodiscard]] View col_range(Index first, Index count) const {
    return {data + first, rows, count, stride};
  }
  [[nodiscard]] View corner(Index row_count, Index col_count) const {
    return {data, row_count, col_count, stride};
  }
  operator View<const T>() const { return {data, rows, cols, stride}; }
};

/// A read-only argument that takes no part in deducing `T`, so that any view converts to it.
template <class T>
using In = std::type_identity_t<View<const T>>;

inline View<double> view_of(Matrix& m) { return {m.data(), m.rows(), m.cols(), m.cols()}; }
inline View<const double> view_of(const Matrix& m) {
  return {m.data(), m.rows(), m.cols(), m.cols()};
}

/// A vector as a matrix of one row.
template <class T>
View<T> view_of(std::vector<T>& v) {
  return {v.data(), 1, std::ssize(v), std::ssize(v)};
}

template <class T>
View<const T> view_of(const std::vector<T>& v) {
  return {v.data(), 1, std::ssize(v), std::ssize(v)};
}

/// Uninitialised memory aligned to a cache line. Large blocks ask for huge pages, because a fit
/// touches tens of fresh megabytes and faulting them in 4 kB at a time costs as much as a kernel.
std::shared_ptr<void> allocate_host(std::size_t bytes);

/// For memory from elsewhere that has not been touched yet, so that it takes fewer page faults.
void prefer_huge_pages(void* start, std::size_t bytes);

/// A view that owns its memory, on the host or on a device.
template <class T>
class Array : public View<T> {
 public:
  Array() = default;
  /// Uninitialised host memory, without padding.
  Array(Index rows, Index cols) : Array(allocate_host(rows * cols * sizeof(T)), rows, cols, cols) {}
  Array(std::shared_ptr<void> memory, Index rows, Index cols, Index stride)
      : memory_(std::move(memory)) {
    static_cast<View<T>&>(*this) = {static_cast<T*>(memory_.get()), rows, cols, stride};
  }

  Array(Array&&) noexcept = default;
  Array& operator=(Array&&) noexcept = default;
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() = default;

  static Array zeros(Index rows, Index cols) {
    Array array(rows, cols);
    std::fill_n(array.data, rows * cols, T{0});
    return array;
  }

  /// Forgets the first rows. Their memory stays in use.
  void drop_rows(Index count) {
    this->data = this->row(count);
    this->rows -= count;
  }

  [[nodiscard]] bool empty() const { return memory_ == nullptr; }

 private:
  std::shared_ptr<void> memory_;
};

/// Copies between host matrices of one shape, converting the type.
template <class From, class To>
void convert(View<From> from, View<To> to) {
  for (Index i = 0; i < from.rows; ++i) {
    std::transform(from.row(i), from.row(i) + from.cols, to.row(i),
                   [](From value) { return static_cast<To>(value); });
  }
}

template <class To, class From>
Array<To> converted(View<From> from) {
  Array<To> to(from.rows, from.cols);
  convert(from, to);
  return to;
}

template <class From>
Matrix matrix_of(const View<From>& from) {
  Matrix to(from.rows, from.cols);
  convert(from, view_of(to));
  return to;
}

/// `to = fromᵀ`, in tiles that stay in cache.
template <class From, class To>
void transpose(View<From> from, View<To> to) {
  constexpr Index kTile = 16;
  for (Index first = 0; first < from.rows; first += kTile) {
    const Index last = std::min(first + kTile, from.rows);
    for (Index j = 0; j < from.cols; ++j) {
      for (Index i = first; i < last; ++i) to(j, i) = static_cast<To>(from(i, j));
    }
  }
}

/// y += factor · x
template <class T>
void add_multiple(T factor, const T* x, T* y, Index count) {
  for (Index j = 0; j < count; ++j) y[j] += factor * x[j];
}

/// In partial sums that fill a cache line, and so vectorise.
template <class T>
T dot(const T* a, const T* b, Index count) {
  constexpr Index kSums = 64 / sizeof(T);
  std::array<T, kSums> sums{};
  Index j = 0;
  for (; j + kSums <= count; j += kSums) {
    for (Index k = 0; k < kSums; ++k) sums[k] += a[j + k] * b[j + k];
  }
  return std::inner_product(a + j, a + count, b + j,
                            std::accumulate(sums.begin(), sums.end(), T{0}));
}

template <class... Values>
void set_row(Matrix& matrix, Index row, Values... values) {
  Index col = 0;
  ((matrix(row, col++) = static_cast<double>(values)), ...);
}

}  // namespace randlearn
