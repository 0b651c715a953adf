#include "backend/cuda/algebra.h"
#include "backend/cuda/kernels.h"
#include "backend/plugin.h"
#include "core/fail.h"

// Temporaries are allocated where they are needed. That is cheap, because the stream's allocator
// hands the same memory back for the next block.

namespace randlearn::cuda {
namespace {

template <class U, class T, class Values>
Array<U> upload_row(Backend<T>& backend, const Values& values) {
  Array<U> row = backend.template allocate<U>(1, std::ssize(values));
  backend.template copy<U>(converted<U>(view_of(values)), row);
  return row;
}

template <class T>
Array<T> ones(Lane& lane, Index rows, Index cols) {
  Array<T> array = lane.allocate<T>(rows, cols);
  fill(lane.stream(), array, One());
  return array;
}

// The squared length of each row, as one column. `squares` has the shape of `a`, and may be `a`.
template <class T>
void row_norms(Lane& lane, In<T> a, View<T> squares, View<T> norms) {
  fill(lane.stream(), squares, Square<T>{a});
  multiply_nt<T>(lane, squares, ones<T>(lane, 1, a.cols), norms);
}

template <class T>
class HiddenLayer final : public LayerKernel<T> {
 public:
  HiddenLayer(Backend<T>& backend, Lane& lane, const Layer& layer) : lane_(lane) {
    const Array<T> weights(layer.neurons(), layer.inputs());
    std::vector<std::int32_t> activations;
    std::vector<double> offsets;
    std::vector<double> gammas;
    for (const NeuronGroup& group : layer.groups) {
      radial_ = radial_ || group.activation == Activation::rbf;
      for (Index done = 0; done < group.count; ++done) {
        const Index j = std::ssize(offsets);
        const AffineNeuron neuron(layer, group.activation, j);
        for (Index k = 0; k < layer.inputs(); ++k) {
          weights(j, k) = static_cast<T>(neuron.factor * layer.weights(j, k));
        }
        activations.push_back(static_cast<std::int32_t>(group.activation));
        offsets.push_back(neuron.offset);
        gammas.push_back(neuron.gamma);
      }
    }
    weights_ = backend.upload(weights);
    activations_ = upload_row<std::int32_t>(backend, activations);
    offsets_ = upload_row<T>(backend, offsets);
    gammas_ = upload_row<T>(backend, gammas);
  }

  void apply(In<T> x, In<T> shift, In<T> scale, View<T> out) override {
    Array<T> norms;
    if (x.cols > 0) multiply_nt<T>(lane_, x, weights_, out);
    if (x.cols > 0 && radial_) {
      norms = lane_.allocate<T>(x.rows, 1);
      row_norms<T>(lane_, x, lane_.allocate<T>(x.rows, x.cols), norms);
    }
    fill(lane_.stream(), out,
         Neuron<T>{out, norms, activations_, offsets_, gammas_, shift, scale, x.cols > 0});
  }

 private:
  Lane& lane_;
  bool radial_ = false;
  Array<T> weights_;
  Array<std::int32_t> activations_;
  Array<T> offsets_;
  Array<T> gammas_;
};

template <class T>
class StructuredSketch final : public SketchKernel<T> {
 public:
  StructuredSketch(Backend<T>& backend, Lane& lane, const Sketch& sketch)
      : lane_(lane), padded_(sketch.padded), signs_(upload_row<T>(backend, sketch.signs)) {
    std::vector<std::int32_t> starts = {0};
    std::vector<std::int32_t> inputs;
    std::vector<double> values;
    for (const std::vector<Sketch::Entry>& row : sketch.sparse) {
      for (const Sketch::Entry& entry : row) {
        inputs.push_back(entry.input);
        values.push_back(entry.value);
      }
      starts.push_back(static_cast<std::int32_t>(inputs.size()));
    }
    starts_ = upload_row<std::int32_t>(backend, starts);
    inputs_ = upload_row<std::int32_t>(backend, inputs);
    values_ = upload_row<T>(backend, values);
  }

