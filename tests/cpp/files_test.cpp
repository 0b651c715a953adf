#include <fmt/core.h>
#include <gtest/gtest.h>

#include "core/file.h"
#include "fit/files/settings.h"
#include "model/migration.h"
#include "model/score.h"
#include "support.h"

namespace randlearn::test {
namespace {

class Files : public testing::Test {
 protected:
  Files() {
    const Matrix x = normal_matrix(900, 3, 1);
    for (Index shard = 0; shard < 3; ++shard) {
      std::string text = "a,b,y\n";
      for (Index row = 300 * shard; row < 300 * (shard + 1); ++row)
        text += fmt::format("{},{},{}\n", x(row, 0), x(row, 1), x(row, 0) + 0.1 * x(row, 2));
      data.paths.push_back(folder.write(fmt::format("{}.csv", shard), text));
    }
  }

  [[nodiscard]] std::string path(const std::string& name) const { return folder.path() / name; }
  [[nodiscard]] std::string text(const std::string& name) const {
    return std::string(std::string_view(read_file(path(name))));
  }

  Folder folder;
  DataFiles data{.paths = {}, .target = {"y"}};
  Options summed{{"method", "elm"}, {"n_neurons", 20}, {"sample_rows", 200}};
};

TEST_F(Files, ACancelledFitResumesToTheSameModel) {
  struct Cancelled {};
  const FileJob job{.output = path("model"), .resume = true, .checkpoint_seconds = 0};
  const std::string checkpoint = path("model.checkpoint");
  const auto cancel = [&](std::string_view /*stage*/, double /*done*/) {
    if (std::filesystem::exists(checkpoint)) throw Cancelled();
  };
  EXPECT_THROW(fit_files(data, summed, job, {cancel}), Cancelled);
  EXPECT_FALSE(std::filesystem::exists(job.output));
  fit_files(data, summed, job, {.note = [](const auto& notes) { ADD_FAILURE() << notes[0]; }});
  EXPECT_EQ(text("model"), fit_files(data, summed).to_bytes());
  EXPECT_FALSE(std::filesystem::exists(checkpoint));
}

TEST_F(Files, EveryPredictionHasTheGapsThatTheFitWasToldOf) {
  std::string rows = "x,kind,day,y\n";
  for (int row = 0; row < 200; ++row) {
    const std::string day = row % 9 == 0 ? "never" : fmt::format("2024-03-{}", 10 + row % 20);
    rows += fmt::format("{},{},{},{}\n", row % 7 == 0 ? -1 : 100 + row,
                        std::array{"a", "b", "Unknown"}[row % 3], day, row + 50 * (row % 3));
  }
  data.paths = {folder.write("coded.csv", rows)};
  data.read.missing = {"-1", "unknown", "never"};
  const Model model = Model::from_bytes(fit_files(data, summed).to_bytes());
  const auto table = [](double x, std::int32_t code) {
    return Table({Column::numbers("x", {x}), Column::categories("kind", {code}, {"UNKNOWN"}),
                  Column::categories("day", {code}, {"never"})});
  };
  const double expected = model.predict(table(NAN, -1))(0, 0);
  EXPECT_EQ(model.predict(table(-1, 0))(0, 0), expected);
  EXPECT_TRUE(model.check_inputs(table(-1, 0)).empty());

  RowPredictor predictor(model);
  EXPECT_NEAR(predictor(std::array<double, 3>{-1, NAN, NAN})[0], expected, 1e-3);
  const std::array<std::string_view, 3> texts{"", "unknown", ""};
  EXPECT_NEAR(predictor(std::array<double, 3>{-1, 0, NAN}, texts)[0], expected, 1e-3);
  // For a category, -1 is still the position of one that the model does not know.
  EXPECT_GT(std::abs(predictor(std::array<double, 3>{NAN, -1, NAN})[0] - expected), 1);
}

TEST_F(Files, AStepperRefusesTheGapsThatTheFitWasToldOf) {
  data.paths.resize(1);
  data.read.missing = {"-999"};
  Stepper stepper(fit_files(data, {{"method", "esn"}, {"n_neurons", 10}}));
  EXPECT_TRUE(std::isfinite(stepper.step(std::array{0.5, -1.0})[0]));
  EXPECT_TRUE(refuses<DataError>(
      [&] {
        stepper.step(std::array{0.5, -999.0});
      },
      {"step 1, column 1", "missing (-999)"}));
}

TEST_F(Files, PartsMergeIntoTheModelOfAllFiles) {
  EXPECT_EQ(plan_files(data, summed, {path("plan")}).rows, 900);
  std::vector<std::string> parts;
  for (const std::string& shard : data.paths)
    EXPECT_EQ(fit_part({{shard}}, path("plan"), {}, {parts.emplace_back(shard + ".part")}).rows,
              300);
  const Table rows = read_table(data.paths[0]);
  EXPECT_LT(distance(merge_parts(parts).predict(rows), fit_files(data, summed).predict(rows)),
            1e-3);
  parts.pop_back();
  EXPECT_TRUE(refuses<DataError>([&] { merge_parts(parts); }, {"2.csv", "`allow_missing`"}));
  EXPECT_TRUE(refuses<UsageError>([&] { fit_part(data, path("plan"), {}, {path("part")}); },
                                  {"leave out `target`"}));
}

TEST_F(Files, AutoIsTheDefaultAndHasAReport) {
  FitDetails details;
  const Model model = fit_files(data, {}, {}, {}, &details);
  EXPECT_EQ(to_string(model.info().options["method"]), "auto");
  write_report(path("page"), model, {details.inputs, {}}, {"my shards", details.seconds});
  EXPECT_NE(text("page").find("A model of my shards"), std::string::npos);
}

TEST_F(Files, AStudyHasAFrontAndAPage) {
  data.paths.resize(1);
  const std::vector<Contestant> models = list_contestants({.methods = {"elm"}, .neurons = {1, 20}});
  const RaceResult result = run_race(read_dataset(data), models, {}, {.repeats = 2});
  EXPECT_EQ(front_of(result, 2).size(), 2);
  write_tradeoff(path("page"), result, data);
  EXPECT_NE(text("page").find("0.csv --target y --method elm --neurons 20"), std::string::npos);
}

// There are more steps than it keeps apart.
TEST(RunningScore, ALongSeriesInBlocksScoresAsAWhole) {
  constexpr Index kSteps = 600'000;
  Matrix actual = normal_matrix(kSteps, 1, 1);
  const Matrix predicted = normal_matrix(kSteps, 1, 2);
  for (Index step = 0; step < kSteps; ++step) actual(step, 0) += 1e-5 * static_cast<double>(step);
  RunningScore running(false, std::nullopt);
  for (Index first = 0; first < kSteps; first += kSteps / 6) {
    running.add(view_of(actual).row_range(first, kSteps / 6),
                view_of(predicted).row_range(first, kSteps / 6), {});
  }
  const Score found = running.finish();
  const Score whole = score_rows(view_of(actual), view_of(predicted), {}, false, kSteps / 30 + 1);
  EXPECT_NEAR(found.error / whole.error, 1, 1e-10);
  EXPECT_NEAR(found.baseline_error / whole.baseline_error, 1, 1e-10);
  EXPECT_NEAR(found.standard_error / whole.standard_error, 1, 5e-3);
}

TEST(Migration, AnOldCheckpointKnowsItsFlagsInAnySpelling) {
  Safetensors file{{{"format_version", "1"},
                    {"options", "{}"},
                    {"progress", R"({"job":"fit --decimal , --delimiter semicolon"})"}},
                   {}};
  migrate(file);
  const std::string flags = files::as_flags({.read = {.delimiter = ';', .decimal = ','}});
  EXPECT_EQ(file.metadata["progress"], R"({"job":"fit)" + flags + R"("})");
}

}  // namespace
}  // namespace randlearn::test
