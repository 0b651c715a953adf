// A feature map and a method that the library knows nothing of. docs/extending.md walks through
// them.

#include <cmath>
#include <sstream>

#include "core/tensor_checks.h"
#include "fit/ridge_method.h"
#include "model/map_kinds.h"
#include "random/stream.h"
#include "support.h"

namespace randlearn::test {
namespace {

// Feature j is max(0, x − knot) of one input.
class Hinges final : public RowMap {
 public:
  explicit Hinges(Matrix hinges) : hinges_(std::move(hinges)) {}

  [[nodiscard]] std::string_view kind() const override { return "hinges"; }
  [[nodiscard]] Index width() const override { return hinges_.rows(); }

  void apply(In<float> x, View<float> out, std::span<float> /*scratch*/) const override {
    for (Index i = 0; i < x.rows; ++i) {
      for (Index j = 0; j < width(); ++j)
        out(i, j) =
            std::max(0.0F, x(i, std::lround(hinges_(j, 0))) - static_cast<float>(hinges_(j, 1)));
    }
  }

  void write(Safetensors& file, const std::string& prefix) const override {
    file.tensors[prefix + "hinges"] = hinges_;
  }

  static MapPtr read(const MapSource& source) {
    const Matrix& hinges = tensor_of(source.file.tensors, source.prefix + "hinges", 2);
    for (Index j = 0; j < hinges.rows(); ++j) position_below(hinges(j, 0), source.encoder.width());
    return std::make_shared<const Hinges>(hinges);
  }

 private:
  Matrix hinges_;  // the input and the knot of each
};

class HingeMethod final : public RidgeMethod {
 public:
  explicit HingeMethod(OptionReader& read)
      : RidgeMethod(read),
        count_(read(number(30, "n_hinges", "--hinges", whole(1, 1e4), "How many hinges there are."))
                   .whole()) {}

  [[nodiscard]] Index neurons() const override { return count_; }

  Network draw(Context& /*context*/, const Training& training) const override {
    Matrix hinges(count_, 2);
    for (Index j = 0; j < count_; ++j)
      set_row(hinges, j, j % training.table.width(),
              Stream(seed, Purpose::biases, j).uniform(-3, 3));
    return {std::make_shared<const Hinges>(std::move(hinges))};
  }

  [[nodiscard]] Figures figures(const ModelInfo& info) const override {
    return {{"hinges", info.neurons}};
  }

 private:
  Index count_;
};

class Extension : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    add_map_kind("hinges", Hinges::read);
    add_method({"hinges", maker<HingeMethod>()});
  }

  // y = |a| + b², in a file of several blocks.
  [[nodiscard]] std::string write_rows() const {
    std::ostringstream text;
    text << "a,b,y,note\n";
    const Matrix x = normal_matrix(12'000, 3, 1);
    for (Index i = 0; i < x.rows(); ++i)
      text << x(i, 0) << ',' << x(i, 1) << ','
           << std::abs(x(i, 0)) + x(i, 1) * x(i, 1) + x(i, 2) / 10 << ',' << std::string(1500, 'n')
           << '\n';
    return folder.write("rows.csv", text.str());
  }

  Folder folder;
  DataFiles files{.paths = {write_rows()}, .target = {"y"}, .ignore = {"note"}};
  Dataset data = read_dataset(files);
  Options options{
      {"method", "hinges"}, {"n_hinges", 60}, {"sample_rows", 1000}, {"precision", "float64"}};
};

TEST_F(Extension, FitsArraysAndSavesAndLoads) {
  const Model model = fit(data, Options(options).set("sample_rows", "auto"));
  EXPECT_GT(evaluate(model, data).at("r2"), 0.95);
  EXPECT_NEAR(model.info().report.loo_error.value() / evaluate(model, data).at("mse"), 1, 0.1);
  const Model loaded = Model::from_bytes(model.to_bytes());
  EXPECT_EQ(loaded.info().options["n_hinges"], OptionValue(60));
  EXPECT_EQ(predict_interval(loaded, data.inputs).upper,
            predict_interval(model, data.inputs).upper);
  const std::array row = {data.inputs[0].number(0), data.inputs[1].number(0)};
  EXPECT_EQ(RowPredictor(loaded)(row)[0], model.predict(data.inputs)(0, 0));
  EXPECT_TRUE(refuses<UsageError>(
      [&] {
        fit(data, {{"n_hinges", 5}});
      },
      {"only if `method` is hinges"}));
}

TEST_F(Extension, FitsFilesAndResumes) {
  const FileJob job{.output = folder.path() / "model", .resume = true, .checkpoint_seconds = 0};
  const Monitor cancel = [](std::string_view stage, double done) {
    if (stage == "summing" && done > 0.5) throw std::domain_error("cancelled");
  };
  EXPECT_THROW(fit_files(files, options, job, {cancel}), std::domain_error);
  const Monitor goes_on = [](std::string_view stage, double done) {
    EXPECT_FALSE(stage == "summing" && done == 0);
  };
  fit_files(files, options, job, {goes_on});
  EXPECT_LT(distance(Model::load(job.output).predict(data.inputs),
                     fit(data, options).predict(data.inputs)),
            1e-6);
}

TEST_F(Extension, LearnsInChunksAcrossASave) {
  Learner learner(options);
  learner.partial_fit(data);
  learner.save(folder.path() / "model");
  learner = Learner::load(folder.path() / "model");
  learner.partial_fit(data);
  EXPECT_EQ(learner.model().info().report.rows, 24'000);
  EXPECT_GT(evaluate(learner.model(), data).at("r2"), 0.95);
}

}  // namespace
}  // namespace randlearn::test
