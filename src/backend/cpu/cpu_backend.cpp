#include "backend/cpu/cpu_backend.h"

#include <cmath>

#include "backend/cpu/byte_kernel.h"
#include "backend/cpu/gram_kernel.h"
#include "backend/cpu/layer_kernel.h"
#include "backend/cpu/sketch_kernel.h"
#include "linalg/blas.h"

// Every operation splits its block among our threads, each of which calls single-threaded BLAS.

namespace randlearn::cpu {
namespace {

constexpr Index kMegabyte = 1 << 20;

// Rows for each task: an equal share, unless that is too little work to be worth a thread.
Index share(const ThreadPool& pool, Index rows, Index work_per_row) {
  constexpr Index kLeastWork = 1 << 19;
  return std::max(round_up(ceil_div(rows, pool.threads()), 8), kLeastWork / (work_per_row + 1) + 1);
}

// Memory that is reused from block to block.
template <class T>
class Scratch {
 public:
  View<T> get(Index rows, Index cols) {
    const Index stride = round_up(cols, 16);
    if (memory_.cols < rows * stride) memory_ = Array<T>(1, rows * stride);
    return {memory_.data, rows, cols, stride};
  }

 private:
  Array<T> memory_;
};

template <class T>
class HiddenLayer final : public LayerKernel<T> {
 public:
  HiddenLayer(ThreadPool& pool, const Layer& layer) : pool_(pool), packed_(layer) {}

  void apply(In<T> x, In<T> shift, In<T> scale, View<T> out) override {
    const Index grain = share(pool_, x.rows, out.cols * (x.cols + 16));
    pool_.run_ranges(x.rows, grain, [&](Index first, Index count, int /*worker*/) {
      for (Index row = first; row < first + count; row += kLayerGrain) {
        const Index rows = std::min(kLayerGrain, first + count - row);
        layer_features<T>(packed_, x.row_range(row, rows), shift.data, scale.row_range(row, rows),
                          out.row_range(row, rows));
      }
    });
  }

 private:
  ThreadPool& pool_;
  PackedLayer<T> packed_;
};

template <class T>
class StructuredSketch final : public SketchKernel<T> {
 public:
  StructuredSketch(ThreadPool& pool, const Sketch& sketch)
      : pool_(pool),
        sketch_(sketch),
        scratch_(pool.threads(), (sketch.padded + sketch.outputs) * kLineLanes<T>) {}

  void apply(In<T> in, View<T> out) override {
    pool_.run_ranges(in.rows, 4 * kLineLanes<T>, [&](Index first, Index count, int worker) {
      structured_sketch<T>(sketch_, in.row_range(first, count), out.row_range(first, count),
                           scratch_.row(worker));
    });
  }

 private:
  ThreadPool& pool_;
  const Sketch& sketch_;
  Array<T> scratch_;
};

template <class T>
class CpuBackend final : public Backend<T> {
 public:
  explicit CpuBackend(Context& context)
      : Backend<T>(context), pool_(context.pool()), scratch_(context.threads()) {}

  // Large enough that packing and merging cost a few percent, and small enough for the L3 cache.
  // A lone thread has nothing to merge, and is likely to share that cache with other processes.
  [[nodiscard]] Index block_rows(Index cols) const override {
    const Index threads = pool_.threads();
    const Index bytes = (threads == 1 ? 6 : std::clamp<Index>(4 * threads, 16, 64)) * kMegabyte;
    return std::clamp<Index>(bytes / (cols * Index{sizeof(T)}), threads == 1 ? 768 : 1024, 16384);
  }

  [[nodiscard]] double coarse_epsilon() const override { return 0; }

  std::unique_ptr<LayerKernel<T>> prepare(const Layer& layer) override {
    return std::make_unique<HiddenLayer<T>>(pool_, layer);
  }

  void multiply(In<T> a, In<T> b, View<T> c, Rounding /*rounding*/) override {
    pool_.run_ranges(a.rows, share(pool_, a.rows, a.cols * b.rows),
                     [&](Index first, Index count, int /*worker*/) {
                       linalg::multiply_nt<T>(a.row_range(first, count), b,
                                              c.row_range(first, count));
                     });
  }

  void multiply_with_squares(In<T> a, In<T> b, View<T> c, In<T> e, View<T> d) override {
    // Few enough rows to stay in the L2 cache for both products, unless packing `b` costs more.
    const Index grain = std::clamp<Index>(std::max(2 * b.rows, 65536 / a.cols), 48, 1024);
    pool_.run_ranges(a.rows, grain, [&](Index first, Index count, int worker) {
      const View<T> squares = scratch_[worker].get(count, e.cols);
      for (Index i = 0; i < count; ++i) {
        const T* row = a.row(first + i);
        std::transform(row, row + e.cols, squares.row(i), [](T value) { return value * value; });
      }
      linalg::multiply_nt<T>(a.row_range(first, count), b, c.row_range(first, count));
      linalg::multiply_nt<T>(squares, e, d.row_range(first, count));
    });
  }

  void triangular_norms(In<T> a, In<T> lower, View<T> norms) override {
    const Index grain = std::min<Index>(1024, share(pool_, a.rows, a.cols * a.cols / 2));
    pool_.run_ranges(a.rows, grain, [&](Index first, Index count, int worker) {
      const View<T> product = scratch_[worker].get(count, a.cols);
      convert(a.row_range(first, count), product);
      linalg::multiply_triangular<T>(product, lower);
      for (Index i = 0; i < count; ++i) {
        const View<T> row = product.row_range(i, 1);
        linalg::multiply_nt<T>(row, row, norms.row_range(first + i, 1));
      }
    });
  }

