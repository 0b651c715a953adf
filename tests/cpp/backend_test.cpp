// The conformance suite: each operation of each back end, against plain loops.

#include "backend/backend.h"

#include <cmath>

#include "support.h"

namespace randlearn::test {
namespace {

struct CpuFloat {
  using T = float;
  static constexpr bool kGpu = false;
};
struct CpuDouble {
  using T = double;
  static constexpr bool kGpu = false;
};
struct CudaFloat {
  using T = float;
  static constexpr bool kGpu = true;
};
struct CudaDouble {
  using T = double;
  static constexpr bool kGpu = true;
};

struct KindNames {
  template <class K>
  static std::string GetName(int /*index*/) {
    return std::string(K::kGpu ? "Cuda" : "Cpu") +
           (sizeof(typename K::T) == 4 ? "Float" : "Double");
  }
};

template <class K>
class Conformance : public testing::Test {
 protected:
  using T = typename K::T;  // NOLINT(readability-redundant-typename): Clang 14 needs it
  static constexpr double kTolerance = sizeof(T) == 4 ? 2e-4 : 1e-12;

  void SetUp() override {
    if (K::kGpu) need_gpu();
    if (!IsSkipped() && !HasFatalFailure()) backend_ = make_backend<T>(context_);
  }

  Backend<T>& backend() { return *backend_; }
  Array<T> put(const Matrix& matrix) { return backend_->upload(converted<T>(view_of(matrix))); }
  Matrix get(In<T> view) { return matrix_of(backend_->template download<T>(view)); }

