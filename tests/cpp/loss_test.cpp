#include "loss/loss.h"

#include <cmath>

#include "data/split.h"
#include "readout/signed_solve.h"
#include "support.h"

namespace randlearn::test {
namespace {

TEST(Loss, EachGradientIsTheSlopeOfItsValue) {
  const Matrix draws = normal_matrix(40, 6, 1);
  for (const std::string& name : loss_names()) {
    const LossPtr loss = make_loss({name, 1.3, {0.1, 0.5, 0.8}, 0.7});
    const std::size_t outputs = name == "quantile" || loss->reports_squares() ? 3 : 1;
    for (Index i = 0; i < draws.rows(); ++i) {
      std::vector<double> targets(outputs, std::exp(draws(i, 5)));
      for (std::size_t k = 0; k < outputs && name == "logistic"; ++k)
        targets[k] = k == i % outputs ? 1 : -1;
      std::vector<double> gradient(outputs);
      std::vector<double> curvature(outputs);
      const auto value_at = [&](std::size_t k, double step) {
        std::vector<double> sums(draws.row(i).begin(), draws.row(i).begin() + std::ssize(targets));
        sums[k] += step;
        return loss->slope(targets, sums, gradient.data(), curvature.data());
      };
      for (std::size_t k = 0; k < outputs; ++k) {
        const double slope = (value_at(k, 1e-6) - value_at(k, -1e-6)) / 2e-6;
        EXPECT_GE(value_at(k, 0), 0) << name;
        EXPECT_NEAR(gradient[k], slope, 1e-5) << name;
        EXPECT_GT(curvature[k], 0) << name;
      }
    }
  }
}

// At the best solution, no unknown can move downhill and keep its sign.
TEST(SignedSolve, MeetsTheConditionsOfAnOptimumFromAnyStart) {
  constexpr Index kSize = 40;
  Context context;
  Directions directions(kSize);
  for (Index j = 0; j < kSize; ++j)
    directions[j] = j % 7 == 6 ? kNeither : static_cast<int>(j % 3) - 1;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Matrix rows = normal_matrix(kSize, kSize + 2, seed);
    const Matrix system = product(rows, rows);
    const Matrix b = normal_matrix(1, kSize, seed + 100);
    Matrix x = normal_matrix(1, kSize, seed + 200);
    solve_signed(context, view_of(system), b.row(0), directions, x.row(0));
    const Matrix pushed = product(x, system);
    for (Index j = 0; j < kSize; ++j) {
      const double pull = b(0, j) - pushed(0, j);
      if (directions[j] == kNeither) {
        EXPECT_EQ(x(0, j), 0);
      } else if (x(0, j) == 0) {
        EXPECT_LT(directions[j] * pull, 1e-5);
      } else {
        EXPECT_GE(directions[j] * x(0, j), 0);
        EXPECT_NEAR(pull, 0, 1e-8);
      }
    }
  }
}

TEST(Loss, AnExposureAndAnExplanationWorkFromCpp) {
  Dataset data = friedman(2100);
  std::vector<double> years(2100);
  std::vector<double> costs(2100);
  for (Index i = 0; i < 2100; ++i) {
    years[i] = 1 + static_cast<double>(i % 4);
    costs[i] = years[i] * std::exp(data.targets[0].number(i) / 10);
  }
  data.targets = Table({Column::numbers("cost", costs)});
  data.exposure = Table({Column::numbers("years", years)});
  for (const Options& method :
       {Options{{"n_neurons", 40}, {"sample_rows", 500}},
        Options{{"method", "auto"}, {"recipe", "folds:1,linear:5,box:30,guide:20,tanh:20"}}}) {
    Options options = method;
    options.set("loss", "gamma").set("monotone", ClassWeights{{data.inputs[3].name(), 1}});
    const Model model = Model::from_bytes(fit(data, options).to_bytes());
    const Matrix predicted = model.predict(data.inputs, {}, {}, data.exposure);
    EXPECT_NEAR(std::accumulate(predicted.data(), predicted.data() + 2100, 0.0) /
                    std::accumulate(costs.begin(), costs.end(), 0.0),
                1, 1e-4);
    const auto errors = evaluate(model, data);
    EXPECT_LT(errors.at("deviance"), errors.at("baseline_deviance") / 2);

    const Dataset few = take_rows(data, std::vector<Index>{0, 1});
    const Matrix shares = explain(model, few.inputs, {.exposure = few.exposure}).at(0);
    EXPECT_NEAR(std::accumulate(shares.row(1).begin(), shares.row(1).end(), 0.0),
                std::log(predicted(1, 0)), 1e-5);
    std::vector<double> row;
    for (const Column& column : data.inputs.columns()) row.push_back(column.number(1));
    EXPECT_NEAR(years[1] * RowPredictor(model)(row)[0], predicted(1, 0), 1e-4);
  }
}

}  // namespace
}  // namespace randlearn::test