  void accumulate(In<T> a, In<T> b, View<double> sum, bool add) override {
    const bool symmetric = a.data == b.data && a.cols == b.cols;
    if (!symmetric || !suits_gram_kernel(a.cols, pool_.threads()))
      return accumulate_by_blas(a, b, symmetric, sum, add);
    if (!add) clear_lower(sum);
    add_gram<T>(pool_, a, sum);
  }

  void accumulate_bytes(Index rows, const ComputeRows& compute, const ByteGrid& grid,
                        View<double> sum, bool add) override {
    if (!add) clear_lower(sum);
    add_byte_gram(pool_, rows, compute, grid, sum);
  }

  void round_to_bytes(View<float> rows, const ByteGrid& grid) override {
    cpu::round_to_bytes(rows, grid);
  }

  void clear_lower(View<double> sum) {
    pool_.run_ranges(sum.rows, 64, [&](Index first, Index count, int /*worker*/) {
      for (Index i = first; i < first + count; ++i) std::fill_n(sum.row(i), i + 1, 0.0);
    });
  }

  // Threads take slices of the rows, each with its own partial product, while those fit in a fixed
  // amount of memory. Beyond that they also take bands of the product. In float64, the first slice
  // goes straight into the sum.
  void accumulate_by_blas(In<T> a, In<T> b, bool symmetric, View<double> sum, bool add) {
    const Index tasks = ceil_div(a.rows, share(pool_, a.rows, a.cols * b.cols / 2));
    const Index affordable =
        std::max<Index>(1, 32 * kMegabyte / (a.cols * b.cols * Index{sizeof(T)}));
    const Index bands = ceil_div(tasks, affordable);
    const Index slices = tasks / bands;
    constexpr Index kDirect = std::is_same_v<T, double> ? 1 : 0;
    const View<T> partials = partials_.get((slices - kDirect) * a.cols, b.cols);
    const auto band_start = [&](Index band) {  // for equal areas
      const double share = static_cast<double>(band) / static_cast<double>(bands);
      return static_cast<Index>(static_cast<double>(a.cols) *
                                (symmetric ? std::sqrt(share) : share));
    };

    pool_.run(slices * bands, [&](Index task, int /*worker*/) {
      const Index slice = task / bands;
      const Index first = a.rows * slice / slices;
      const Index rows = a.rows * (slice + 1) / slices - first;
      const Index top = band_start(task % bands);
      const Index height = band_start(task % bands + 1) - top;
      const Index width = symmetric ? top : b.cols;
      const In<T> left = a.row_range(first, rows).col_range(top, height);
      const auto multiply_into = [&](View<T> out, bool adds) {
        linalg::multiply_tn<T>(left, b.row_range(first, rows).col_range(0, width),
                               out.col_range(0, width), adds);
        if (symmetric) linalg::gram_lower<T>(left, out.col_range(top, height), adds);
      };
      if constexpr (kDirect > 0) {
        if (slice == 0) return multiply_into(sum.row_range(top, height), add);
      }
      multiply_into(partials.row_range((slice - kDirect) * a.cols + top, height), false);
    });

    merge_partials(partials, symmetric, sum.corner(a.cols, b.cols), add || kDirect > 0);
  }

  void merge_partials(In<T> partials, bool symmetric, View<double> sum, bool add) {
    pool_.run_ranges(sum.rows, 1 + 65536 / sum.cols, [&](Index first, Index count, int /*worker*/) {
      for (Index i = first; i < first + count; ++i) {
        const Index width = symmetric ? i + 1 : sum.cols;
        double* total = sum.row(i);
        if (!add) std::fill_n(total, width, 0.0);
        for (Index row = i; row < partials.rows; row += sum.rows) {
          const T* part = partials.row(row);
          for (Index j = 0; j < width; ++j) total[j] += part[j];
        }
      }
    });
  }

  void sum_left_out(const LeftOutSquare<T>& square, View<double> sums, bool add) override {
    constexpr Index kGrain = 512;
    Matrix partial(ceil_div(square.leverages.rows, kGrain), sums.cols);
    pool_.run_ranges(square.leverages.rows, kGrain, [&](Index first, Index count, int /*worker*/) {
      for (Index i = first; i < first + count; ++i) {
        for (Index p = 0; p < sums.cols; ++p) partial(first / kGrain, p) += square(i, p);
      }
    });
    if (!add) std::fill_n(sums.data, sums.cols, 0.0);
    for (Index range = 0; range < partial.rows(); ++range) {
      for (Index p = 0; p < sums.cols; ++p) sums(0, p) += partial(range, p);
    }
  }

  linalg::Eigen<T> eigen(View<T> lower, double least) override {
    return linalg::eigen(this->context(), lower, least);
  }

 private:
  [[nodiscard]] bool is_host() const override { return true; }

  std::unique_ptr<SketchKernel<T>> prepare_structured(const Sketch& sketch) override {
    return std::make_unique<StructuredSketch<T>>(pool_, sketch);
  }

  std::shared_ptr<void> allocate_bytes(std::size_t bytes) override { return allocate_host(bytes); }

  void copy_bytes(View<const char> from, View<char> to) override { copy_on_host(pool_, from, to); }

  ThreadPool& pool_;
  std::vector<Scratch<T>> scratch_;  // one for each worker
  Scratch<T> partials_;
};

}  // namespace

template <class T>
std::unique_ptr<Backend<T>> make_backend(Context& context) {
  return std::make_unique<CpuBackend<T>>(context);
}

template std::unique_ptr<Backend<float>> make_backend(Context&);
template std::unique_ptr<Backend<double>> make_backend(Context&);

}  // namespace randlearn::cpu