  void apply(In<T> in, View<T> out) override {
    Array<T> mixed;
    if (signs_.cols > 0) {
      mixed = lane_.allocate<T>(in.rows, padded_);
      Array<T> next = lane_.allocate<T>(in.rows, padded_);
      fill(lane_.stream(), mixed, SignedPadding<T>{in, signs_});
      for (Index step = 1; step < padded_; step *= 8) {
        fill(lane_.stream(), next,
             HadamardStage<T>{mixed, step, std::min<Index>(8, padded_ / step)});
        std::swap(mixed, next);
      }
      in = mixed;
    }
    fill(lane_.stream(), out, SparseProduct<T>{in, starts_, inputs_, values_});
  }

 private:
  Lane& lane_;
  Index padded_;
  Array<T> signs_;
  Array<std::int32_t> starts_;
  Array<std::int32_t> inputs_;
  Array<T> values_;
};

template <class T>
class CudaBackend final : public Backend<T> {
 public:
  explicit CudaBackend(Context& context) : Backend<T>(context), lane_(Lane::acquire()) {}

  [[nodiscard]] Index block_rows(Index cols) const override {
    return std::clamp<Index>((Index{256} << 20) / (cols * Index{sizeof(T)}), 1024, 65536);
  }

  [[nodiscard]] double coarse_epsilon() const override { return sizeof(T) == 4 ? 0x1p-10 : 0; }

  std::unique_ptr<LayerKernel<T>> prepare(const Layer& layer) override {
    return std::make_unique<HiddenLayer<T>>(*this, *lane_, layer);
  }

  void multiply(In<T> a, In<T> b, View<T> c, Rounding rounding) override {
    multiply_nt<T>(*lane_, a, b, c, rounding == Rounding::coarse);
  }

  void multiply_with_squares(In<T> a, In<T> b, View<T> c, In<T> e, View<T> d) override {
    const Array<T> squares = this->allocate(a.rows, e.cols);
    fill(lane_->stream(), squares, Square<T>{a});
    multiply_nt<T>(*lane_, a, b, c);
    multiply_nt<T>(*lane_, squares, e, d);
  }

  void triangular_norms(In<T> a, In<T> lower, View<T> norms) override {
    const Array<T> product = this->allocate(a.rows, a.cols);
    multiply_triangular<T>(*lane_, a, lower, product);
    row_norms<T>(*lane_, product, product, norms);
  }

  // A GPU adds a product's terms one after another, so float32 goes in short runs of rows.
  void accumulate(In<T> a, In<T> b, View<double> sum, bool add) override {
    const bool symmetric = a.data == b.data && a.cols == b.cols;
    const Index run = sizeof(T) == 4 ? 2048 : a.rows;
    const Array<T> part = this->allocate(a.cols, b.cols);
    for (Index first = 0; first < a.rows; first += run) {
      const Index rows = std::min(run, a.rows - first);
      if (symmetric) {
        gram_lower<T>(*lane_, a.row_range(first, rows), part);
      } else {
        multiply_tn<T>(*lane_, a.row_range(first, rows), b.row_range(first, rows), part);
      }
      fill(lane_->stream(), sum, Merge<T>{sum, part, add || first > 0, symmetric});
    }
  }

  void accumulate_bytes(Index rows, const ComputeRows& compute, const ByteGrid& grid,
                        View<double> sum, bool add) override {
    constexpr Index kRun = 65536;  // rows whose products cannot overflow 32 bits
    const Index digits = kDigits * (sum.cols - grid.features);
    const Index side = round_up(grid.features + digits + 1, 16);
    const Array<std::int32_t> part = lane_->allocate<std::int32_t>(side, side);
    const TailProduct<std::int32_t> tail{part.row_range(grid.features, digits), grid.features,
                                         grid.features};
    for (Index first = 0; first < rows; first += kRun) {
      const In<float> block = compute(first, {nullptr, std::min(kRun, rows - first), sum.cols});
      const Array<std::int8_t> bytes = lane_->allocate<std::int8_t>(side, round_up(block.rows, 16));
      fill(lane_->stream(), bytes, Byte{block, grid});
      multiply_bytes(*lane_, bytes, part);
      fill(lane_->stream(), sum, MergeBytes{sum, part, tail, grid.factor, add || first > 0});
    }
  }

