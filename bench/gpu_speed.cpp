// Times a device on Friedman data with 32 inputs, from host memory to a finished model.
// Usage: gpu_speed elm|ensemble cpu|cuda ROWS NEURONS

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

void run(const std::string& method, const std::string& device, rl::Index rows, rl::Index neurons) {
  const rl::Dataset train = friedman(rows, 1);
  const rl::Dataset test = friedman(20000, 2);
  rl::Options options{{"method", method}, {"n_neurons", neurons}, {"device", device}};
  if (method == "ensemble") options.set("n_members", 100);
  // The first fit on a GPU also starts CUDA.
  std::vector<std::string> precisions = {"auto"};
  if (device == "cuda") precisions = {"auto", "auto", "float32", "int8"};
  for (const std::string& precision : precisions) {
    const auto start = std::chrono::steady_clock::now();
    const rl::Model model = rl::fit(train, options.set("precision", precision));
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    const rl::FitReport& report = model.info().report;
    std::printf("%s, %s, %-7s (%s %s, alpha %.3g) %8.3f s   test MSE %.5f\n", method.c_str(),
                device.c_str(), precision.c_str(), report.precision.c_str(), report.solver.c_str(),
                report.alpha, time.count(), rl::evaluate(model, test, options).at("mse"));
    std::fflush(stdout);
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 5) throw rl::UsageError("usage: gpu_speed elm|ensemble cpu|cuda ROWS NEURONS");
    run(argv[1], argv[2], std::stoll(argv[3]), std::stoll(argv[4]));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
