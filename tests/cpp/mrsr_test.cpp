#include "readout/mrsr.h"

#include <cmath>

#include "linalg/factor.h"
#include "support.h"

namespace randlearn::test {
namespace {

// What the least-squares fit of the `ranked` features takes off the products with the residuals.
Matrix way_to_fit(Context& context, const Matrix& gram, const Matrix& products,
                  std::span<const Index> ranked) {
  const Index size = std::ssize(ranked);
  Matrix factor(size, size);
  Matrix amounts(products.rows(), size);
  Matrix across(gram.rows(), size);
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j < size; ++j) factor(i, j) = gram(ranked[i], ranked[j]);
    for (Index k = 0; k < products.rows(); ++k) amounts(k, i) = products(k, ranked[i]);
    for (Index j = 0; j < gram.rows(); ++j) across(j, i) = gram(j, ranked[i]);
  }
  EXPECT_TRUE(linalg::cholesky(context, view_of(factor)));
  linalg::cholesky_solve(view_of(factor), view_of(amounts));
  return product(amounts, across);
}

// The ranked features' scores are `level` times their lengths. On the way to their least-squares
// fit, the next feature's score must reach theirs, and none may pass it sooner.
TEST(Mrsr, EachFeatureEntersAtTheScoreOfThoseBeforeIt) {
  constexpr Index kFeatures = 12;
  for (const Index outputs : {1, 2, 5}) {
    const Matrix mixing = normal_matrix(kFeatures, kFeatures, 1);
    const Matrix features = product(mixing, normal_matrix(60, kFeatures, 2));
    const Matrix gram = product(features, features);
    const Matrix start = product(normal_matrix(outputs, 60, 3), features);
    Context context;
    Elimination fit(context.pool(), view_of(gram), transposed(start), kFeatures);
    rank_by_mrsr(context, fit, std::vector<double>(kFeatures), kFeatures);
    const std::span<const Index> order = fit.taken();
    ASSERT_EQ(order.size(), kFeatures);

    Matrix now = start;  // outputs × features: products with the residuals
    for (Index size = 1; size < kFeatures; ++size) {
      const Matrix way = way_to_fit(context, gram, now, order.first(size));
      const auto score = [&](Index j, double step) {
        double sum = 0;
        for (Index k = 0; k < outputs; ++k) sum += std::pow(now(k, j) - step * way(k, j), 2);
        return std::sqrt(sum / gram(j, j));
      };
      double step = 0;
      for (int bit = 1; bit < 50; ++bit) {
        const double further = step + std::ldexp(1, -bit);
        if (score(order[size], further) < score(order[0], further)) step = further;
      }
      for (Index i = 0; i < kFeatures; ++i) {
        const double ratio = score(order[i], step) / score(order[0], step);
        EXPECT_TRUE(i <= size ? std::abs(ratio - 1) < 1e-7 : ratio < 1) << size << ' ' << i;
      }
      add_multiple(-step, way.data(), now.data(), outputs * kFeatures);
    }
  }
}

}  // namespace
}  // namespace randlearn::test
