#include <cmath>

#include "features/boxes.h"
#include "features/laplace.h"
#include "readout/map_problem.h"
#include "readout/ridge.h"
#include "support.h"

namespace randlearn::test {
namespace {

Matrix features_of(const RowMap& map, const Matrix& x) {
  return matrix_of(map(converted<float>(view_of(x))));
}

TEST(FeatureMap, BoxAndLaplaceNeuronsMatchTheirDefinitions) {
  const Matrix x = normal_matrix(70, 3, 1);
  const Matrix centres = normal_matrix(21, 2, 2);
  Matrix boxes(x.rows(), 5);
  Matrix laplace(x.rows(), centres.rows());
  for (Index i = 0; i < x.rows(); ++i) {
    const double root = std::clamp(2 * (x(i, 2) - 0.5), -1.0, 1.0);
    const double inner = std::clamp(x(i, 0), -1.0, 1.0);
    set_row(boxes, i, root, (1 + root) / 2 * inner, (1 + root) * (1 - inner) / 4 * root, inner,
            (1 - inner) / 2 * root);
    for (Index j = 0; j < centres.rows(); ++j)
      laplace(i, j) = std::exp(-std::hypot(x(i, 2) - centres(j, 0), x(i, 0) - centres(j, 1), 0.01));
  }
  const std::vector<BoxNeuron> trees = {
      {0, 0, 0.5, 2}, {2, 1, 0, 1}, {3, 0, 0.5, 2}, {0, 1, 0, 1}, {1, 0, 0.5, 2}};
  EXPECT_LT(distance(features_of(*box_map(Variables({2, 0}), trees), x), boxes), 1e-6);
  EXPECT_LT(distance(features_of(Laplace(Variables({2, 0}), centres), x), laplace), 1e-5);
}

TEST(FeatureMap, BoxAndLaplaceNeuronsCanBeSummedAsBytes) {
  const Dataset data = friedman(1500);
  Context context;
  RowSet rows{1500};
  std::vector<std::string> warnings;
  const Encoder encoder = fit_encoder(context.pool(), data.inputs, rows, {}, warnings);
  const EncodedTable table(encoder, data.inputs);
  const Targets targets(context.pool(), data.targets, {Task::regression}, rows);
  RowSampler sampler(table, rows);
  const std::vector<BoxNeuron> trees = {{0, 0, 0.5, 2}, {2, 1, 0, 1}, {3, 2, 0.5, 2}, {0, 2, 0, 1}};
  for (const RowMapPtr& map :
       {box_map(Variables({0, 1, 3}), trees),
        RowMapPtr(std::make_shared<Laplace>(Variables({0, 1, 3}), normal_matrix(21, 3, 2)))}) {
    const MapProblem problem({table, targets, rows, sampler}, map, rows);
    const Readout rough = fit_ridge(context, problem, {1.0, Precision::int8});
    const Readout exact = fit_ridge(context, problem, {1.0, Precision::float64});
    EXPECT_EQ(rough.precision, Precision::int8);
    EXPECT_NEAR(rough.loo_error() / exact.loo_error(), 1, 0.003);
    EXPECT_LT(distance(rough.coefficients, exact.coefficients), 0.03);
  }
}

TEST(Auto, ASavedModelPredictsAlikeByTableAndByRow) {
  const Dataset data = friedman(300);
  const Model fitted = fit(data, {{"method", "auto"}, {"n_jobs", 3}});
  const Model model = Model::from_bytes(fitted.to_bytes());
  const Intervals found = predict_interval(model, data.inputs);
  EXPECT_EQ(distance(found.upper, predict_interval(fitted, data.inputs).upper), 0);
  RowPredictor predict(model);
  std::vector<double> row(data.inputs.cols());
  for (Index i = 0; i < 20; ++i) {
    for (Index col = 0; col < data.inputs.cols(); ++col) row[col] = data.inputs[col].number(i);
    EXPECT_EQ(predict(row)[0], found.values(i, 0));
  }
}

TEST(Auto, FinishingEarlyKeepsAModelThatItsRecipeRepeats) {
  const Dataset data = friedman(300);
  int calls = 0;
  const Model model =
      fit(data, {{"method", "auto"}, {"time_budget", 1000.0}, {"n_jobs", 2}}, [&](auto, auto) {
        if (++calls > 400) throw FinishEarly();
      });
  const FitReport& report = model.info().report;
  EXPECT_NE(report.warnings.at(0).find("interrupted"), std::string::npos);
  const Model again = fit(data, {{"method", "auto"}, {"recipe", report.recipe}, {"n_jobs", 1}});
  EXPECT_LT(distance(model.predict(data.inputs), again.predict(data.inputs)), 1e-2);
}

}  // namespace
}  // namespace randlearn::test
