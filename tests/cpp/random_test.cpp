#include <cmath>
#include <numeric>
#include <set>

#include "features/sparse_signs.h"
#include "random/sketch.h"
#include "random/stream.h"
#include "support.h"

namespace randlearn::test {
namespace {

Matrix signs(Index rows, Index inputs, bool ternary) {
  Matrix weights(rows, inputs);
  draw_sparse_signs(view_of(weights), ternary, 0, 0);
  return weights;
}

Index fan_in(std::span<const double> row) {
  return std::ssize(row) - std::count(row.begin(), row.end(), 0.0);
}

TEST(Philox, GivesThePublishedAnswer) {
  const std::array<std::uint32_t, 4> expected = {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8};
  EXPECT_EQ(philox({0, 0, 0, 0}, {0, 0}), expected);
}

TEST(Stream, EveryPartOfTheAddressMatters) {
  const std::set<std::uint32_t> firsts = {Stream(0, Purpose::weights, 0).bits(),
                                          Stream(1, Purpose::weights, 0).bits(),
                                          Stream(1ULL << 32, Purpose::weights, 0).bits(),
                                          Stream(0, Purpose::biases, 0).bits(),
                                          Stream(0, Purpose::weights, 1).bits(),
                                          Stream(0, Purpose::weights, Index{1} << 32).bits(),
                                          Stream(0, Purpose::weights, 0, 1).bits()};
  EXPECT_EQ(firsts.size(), 7);
}

TEST(Stream, NormalsHaveTheRightMoments) {
  constexpr int kCount = 200000;
  Stream stream(1, Purpose::weights, 0);
  std::array<double, 4> moments{};
  for (int i = 0; i < kCount; ++i) {
    const double value = stream.normal();
    for (int p = 0; p < 4; ++p) moments[p] += std::pow(value, p + 1) / kCount;
  }
  EXPECT_NEAR(moments[0], 0, 0.01);
  EXPECT_NEAR(moments[1], 1, 0.015);
  EXPECT_NEAR(moments[2], 0, 0.04);
  EXPECT_NEAR(moments[3], 3, 0.1);
}

TEST(Sketch, KeepsSquaredLengthsOnAverage) {
  ThreadPool pool(2);
  const Matrix x = normal_matrix(1, 200, 1);
  for (const SketchKind kind :
       {SketchKind::gaussian, SketchKind::srht, SketchKind::fjlt, SketchKind::sparse_sign}) {
    double mean = 0;
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
      const Matrix y = product(x, sketch_matrix(draw_sketch(pool, kind, 200, 40, 1000, seed)));
      mean += product(y, y)(0, 0) / 100;
    }
    EXPECT_NEAR(mean / product(x, x)(0, 0), 1, 0.08) << static_cast<int>(kind);
  }
}

TEST(SparseSigns, FewInputsAreEnumeratedLevelByLevel) {
  const std::vector<Index> ternary = {16, 128, 576, 1696, 3488, 5280, 6304, 6560};
  const std::vector<Index> binary = {8, 36, 92, 162, 218, 246, 254, 255};
  for (const auto* ends : {&ternary, &binary}) {
    const Matrix weights = signs(ends->back(), 8, ends == &ternary);
    std::set<std::vector<double>> distinct;
    for (Index i = 0; i < weights.rows(); ++i) {
      ASSERT_EQ(fan_in(weights.row(i)),
                1 + std::upper_bound(ends->begin(), ends->end(), i) - ends->begin());
      distinct.emplace(weights.row(i).begin(), weights.row(i).end());
    }
    EXPECT_EQ(std::ssize(distinct), weights.rows());
  }
}

TEST(SparseSigns, ManyInputsAreAllReachedAndCombined) {
  for (const Index inputs : {13, 100, 3000}) {
    const Matrix weights = signs(50, inputs, true);
    const Matrix by_input = transposed(weights);
    for (Index k = 0; k < inputs; ++k) ASSERT_GT(fan_in(by_input.row(k)), 0);
    Index combining = 0;
    for (Index i = 0; i < weights.rows(); ++i) combining += fan_in(weights.row(i)) > 1 ? 1 : 0;
    EXPECT_GT(combining, 35);
  }
}

}  // namespace
}  // namespace randlearn::test
