// Whole fits on the GPU, against the same fits on the CPU.

#include <cmath>

#include "backend/backend.h"
#include "support.h"

namespace randlearn::test {
namespace {

class CudaFit : public testing::Test {
  void SetUp() override { need_gpu(); }
};

FitReport compare(const Dataset& data, Options options, double tolerance) {
  const Model on_cpu = fit(data, options);
  const Model on_gpu = Model::from_bytes(fit(data, options.set("device", "cuda")).to_bytes());
  const FitReport& report = on_gpu.info().report;
  EXPECT_NEAR(report.loo_error.value() / on_cpu.info().report.loo_error.value(), 1, tolerance)
      << report.solver;
  EXPECT_NEAR(evaluate(on_gpu, data, options).at("mse") / evaluate(on_cpu, data).at("mse"), 1,
              tolerance)
      << report.solver;
  const double rounding = report.precision == "float32" ? 1e-3 : 1e-8;
  EXPECT_LT(distance(on_gpu.predict(data.inputs, options), on_gpu.predict(data.inputs)), rounding);
  EXPECT_LT(distance(on_gpu.features(data.inputs, options), on_gpu.features(data.inputs)),
            rounding);
  return report;
}

TEST_F(CudaFit, EverySolverAgreesWithTheCpu) {
  Options options{
      {"n_neurons", 60}, {"activation", "tanh+sigmoid+relu+cos+rbf"}, {"precision", "float64"}};
  EXPECT_EQ(compare(friedman(500), options, 1e-6).solver, "eigen");
  EXPECT_EQ(compare(friedman(40), options, 1e-6).solver, "dual-eigen");
  EXPECT_EQ(compare(friedman(500), options.set("alpha", 1), 1e-8).solver, "cholesky");
  compare(friedman(500), options.set("loo_rows", 100), 1e-8);
  options = {{"n_neurons", 60}, {"activation", "linear"}, {"alpha", 0}};
  EXPECT_EQ(compare(friedman(500), options, 1e-8).solver, "qr");
  EXPECT_EQ(compare(friedman(40), options, 1e-6).solver, "dual-svd");
}

TEST_F(CudaFit, SketchesAgreeWithTheCpu) {
  for (const char* sketch :
       {"gaussian", "achlioptas", "very-sparse", "fjlt", "srht", "sparse-sign"}) {
    compare(friedman(500),
            {{"n_neurons", 100}, {"sketch", sketch}, {"sketch_size", 20}, {"power_iterations", 1}},
            1e-6);
  }
}

TEST_F(CudaFit, Float32StaysWithinOnePercent) {
  for (const double noise : {3.0, 8.0}) {
    const Table table = generate_friedman(3000, {.inputs = 8, .noise = noise});
    for (const char* precision : {"auto", "float32"}) {
      const Options options{{"n_neurons", 250}, {"precision", precision}};
      EXPECT_TRUE(
          compare({table.drop({"y"}), table.select({"y"})}, options, 0.01).warnings.empty());
    }
  }
}

TEST_F(CudaFit, EstimatedLeveragesAgreeWithTheCpu) {
  compare(friedman(2600), {{"n_neurons", 512}, {"alpha", 10}, {"precision", "float32"}}, 0.01);
}

TEST_F(CudaFit, RowsStreamThroughWithoutACache) {
  compare(friedman(300000), {{"n_neurons", 8}, {"cache_mb", 0}, {"precision", "float64"}}, 1e-8);
}

TEST_F(CudaFit, EnsemblesAgreeWithTheCpu) {
  compare(friedman(400),
          {{"method", "ensemble"}, {"n_members", 8}, {"n_neurons", 40}, {"n_jobs", 3}}, 1e-5);
}

TEST_F(CudaFit, PrunedGrowingAndMarginReadoutsAgreeWithTheCpu) {
  for (const char* method : {"op-elm", "trop-elm", "em-elm", "eem-elm", "elm-svm"}) {
    compare(friedman(400), {{"method", method}, {"n_neurons", 80}}, 0.01);
  }
}

TEST_F(CudaFit, RunningOutOfMemoryIsAClearErrorAndNothingWorse) {
  Context context({{"device", "cuda"}});
  EXPECT_TRUE(refuses<Error>([&] { make_backend<float>(context)->allocate(1 << 22, 1 << 22); },
                             {"GPU is out of memory"}));
  compare(friedman(100), {{"n_neurons", 10}}, 1e-6);
}

TEST(Device, AnAbsentGpuIsAnErrorNotAFallback) {
  if (available_devices().size() > 1) GTEST_SKIP() << "there is a GPU";
  const Dataset data = friedman(50);
  for (const char* method : {"elm", "ensemble"}) {
    EXPECT_TRUE(refuses<Error>(
        [&] {
          fit(data, {{"method", method}, {"device", "cuda"}});
        },
        {"`device` is cuda, but"}));
  }
  const Model model = fit(data, {{"n_neurons", 5}});
  EXPECT_THROW(static_cast<void>(model.predict(data.inputs, {{"device", "cuda"}})), Error);
}

TEST_F(CudaFit, SumsAndConjugateGradientsMatchTheCpu) {
  const Dataset data = friedman(3000);
  const Options sampled{{"n_neurons", 40}, {"sample_rows", 400}, {"precision", "float64"}};
  EXPECT_EQ(compare(data, sampled, 1e-6).sample_rows, 400);
  EXPECT_EQ(compare(data, Options(sampled).set("loo_rows", "all"), 1e-6).loo_rows, 3000);
  EXPECT_EQ(compare(data, Options(sampled).set("solver", "cg"), 1e-4).solver, "cg");
}

}  // namespace
}  // namespace randlearn::test
