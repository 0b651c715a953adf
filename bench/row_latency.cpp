// Prints the seconds that RowPredictor takes for one row. Usage: row_latency MODEL [DATA]
// Without a file of rows, the model must take numbers only, or series, which then have 500 steps.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <exception>
#include <vector>

#include "randlearn/randlearn.h"

namespace {

using randlearn::Index;

struct Row {
  std::vector<double> numbers;
  std::vector<std::string_view> texts;
};

// The table must outlive them.
std::vector<Row> rows_of(const randlearn::Table& table, const randlearn::ModelInfo& info) {
  std::vector<Row> rows(std::min<Index>(table.rows(), 2000));
  for (const randlearn::InputInfo& input : info.inputs) {
    const randlearn::Column& column = table[table.find(input.name).value()];
    for (Index i = 0; i < std::ssize(rows); ++i) {
      const bool named = column.is_categorical() && !column.is_missing(i);
      rows[i].numbers.push_back(column.is_categorical() ? NAN : column.number(i));
      rows[i].texts.push_back(named ? column.levels()[column.code(i)] : std::string_view());
    }
  }
  return rows;
}

template <class Predict>
double median_seconds(const Predict& predict) {
  constexpr int kRows = 5000;
  std::vector<double> rounds;
  for (int round = 0; round < 9; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kRows; ++i) predict(i);
    rounds.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(rounds.begin(), rounds.end());
  return rounds[rounds.size() / 2] / kRows;
}

// Each row waits for the result of the one before, so this is latency, not throughput.
double seconds_for_numbers(const randlearn::Model& model) {
  randlearn::RowPredictor predict(model);
  const std::vector<randlearn::InputInfo>& inputs = model.info().inputs;
  std::vector<double> row(inputs.size() * (inputs[0].series ? 500 : 1));
  return median_seconds([&](int i) { row[i % row.size()] = 0.01 * predict(row)[0]; });
}

double seconds_for_file(const randlearn::Model& model, const char* path) {
  randlearn::ReadOptions options;
  for (const randlearn::InputInfo& input : model.info().inputs) {
    if (input.categorical) options.categorical.push_back(input.name);
  }
  const randlearn::Table table = randlearn::read_table(path, options);
  const std::vector<Row> rows = rows_of(table, model.info());
  randlearn::RowPredictor predict(model);
  return median_seconds(
      [&](int i) { predict(rows[i % rows.size()].numbers, rows[i % rows.size()].texts); });
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const randlearn::Model model = randlearn::Model::load(argc > 1 ? argv[1] : "");
    std::printf("%g\n", argc > 2 ? seconds_for_file(model, argv[2]) : seconds_for_numbers(model));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
