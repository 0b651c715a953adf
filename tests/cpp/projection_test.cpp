#include "randlearn/projection.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <random>

#include "randlearn/error.h"
#include "randlearn/svd.h"

namespace randlearn {
namespace {

// About a third of the entries are not zero.
Matrix scattered_matrix(Index rows, Index cols) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  Matrix matrix(rows, cols);
  for (double& value : std::span(matrix.data(), rows * cols))
    value = random() % 3 == 0 ? static_cast<double>(random() % 2001) / 1000 - 1 : 0;
  return matrix;
}

struct Compressed {
  explicit Compressed(const Matrix& matrix) : cols(matrix.cols()) {
    for (Index i = 0; i < matrix.rows(); ++i) {
      for (std::int32_t j = 0; j < cols; ++j) {
        if (matrix(i, j) == 0) continue;
        values.push_back(matrix(i, j));
        columns.push_back(j);
      }
      starts.push_back(std::ssize(values));
    }
  }

  [[nodiscard]] Rows rows() const {
    return SparseRows<double>{values.data(), columns.data(), starts.data(), std::ssize(starts) - 1,
                              cols};
  }

  Index cols;
  std::vector<double> values;
  std::vector<std::int32_t> columns;
  std::vector<std::int64_t> starts = {0};
};

// The largest difference between the entries and what `expected(row, col)` gives.
template <class Expected>
double largest_gap(const Matrix& matrix, const Expected& expected) {
  double gap = 0;
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (Index j = 0; j < matrix.cols(); ++j) {
      const double difference = std::abs(matrix(i, j) - expected(i, j));
      gap = std::isnan(difference) ? HUGE_VAL : std::max(gap, difference);
    }
  }
  return gap;
}

double square_between(const Matrix& matrix, Index a, Index b) {
  double sum = 0;
  for (Index j = 0; j < matrix.cols(); ++j) sum += std::pow(matrix(a, j) - matrix(b, j), 2);
  return sum;
}

class RandomMap : public testing::TestWithParam<std::string> {
 protected:
  const Matrix x = scattered_matrix(30, 500);
  const Options options = {{"method", GetParam()}, {"n_components", 200}, {"random_state", 3}};
  const Projection projection = Projection::fit(rows_of(x), options);
  const Matrix mapped = projection.transform(rows_of(x));
};

TEST_P(RandomMap, IsOneMatrixForDenseAndSparseRows) {
  Matrix identity(x.cols(), x.cols());
  for (Index j = 0; j < x.cols(); ++j) identity(j, j) = 1;
  const Matrix map = projection.transform(rows_of(identity));
  const auto by_loops = [&](Index i, Index k) {
    double sum = 0;
    for (Index j = 0; j < x.cols(); ++j) sum += x(i, j) * map(j, k);
    return sum;
  };
  ASSERT_EQ(mapped.cols(), 200);
  EXPECT_LT(largest_gap(mapped, by_loops), 1e-12);
  EXPECT_LT(largest_gap(projection.transform(Compressed(x).rows()), by_loops), 1e-12);
}

// A squared distance changes with a deviation of about √(2 / outputs), which is 0.1.
TEST_P(RandomMap, KeepsDistancesAsWellAsItReports) {
  double largest = 0;
  double squares = 0;
  for (Index a = 0; a < x.rows(); ++a) {
    for (Index b = 0; b < a; ++b) {
      const double change = square_between(mapped, a, b) / square_between(x, a, b) - 1;
      largest = std::max(largest, std::abs(change));
      squares += change * change;
    }
  }
  const Distortion& reported = projection.info().distortion;
  EXPECT_EQ(reported.pairs, 30 * 29 / 2);
  EXPECT_NEAR(reported.largest, largest, 1e-9);
  EXPECT_NEAR(reported.rms, std::sqrt(squares / (30 * 29 / 2.0)), 1e-9);
  EXPECT_LT(reported.rms, 0.15);
}

TEST_P(RandomMap, ComesBackFromItsSeedAndFromItsFile) {
  EXPECT_EQ(Projection::fit(rows_of(x), options).transform(rows_of(x)), mapped);
  EXPECT_EQ(Projection::from_bytes(projection.to_bytes()).transform(rows_of(x)), mapped);
}

INSTANTIATE_TEST_SUITE_P(Projection, RandomMap,
                         testing::Values("gaussian", "achlioptas", "very-sparse", "sparse-sign",
                                         "fjlt", "srht"));

TEST(Projection, RefusesSparseRowsThatPointOutside) {
  Compressed rows(scattered_matrix(5, 20));
  rows.columns.back() = 20;
  EXPECT_THROW(Projection::fit(rows.rows(), {{"n_components", 4}}), DataError);
  rows.columns.back() = 19;
  rows.starts[2] = 1000;
  EXPECT_THROW(Projection::fit(rows.rows(), {{"n_components", 4}}), DataError);
}

// Entry i of the kth of the orthonormal sine waves of this length.
double sine_wave(Index k, Index i, Index length) {
  const auto span = static_cast<double>(length + 1);
  return std::sqrt(2 / span) *
         std::sin(std::numbers::pi * static_cast<double>((k + 1) * (i + 1)) / span);
}

constexpr Index kTall = 60;
constexpr Index kWide = 40;

// Its singular vectors are sine waves, and its values 1, ½, ¼ and so on.
Matrix halving_matrix() {
  Matrix matrix(kTall, kWide);
  for (Index k = 0; k < kWide; ++k) {
    for (Index i = 0; i < kTall; ++i) {
      for (Index j = 0; j < kWide; ++j)
        matrix(i, j) += std::pow(0.5, k) * sine_wave(k, i, kTall) * sine_wave(k, j, kWide);
    }
  }
  return matrix;
}

TEST(Svd, FindsTheBestMatrixOfItsRank) {
  const Matrix matrix = halving_matrix();
  const Compressed sparse(matrix);
  for (const Rows& rows : {rows_of(matrix), sparse.rows()}) {
    const Svd svd = randomized_svd(rows, {{"n_components", 5}});
    ASSERT_EQ(svd.values.size(), 5U);
    const auto sign = [&](Index k) { return std::copysign(1.0, svd.right(k, 0)); };
    for (Index k = 0; k < 5; ++k) EXPECT_NEAR(svd.values[k], std::pow(0.5, k), 1e-10);
    EXPECT_LT(
        largest_gap(svd.left, [&](Index i, Index k) { return sign(k) * sine_wave(k, i, kTall); }),
        1e-8);
    EXPECT_LT(
        largest_gap(svd.right, [&](Index k, Index j) { return sign(k) * sine_wave(k, j, kWide); }),
        1e-8);
  }
}

// Seven values exceed the tolerance, and the method may leave itself a margin.
TEST(Svd, StopsSoonAfterTheTolerance) {
  const Svd svd = randomized_svd(rows_of(halving_matrix()), {{"tolerance", 0.01}});
  EXPECT_GE(svd.values.size(), 7U);
  EXPECT_LE(svd.values.size(), 9U);
}

TEST(Svd, AsAProjectionKeepsTheLeadingComponents) {
  const Matrix matrix = halving_matrix();
  const Matrix scores = Projection::fit(rows_of(matrix), {{"method", "svd"}, {"n_components", 3}})
                            .transform(rows_of(matrix));
  ASSERT_EQ(scores.cols(), 3);
  const auto expected = [&](Index i, Index k) {
    return std::copysign(std::pow(0.5, k), scores(0, k)) * sine_wave(k, i, kTall);
  };
  EXPECT_LT(largest_gap(scores, expected), 1e-8);
}

}  // namespace
}  // namespace randlearn
