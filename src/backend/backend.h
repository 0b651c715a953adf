#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "backend/bytes.h"
#include "backend/functors.h"
#include "backend/layer.h"
#include "core/array.h"
#include "core/context.h"
#include "linalg/eigen.h"
#include "random/sketch.h"

namespace randlearn {

/// A hidden layer in the form that a back end computes fastest.
template <class T>
class LayerKernel {
 public:
  virtual ~LayerKernel() = default;

  /// outᵢⱼ = (hⱼ(xᵢ) − shiftⱼ) · scaleᵢ. `shift` is one row and `scale` one column.
  virtual void apply(In<T> x, In<T> shift, In<T> scale, View<T> out) = 0;
};

/// A sketch in the form that a back end computes fastest.
template <class T>
class SketchKernel {
 public:
  virtual ~SketchKernel() = default;

  /// Maps each row of `in` to a row of `out`.
  virtual void apply(In<T> in, View<T> out) = 0;
};

/// Whether a product may round its operands to `Backend::coarse_epsilon`.
enum class Rounding { full, coarse };

/// The block-sized operations that a fit is made of. Algorithms call them from one thread, and each
/// uses the whole device. Views are of the back end's memory, unless said otherwise.
template <class T>
class Backend {
 public:
  explicit Backend(Context& context) : context_(context) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] Context& context() const { return context_; }

  /// How many rows of `cols` values make a block.
  [[nodiscard]] virtual Index block_rows(Index cols) const = 0;

  /// The spacing near 1 of a faster, shorter number format, such as TF32. 0 if there is none.
  [[nodiscard]] virtual double coarse_epsilon() const = 0;

  /// Uninitialised, with each row aligned to a cache line.
  template <class U = T>
  Array<U> allocate(Index rows, Index cols) {
    constexpr Index kLine = 64 / sizeof(U);
    Index stride = round_up(cols, kLine);
    if (stride % (32 * kLine) == 0) stride += kLine;  // or all rows would share a few cache sets
    return {allocate_bytes(rows * stride * sizeof(U)), rows, cols, stride};
  }

  /// Either side may be on the host.
  template <class U>
  void copy(In<U> from, View<U> to) {
    copy_bytes(bytes_of<const char>(from), bytes_of<char>(to));
  }

  Array<T> upload(In<T> host) {
    Array<T> array = allocate(host.rows, host.cols);
    copy<T>(host, array);
    return array;
  }

  template <class U = T>
  Array<U> download(In<U> view) {
    Array<U> host(view.rows, view.cols);
    copy<U>(view, host);
    return host;
  }

  /// As `upload` and `download`, but free where the back end works in host memory.
  Array<T> from_host(Array<T> host) { return is_host() ? std::move(host) : upload(host); }

  template <class U>
  Array<U> to_host(Array<U> array) {
    return is_host() ? std::move(array) : download<U>(array);
  }

  /// The values for the host to read: in place, or else in `buffer`.
  In<T> on_host(In<T> view, Array<T>& buffer) {
    if (is_host()) return view;
    buffer = download<T>(view);
    return buffer;
  }

  virtual std::unique_ptr<LayerKernel<T>> prepare(const Layer& layer) = 0;
  /// The sketch must outlive the kernel.
  std::unique_ptr<SketchKernel<T>> prepare(const Sketch& sketch) {
    if (sketch.sparse.empty()) return std::make_unique<DenseSketch>(*this, sketch);
    return prepare_structured(sketch);
  }

  /// c = a · bᵀ
  virtual void multiply(In<T> a, In<T> b, View<T> c, Rounding rounding) = 0;

  /// c = a · bᵀ and d = (a ∘ a) · eᵀ, where e has the leading columns of a.
  virtual void multiply_with_squares(In<T> a, In<T> b, View<T> c, In<T> e, View<T> d) = 0;

  /// The squared length of each row of a · lowerᵀ, as one column.
  virtual void triangular_norms(In<T> a, In<T> lower, View<T> norms) = 0;

  /// sum = aᵀ · b, or with `add` sum += aᵀ · b. If `a` is `b`, only the lower triangle is defined.
  virtual void accumulate(In<T> a, In<T> b, View<double> sum, bool add) = 0;

  /// The same for the product of `rows` rows with themselves once they are bytes, which is exact.
  /// The features' sums are in steps of the grid. A value beyond its range makes sum(0, 0) NaN.
  /// The CPU calls `compute` from all its threads at once, for a few rows each.
  virtual void accumulate_bytes(Index rows, const ComputeRows& compute, const ByteGrid& grid,
                                View<double> sum, bool add) = 0;

  /// Moves each feature to the value that its byte stands for, with the row taken times its
  /// `row_factor`. The CPU does so on the calling thread, which may be any.
  virtual void round_to_bytes(View<float> rows, const ByteGrid& grid) = 0;

  /// For each penalty, the sum over the rows of `square`. It starts `sums`, or is added to them.
  virtual void sum_left_out(const LeftOutSquare<T>& square, View<double> sums, bool add) = 0;

  /// Returns once all the work so far is done. Then another back end may use what it wrote.
  virtual void wait() {}

  /// As `linalg::eigen`, from and to the host.
  virtual linalg::Eigen<T> eigen(View<T> lower, double least) = 0;

 protected:
  [[nodiscard]] virtual bool is_host() const = 0;
  virtual std::unique_ptr<SketchKernel<T>> prepare_structured(const Sketch& sketch) = 0;
  virtual std::shared_ptr<void> allocate_bytes(std::size_t bytes) = 0;
  virtual void copy_bytes(View<const char> from, View<char> to) = 0;

 private:
  class DenseSketch final : public SketchKernel<T> {
   public:
    DenseSketch(Backend& backend, const Sketch& sketch)
        : backend_(backend), matrix_(backend.from_host(converted<T>(view_of(sketch.dense)))) {}

    void apply(In<T> in, View<T> out) override {
      backend_.multiply(in, matrix_, out, Rounding::full);
    }

   private:
    Backend& backend_;
    Array<T> matrix_;
  };

  template <class Byte, class U>
  static View<Byte> bytes_of(View<U> view) {
    constexpr Index kSize = sizeof(U);
    return {reinterpret_cast<Byte*>(view.data), view.rows, view.cols * kSize, view.stride * kSize};
  }

  template <class U>
  friend std::unique_ptr<Backend<U>> make_backend(Context& context);

  Context& context_;
  // Any device leaves some algebra to the host. A plugin has its own copy of the count of sessions,
  // so `make_backend` opens this one.
  std::shared_ptr<void> blas_session_;
};

/// The back end of the context's device. Throws DeviceError if that cannot be used.
template <class T>
std::unique_ptr<Backend<T>> make_backend(Context& context);

/// Of the context's device, with the default budget for the cache.
Capacity capacity_of(const Context& context);

/// The values of `device` that work here.
std::vector<std::string> available_devices();

}  // namespace randlearn
