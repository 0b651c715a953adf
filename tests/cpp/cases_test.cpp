// Labelled series through the public API.

#include <cmath>

#include "data/values.h"
#include "support.h"

namespace randlearn::test {
namespace {

// Two channels of noise, of which the second has a wave in every other case.
Dataset waves(Index cases) {
  const Matrix noise = normal_matrix(2 * cases, 60, 1);
  std::array<std::vector<double>, 2> values;
  std::vector<Index> starts = {0};
  for (Index i = 0; i < cases; ++i) {
    for (Index t = 0; t < 40 + i % 20; ++t) {
      values[0].push_back(noise(2 * i, t));
      values[1].push_back(noise(2 * i + 1, t) + static_cast<double>(i % 2) * 2 * std::sin(t + i));
    }
    starts.push_back(std::ssize(values[0]));
  }
  return {Table({Column::series("a", values[0], starts), Column::series("b", values[1], starts)}),
          Table({Column::categories(
              "wave", vector_of(cases, [](Index i) { return static_cast<std::int32_t>(i % 2); }),
              {"no", "yes"})})};
}

TEST(Cases, OneCaseIsPredictedAsInABatchAndFromAFile) {
  const Dataset data = waves(40);
  const Model model = fit(data, {{"method", "convolution"}, {"n_features", 600}});
  EXPECT_GT(model.info().report.loo_accuracy.value_or(0), 0.9);
  const Matrix expected = model.predict(data.inputs);
  RowPredictor predict(Model::from_bytes(model.to_bytes()));
  for (Index i = 0; i < 20; ++i) {
    std::vector<double> both;
    for (const Column& channel : data.inputs.columns()) {
      both.insert(both.end(), channel.steps(i).begin(), channel.steps(i).end());
      both.insert(both.end(), i, NAN);
    }
    EXPECT_NEAR(predict(both)[0], expected(i, 0), 1e-5);
  }
  EXPECT_TRUE(
      refuses<UsageError>([&] { predict(std::vector<double>(7)); }, {"7 values", "2 channels"}));
  EXPECT_TRUE(refuses<DataError>([&] { predict(std::vector<double>(8, NAN)); }, {"no values"}));
}

TEST(Cases, ASampleAndAPassGiveTheReadoutOfAllCases) {
  const Model model =
      fit(waves(900), {{"method", "convolution"}, {"max_solved", 50}, {"sample_rows", 200}});
  EXPECT_EQ(model.info().neurons, 50);
  EXPECT_EQ(model.info().report.rows, 900);
  EXPECT_EQ(model.info().report.sample_rows, 200);
  EXPECT_GT(model.info().report.loo_accuracy.value_or(0), 0.9);
}

TEST(Cases, RowsAndSequencesBecomeCases) {
  const Table wide(
      {Column::numbers("1", {1, 4}), Column::numbers("2", {2, 5}), Column::numbers("3", {3, NAN})});
  const Table steps({Column::numbers("x", {1, 2, 3, 4, 5})});
  for (const Table& cases : {cases_in_rows(wide), cases_of_sequences(steps.in_sequences({3, 2}))}) {
    ASSERT_EQ(std::pair(cases.rows(), cases.cols()), (std::pair<Index, Index>(2, 1)));
    EXPECT_TRUE(std::ranges::equal(cases[0].steps(0), std::array{1, 2, 3}));
    EXPECT_TRUE(std::ranges::equal(cases[0].steps(1), std::array{4, 5}));
  }
  EXPECT_TRUE(refuses<UsageError>([] { Column::series("x", {1, 2}, {0, 3}); }, {"starts"}));
}

}  // namespace
}  // namespace randlearn::test
