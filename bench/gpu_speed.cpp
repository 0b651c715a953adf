// Times the CUDA path on Friedman data with 32 inputs, from host memory to a finished model.
// Usage: gpu_speed single|ensemble ROWS NEURONS

#include <chrono>
#include <cstdio>
#include <exception>
#include <string>

#include "randlearn/randlearn.h"

namespace {

namespace rl = randlearn;

rl::Dataset friedman(rl::Index rows, std::uint64_t seed) {
  const rl::Table table = rl::generate_friedman(rows, {.inputs = 32, .seed = seed});
  return {table.drop({"y"}), table.select({"y"})};
}

struct Result {
  double seconds;
  double error;
};

Result measure(const rl::Dataset& train, const rl::Dataset& test, const rl::Options& options) {
  const auto start = std::chrono::steady_clock::now();
  const rl::Model model = rl::fit(train, options);
  const Result result{
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
      rl::evaluate(model, test, options).at("mse")};
  std::printf("%-8s %-4s precision %-7s (took %s) %8.3f s   test MSE %.5f\n",
              rl::to_string(options["method"]).c_str(), rl::to_string(options["device"]).c_str(),
              rl::to_string(options["precision"]).c_str(), model.info().report.precision.c_str(),
              result.seconds, result.error);
  std::fflush(stdout);
  return result;
}

void run(const std::string& work, rl::Index rows, rl::Index neurons) {
  const rl::Dataset train = friedman(rows, 1);
  const rl::Dataset test = friedman(20000, 2);
  rl::Options options{{"n_neurons", neurons}, {"device", "cuda"}};
  if (work == "ensemble") options.set("method", "ensemble").set("n_members", 100);
  std::printf("%lld rows, %lld neurons; the first run also starts CUDA\n",
              static_cast<long long>(rows), static_cast<long long>(neurons));
  measure(train, test, options);
  const Result gpu = measure(train, test, options);
  if (work == "single") {
    for (const char* precision : {"float32", "float64"})
      measure(train, test, rl::Options(options).set("precision", precision));
  }
  const Result cpu = measure(train, test, options.set("device", "cpu"));
  std::printf("GPU against CPU: %.1f times as fast, test error %+.2f%%\n",
              cpu.seconds / gpu.seconds, 100 * (gpu.error / cpu.error - 1));
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 4) throw rl::UsageError("usage: gpu_speed single|ensemble ROWS NEURONS");
    run(argv[1], std::stoll(argv[2]), std::stoll(argv[3]));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
