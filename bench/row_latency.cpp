// Prints the seconds that RowPredictor takes for one row. Usage: row_latency MODEL

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <exception>
#include <vector>

#include "randlearn/model.h"

namespace {

double seconds_per_row(const randlearn::Model& model) {
  constexpr int kRows = 20000;
  randlearn::RowPredictor predict(model);
  std::vector<double> row(model.info().inputs.size());
  std::vector<double> rounds;
  for (int round = 0; round < 9; ++round) {
    const auto start = std::chrono::steady_clock::now();
    // Each row waits for the result of the one before, so this is latency, not throughput.
    for (int i = 0; i < kRows; ++i) row[i % row.size()] = 0.01 * predict(row)[0];
    rounds.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(rounds.begin(), rounds.end());
  return rounds[rounds.size() / 2] / kRows;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    std::printf("%g\n", seconds_per_row(randlearn::Model::load(argc == 2 ? argv[1] : "")));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
