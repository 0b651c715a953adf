// Whole fits on the GPU, against the same fits on the CPU.

#include <dlfcn.h>

#include <cmath>

#include "backend/backend.h"
#include "fit/sums/summing.h"
#include "linalg/fortran.h"
#include "support.h"

extern "C" {
[[gnu::weak]] void RANDLEARN_SYMBOL(openblas_set_num_threads)(int);
[[gnu::weak]] int RANDLEARN_SYMBOL(openblas_get_num_threads)();
}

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
  const double rounding = report.precision == "float64" ? 1e-8 : 1e-3;
  EXPECT_LT(distance(on_gpu.predict(data.inputs, options), on_gpu.predict(data.inputs)), rounding);
  if (on_gpu.coefficients().cols() == 0) return report;  // Auto has no single hidden layer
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

TEST_F(CudaFit, OtherLossesAgreeWithTheCpu) {
  const Dataset data = friedman(2500);
  compare(data, {{"n_neurons", 40}, {"loss", "huber"}, {"alpha", 1}}, 0.01);
  compare(data, {{"n_neurons", 40}, {"loss", "huber"}, {"sample_rows", 600}, {"alpha", 1}}, 0.01);
}

TEST_F(CudaFit, BytesAgreeWithTheCpu) {
  const Table table = generate_friedman(1200, {.inputs = 8, .noise = 3});
  Matrix weights = normal_matrix(1200, 1, 1);
  for (Index i = 0; i < weights.rows(); ++i) weights(i, 0) = std::exp(weights(i, 0));
  Options options{{"n_neurons", 50}, {"activation", "tanh+rbf"}, {"precision", "int8"}};
  EXPECT_EQ(compare({table.drop({"y"}), table.select({"y"})}, options, 1e-3).precision, "int8");
  compare({table.drop({"y"}), table.select({"y"}), table_of(weights)},
          options.set("sample_rows", 500), 1e-3);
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

TEST_F(CudaFit, SummedMembersRunSideBySideAndMatchTheCpu) {
  const Options options{{"method", "ensemble"}, {"n_members", 5}, {"n_neurons", 20},
                        {"sample_rows", 300},   {"n_jobs", 3},    {"precision", "float64"}};
  EXPECT_EQ(compare(friedman(1000), options, 1e-5).sample_rows, 300);
}

// Only the emulator counts. With a real GPU it is 0.
std::size_t downloaded_bytes() {
  void* plugin = dlopen("librandlearn_cuda.so", RTLD_NOW | RTLD_NOLOAD);
  void* count = dlsym(plugin, "emulator_downloaded_bytes");
  return count != nullptr ? reinterpret_cast<std::size_t (*)()>(count)() : 0;
}

TEST_F(CudaFit, AutoSumsItsMembersThere) {
  EXPECT_EQ(compare(friedman(400),
                    {{"method", "auto"},
                     {"recipe", "folds:2,linear:10,guide:30,box:60,laplace:40,tanh:40"}},
                    0.02)
                .solver,
            "nnls");
}

TEST_F(CudaFit, AutoCorrectsItsMembersThere) {
  const Options options{{"method", "auto"},
                        {"recipe", "linear:10,stages:10:6:0.3,guide:30,tanh:40"},
                        {"sample_rows", 400}};
  EXPECT_EQ(compare(friedman(900), options, 0.02).rows, 900);
}

TEST_F(CudaFit, GramMatricesStayOnTheDeviceFromBlockToBlock) {
  const Options options{{"method", "ensemble"},
                        {"n_members", 3},
                        {"n_neurons", 30},
                        {"n_jobs", 3},
                        {"device", "cuda"}};
  FitSession session(options, {});
  const Block block{friedman(200)};
  Survey survey;
  const MethodPtr method = method_of(options);
  survey.add(block, *method, 100);
  const Plan plan = make_plan(session.context, survey, *method, false);
  Pass pass = first_pass(plan, 200);
  pass.jobs[0].rung = Rung::float32;
  pass.jobs[1].rung = pass.jobs[2].rung = Rung::float64;

  Tally whole;
  RunningTally running(session.context, plan, pass, whole);
  const std::size_t before = downloaded_bytes();
  for (int i = 0; i < 3; ++i) running.add(session.context, block);
  EXPECT_EQ(downloaded_bytes(), before);
  running.fetch();

  Tally resumed;
  Tally expected;
  Context cpu;
  for (int i = 0; i < 3; ++i) {
    RunningTally again(session.context, plan, pass, resumed);
    again.add(session.context, block);
    again.fetch();
    expected.merge(cpu, pass, tally_block(cpu, plan, pass, block));
  }
  EXPECT_EQ(whole.rows, 600);
  EXPECT_EQ(whole.sums, resumed.sums);
  for (int j = 0; j < 3; ++j)
    EXPECT_LT(distance(whole.sums.at(j), expected.sums[j]), j == 0 ? 1e-3 : 1e-11);
}

TEST_F(CudaFit, BlasStaysOnOneThreadAndGetsItsCountBack) {
  const auto threads = RANDLEARN_SYMBOL(openblas_get_num_threads);
  if (threads == nullptr) GTEST_SKIP() << "this BLAS is not OpenBLAS";
  const int before = threads();
  RANDLEARN_SYMBOL(openblas_set_num_threads)(3);
  int most = 0;
  fit(friedman(100), {{"n_neurons", 10}, {"alpha", 1}, {"device", "cuda"}},
      [&](std::string_view /*stage*/, double /*done*/) { most = std::max(most, threads()); });
  EXPECT_EQ(most, 1);
  EXPECT_EQ(threads(), 3);
  RANDLEARN_SYMBOL(openblas_set_num_threads)(before);
}

}  // namespace
}  // namespace randlearn::test