 private:
  Context context_{{{"n_jobs", 3}, {"device", K::kGpu ? "cuda" : "cpu"}}};
  std::unique_ptr<Backend<T>> backend_;
};

using Kinds = testing::Types<CpuFloat, CpuDouble, CudaFloat, CudaDouble>;
TYPED_TEST_SUITE(Conformance, Kinds, KindNames);

Matrix leading(const Matrix& a, Index cols) { return matrix_of(view_of(a).col_range(0, cols)); }

Matrix squared(Matrix a) {
  std::for_each_n(a.data(), a.rows() * a.cols(), [](double& value) { value *= value; });
  return a;
}

TYPED_TEST(Conformance, CopiesPartsOfArrays) {
  const Matrix a = normal_matrix(700, 300, 1);
  const auto from = this->put(a);
  const auto to = this->put(Matrix(700, 9));
  this->backend().template copy<typename TypeParam::T>(from.col_range(0, 5), to.col_range(3, 5));
  EXPECT_LT(distance(this->get(to.col_range(3, 5)), leading(a, 5)), 1e-7);
  EXPECT_EQ(this->get(to.col_range(0, 3)), Matrix(700, 3));
}

TYPED_TEST(Conformance, CopiesMoreThanAnyStagingBuffer) {
  for (const Index rows : {2, 3000}) {
    const Matrix a = normal_matrix(rows, 5'000'000 / rows, 1);
    EXPECT_LT(distance(this->get(this->put(a)), a), 1e-7);
  }
}

TYPED_TEST(Conformance, SumsLeftOutSquares) {
  const Matrix residuals = normal_matrix(1500, 6, 15);
  const Matrix scales = normal_matrix(1, 2, 16);
  Matrix leverages = normal_matrix(1500, 3, 17);
  std::for_each_n(leverages.data(), 4500, [](double& value) { value = 0.5 + value / 12; });
  const auto factors = this->backend().template allocate<double>(1, 2);
  this->backend().template copy<double>(view_of(scales), factors);
  const auto sums = this->backend().template allocate<double>(1, 3);
  Matrix expected(1, 3);
  for (const bool dual : {false, true}) {
    this->backend().sum_left_out({this->put(residuals), this->put(leverages), factors, dual}, sums,
                                 dual);
    for (Index i = 0; i < 1500; ++i) {
      for (Index col = 0; col < 6; ++col) {
        const double slack = dual ? leverages(i, col / 2) : 1 - leverages(i, col / 2);
        expected(0, col / 2) += std::pow(scales(0, col % 2) * residuals(i, col) / slack, 2);
      }
    }
    EXPECT_LT(distance(matrix_of(this->backend().template download<double>(sums)), expected),
              this->kTolerance);
  }
}

TYPED_TEST(Conformance, LayerIsShiftedAndScaled) {
  for (const Index inputs : {0, 1, 7, 90}) {
    const Layer layer = mixed_layer(45, inputs);
    const Matrix x = normal_matrix(333, inputs, 2);
    const Matrix shift = normal_matrix(1, layer.neurons(), 3);
    const Matrix scale = normal_matrix(x.rows(), 1, 4);
    Matrix expected = scalar_features(layer, x);
    for (Index i = 0; i < x.rows(); ++i) {
      for (Index j = 0; j < layer.neurons(); ++j) {
        expected(i, j) = (expected(i, j) - shift(0, j)) * scale(i, 0);
      }
    }
    const auto out = this->backend().allocate(x.rows(), layer.neurons());
    this->backend().prepare(layer)->apply(this->put(x), this->put(shift), this->put(scale), out);
    EXPECT_LT(distance(this->get(out), expected), this->kTolerance) << inputs;
  }
}

TYPED_TEST(Conformance, SketchesMatchTheirMatrices) {
  for (const SketchKind kind :
       {SketchKind::gaussian, SketchKind::srht, SketchKind::fjlt, SketchKind::sparse_sign}) {
    for (const Index inputs : {1, 150, 9000}) {
      const Sketch sketch = draw_sketch(this->backend().context().pool(), kind, inputs,
                                        std::min<Index>(inputs, 12), 100, 5);
      const Matrix x = normal_matrix(70, inputs, 6);
      const auto out = this->backend().allocate(x.rows(), sketch.outputs);
      this->backend().prepare(sketch)->apply(this->put(x), out);
      // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of the unique_ptr
      EXPECT_LT(distance(this->get(out), product(x, sketch_matrix(sketch))), this->kTolerance)
          << inputs;
    }
  }
}

TYPED_TEST(Conformance, Multiplies) {
  for (const Index count : {1, 31}) {
    const Matrix a = normal_matrix(901, 130, 7);
    const Matrix b = normal_matrix(count, 130, 8);
    const Matrix e = normal_matrix(count, 120, 9);
    const auto c = this->backend().allocate(a.rows(), count);
    this->backend().multiply(this->put(a), this->put(b), c, Rounding::coarse);
    EXPECT_LT(distance(this->get(c), product(a, b)),
              this->kTolerance + 50 * this->backend().coarse_epsilon());
    this->backend().multiply(this->put(a), this->put(b), c, Rounding::full);
    EXPECT_LT(distance(this->get(c), product(a, b)), this->kTolerance);

    const auto both = this->backend().allocate(a.rows(), 2 * count);
    this->backend().multiply_with_squares(this->put(a), this->put(b), both.col_range(0, count),
                                          this->put(e), both.col_range(count, count));
    EXPECT_LT(distance(this->get(both.col_range(0, count)), product(a, b)), this->kTolerance);
    EXPECT_LT(
        distance(this->get(both.col_range(count, count)), product(squared(leading(a, 120)), e)),
        this->kTolerance);
  }
}

TYPED_TEST(Conformance, TriangularNormsIgnoreTheUpperPart) {
  const Matrix a = normal_matrix(1100, 77, 10);
  const Matrix factor = normal_matrix(77, 77, 11);
  Matrix ones(1, 77);
  std::fill_n(ones.data(), 77, 1);
  const auto norms = this->backend().allocate(a.rows(), 1);
  this->backend().triangular_norms(this->put(a), this->put(factor), norms);
  EXPECT_LT(distance(this->get(norms), product(squared(product(a, lower_part(factor))), ones)),
            this->kTolerance);
}

TYPED_TEST(Conformance, AccumulatesOverBlocks) {
  const Matrix a = normal_matrix(600, 150, 12);
  const Matrix b = normal_matrix(600, 40, 13);
  const auto left = this->put(a);
  const auto right = this->put(b);
  const auto gram = this->backend().template allocate<double>(150, 150);
  const auto cross = this->backend().template allocate<double>(150, 40);
  for (const Index first : {0, 300}) {
    const auto block = left.row_range(first, 300);
    this->backend().accumulate(block, block, gram, first > 0);
    this->backend().accumulate(block, right.row_range(first, 300), cross, first > 0);
  }
  const auto fetch = [&](In<double> sum) {
    return matrix_of(this->backend().template download<double>(sum));
  };
  EXPECT_LT(distance(lower_part(fetch(gram)), lower_part(product(transposed(a), transposed(a)))),
            this->kTolerance);
  EXPECT_LT(distance(fetch(cross), product(transposed(a), transposed(b))), this->kTolerance);
}

// The rows and their grid, in a back end's memory.
template <class T>
std::pair<Array<float>, Array<float>> put_bytes(Backend<T>& backend, ByteRows& given) {
  std::pair there(backend.template allocate<float>(given.rows.rows, given.rows.cols),
                  backend.template allocate<float>(2, given.axes.cols));
  backend.template copy<float>(given.rows, there.first);
  backend.template copy<float>(given.axes, there.second);
  given.grid.gains = there.second.row_range(0, 1);
  given.grid.offsets = there.second.row_range(1, 1);
  return there;
}

template <class T>
Matrix byte_sums(Backend<T>& backend, ByteRows& given) {
  const auto there = put_bytes(backend, given);
  const auto sum = backend.template allocate<double>(given.rows.cols, given.rows.cols);
  for (const Index start : {0, 5}) {
    backend.accumulate_bytes(
        start == 0 ? 5 : given.rows.rows - 5,
        [&](Index first, View<float> room) {
          return there.first.row_range(start + first, room.rows);
        },
        given.grid, sum, start > 0);
  }
  return lower_part(matrix_of(backend.template download<double>(sum)));
}

TYPED_TEST(Conformance, SumsOfBytesAreExact) {
  ByteRows given(301, 45, false);
  EXPECT_EQ(distance(byte_sums(this->backend(), given), given.sums()), 0);
  given.rows(200, 3) = 3;
  EXPECT_TRUE(std::isnan(byte_sums(this->backend(), given)(0, 0)));
}

TYPED_TEST(Conformance, SumsOfBytesGoBeyond32Bits) {
  ByteRows given(140'000, 2, true);
  const Matrix sums = byte_sums(this->backend(), given);
  EXPECT_EQ(sums(1, 1), 0.25 * 140'000 * 128 * 128);
  EXPECT_EQ(sums(1, 0), -0.25 * 140'000 * 128 * 127);
  EXPECT_EQ(sums(4, 1), 0.25 * 140'000 * 128 * 16383);
}

TYPED_TEST(Conformance, RoundedFeaturesAreWholeStepsAndNearest) {
  ByteRows given(40, 21, false);
  given.rows(0, 21) = 0.125;  // whose weight of 1/64 makes the steps 8 times as fine
  const auto there = put_bytes(this->backend(), given);
  this->backend().round_to_bytes(there.first, given.grid);
  const Array<float> rounded = this->backend().template download<float>(there.first);
  for (Index i = 0; i < rounded.rows; ++i) {
    const double root = given.rows(i, 21);
    const double factor = std::exp2(-std::ceil(std::log2(root * root)) / 2);
    for (Index j = 0; j < 21; ++j) {
      const double steps = factor * (rounded(i, j) * given.axes(0, j) + root * given.axes(1, j));
      ASSERT_NEAR(steps, std::rint(steps), 1e-3);
      ASSERT_LE(std::abs(rounded(i, j) - given.rows(i, j)) * given.axes(0, j) * factor, 0.501);
    }
    for (Index j = 21; j < 24; ++j) ASSERT_EQ(rounded(i, j), given.rows(i, j));
  }
}

TYPED_TEST(Conformance, EigenvectorsAreOrthonormalAndBelongToTheirValues) {
  for (const Index n : {1, 2, 65, 300}) {
    const Matrix root = normal_matrix(n, n, 14);
    Matrix a = product(root, root);
    std::for_each_n(a.data(), n * n, [&](double& value) { value /= static_cast<double>(n); });
    for (const double least : {-HUGE_VAL, 1.0, 1e9}) {
      const auto lower = converted<typename TypeParam::T>(view_of(a));
      for (Index i = 0; i < n; ++i) std::fill(lower.row(i) + i + 1, lower.row(i) + n, NAN);
      const auto eigen = this->backend().eigen(lower, least);
      ASSERT_TRUE(std::is_sorted(eigen.values.begin(), eigen.values.end()));
      const Index kept = std::count_if(eigen.values.begin(), eigen.values.end(),
                                       [&](double value) { return value >= least; });
      ASSERT_EQ(eigen.vectors.rows, std::max<Index>(kept, 1));
      const Matrix vectors = matrix_of(eigen.vectors);
      Matrix scaled = vectors;
      Matrix identity(vectors.rows(), vectors.rows());
      for (Index i = 0; i < vectors.rows(); ++i) {
        for (double& value : scaled.row(i)) value *= eigen.values[n - vectors.rows() + i];
        identity(i, i) = 1;
      }
      EXPECT_LT(distance(product(vectors, a), scaled), this->kTolerance);
      EXPECT_LT(distance(product(vectors, vectors), identity), this->kTolerance);
    }
  }
}

}  // namespace
}  // namespace randlearn::test