  void round_to_bytes(View<float> rows, const ByteGrid& grid) override {
    fill(lane_->stream(), rows.col_range(0, grid.features), RoundedFeature{rows, grid});
  }

  void sum_left_out(const LeftOutSquare<T>& square, View<double> sums, bool add) override {
    const Index rows = square.leverages.rows;
    const Array<double> squares = lane_->allocate<double>(rows, sums.cols);
    const Array<double> part = lane_->allocate<double>(1, sums.cols);
    fill(lane_->stream(), squares, square);
    multiply_tn<double>(*lane_, ones<double>(*lane_, rows, 1), squares, part);
    fill(lane_->stream(), sums, Merge<double>{sums, part, add, false});
  }

  void wait() override { lane_->wait(); }

  linalg::Eigen<T> eigen(View<T> lower, double least) override {
    this->context().report("factorising", 0);
    if (lower.rows > 24000) {
      fail<DeviceError>(
          "cuSOLVER takes at most 24000 neurons; lower `n_neurons`, or set `sketch_size`");
    }
    for (Index i = 0; i < lower.rows; ++i) {
      std::fill(lower.row(i) + i + 1, lower.row(i) + lower.cols, T{0});
    }
    const Array<T> matrix = this->upload(lower);
    const Array<T> values = this->allocate(1, lower.rows);
    const Array<int> status = this->template allocate<int>(1, 1);
    cuda::eigen<T>(*lane_, matrix, values, status);
    const int info = this->template download<int>(status)(0, 0);
    if (info != 0) fail<SolverError>("cuSOLVER's syevd failed with status {}", info);
    linalg::Eigen<T> result{std::vector<T>(lower.rows), {}};
    this->template copy<T>(values, view_of(result.values));
    const Index first = linalg::count_below(result.values, least);
    result.vectors = this->template download<T>(matrix.row_range(first, lower.rows - first));
    return result;
  }

 private:
  [[nodiscard]] bool is_host() const override { return false; }

  std::unique_ptr<SketchKernel<T>> prepare_structured(const Sketch& sketch) override {
    return std::make_unique<StructuredSketch<T>>(*this, *lane_, sketch);
  }

  std::shared_ptr<void> allocate_bytes(std::size_t bytes) override {
    return lane_->allocate(bytes);
  }

  void copy_bytes(View<const char> from, View<char> to) override {
    lane_->copy(this->context().pool(), from, to);
  }

  std::shared_ptr<Lane> lane_;
};

Plugin::Status probe() {
  const OnCard on_card;
  std::size_t free = 0;
  std::size_t total = 0;
  int major = 0;
  cudaError_t status = cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, kCard);
  int ratio = 0;
  if (status == cudaSuccess) {
    status = cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, kCard);
  }
  if (status == cudaSuccess) status = cudaMemGetInfo(&free, &total);
  if (status != cudaSuccess) {
    cudaGetLastError();
    return {fmt::format("no NVIDIA GPU can be used ({})", cudaGetErrorString(status))};
  }
  if (major < 8) return {"the GPU is older than compute capability 8.0"};
  // At a ratio of 2, float64 products run on tensor cores, as fast as float32 without them.
  return {{}, {.cache_bytes = static_cast<Index>(free / 2), .fast_float64 = ratio <= 2}};
}

template <class T>
std::unique_ptr<Backend<T>> make(Context& context) {
  return std::make_unique<CudaBackend<T>>(context);
}

}  // namespace
}  // namespace randlearn::cuda

extern "C" [[gnu::visibility("default")]] const randlearn::Plugin randlearn_plugin = {
    randlearn::cuda::probe, randlearn::cuda::make<float>, randlearn::cuda::make<double>};
