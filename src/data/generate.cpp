#include "randlearn/generate.h"

#include <cmath>
#include <numbers>

#include "core/fail.h"
#include "random/stream.h"

namespace randlearn {

Table generate_friedman(Index rows, const FriedmanOptions& options) {
  if (rows < 0) fail<UsageError>("the number of rows cannot be {}", rows);
  if (options.inputs < 5) {
    fail<UsageError>("friedman needs at least 5 inputs, not {}", options.inputs);
  }
  if (!std::isfinite(options.noise) || options.noise < 0) {
    fail<UsageError>("the noise must be a number from 0 up, not {}", options.noise);
  }
  std::vector<std::vector<double>> values(options.inputs + 1, std::vector<double>(rows));
  for (Index row = 0; row < rows; ++row) {
    Stream stream(options.seed, Purpose::generator, options.first_row + row);
    const double noise = options.noise * stream.normal();
    for (Index col = 0; col < options.inputs; ++col) values[col][row] = stream.uniform();
    const auto x = [&](int i) { return values[i - 1][row]; };
    values.back()[row] = 10 * std::sin(std::numbers::pi * x(1) * x(2)) +
                         20 * (x(3) - 0.5) * (x(3) - 0.5) + 10 * x(4) + 5 * x(5) + noise;
  }
  std::vector<Column> columns;
  for (Index col = 0; col <= options.inputs; ++col) {
    columns.push_back(Column::numbers(col < options.inputs ? fmt::format("x{}", col + 1) : "y",
                                      std::move(values[col])));
  }
  return Table(std::move(columns), "friedman");
}

}  // namespace randlearn
