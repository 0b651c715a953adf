#include "methods/recurrent/layout.h"

#include <numeric>
#include <set>
#include <utility>

#include "core/array.h"
#include "core/fail.h"
#include "model/sequences/recurrence.h"

namespace randlearn {
namespace {

constexpr Index kLeastSize = 12;  // of the rows and the columns, for any verdict
constexpr Index kMostCells = 200'000;
constexpr Index kLags = 4;

double value_at(const Column& column, Index row) {
  return column.is_categorical() ? column.code(row) : column.number(row);
}

// The first rows of the columns of numbers, or nothing if they are too few.
Matrix numbers_of(const Table& steps) {
  std::vector<Column> columns = steps.columns();
  std::erase_if(columns, [](const Column& column) {
    return column.is_categorical() || column.reading() == Reading::seconds;
  });
  if (std::min(std::ssize(columns), steps.rows()) < kLeastSize) return {};
  Matrix values(std::min(steps.rows(), kLeastSize + kMostCells / steps.cols()),
                std::ssize(columns));
  for (Index i = 0; i < values.rows(); ++i) {
    for (Index j = 0; j < values.cols(); ++j) values(i, j) = columns[j].number(i);
  }
  return values;
}

Matrix standardised(Matrix values) {
  const auto rows = static_cast<double>(values.rows());
  for (Index j = 0; j < values.cols(); ++j) {
    double mean = 0;
    double variance = 0;
    for (Index i = 0; i < values.rows(); ++i) mean += values(i, j) / rows;
    for (Index i = 0; i < values.rows(); ++i) variance += std::pow(values(i, j) -= mean, 2) / rows;
    for (Index i = 0; i < values.rows(); ++i)
      values(i, j) /= variance > 0 ? std::sqrt(variance) : 1;
  }
  return values;
}

// The mean squared difference of cells that lie so far apart.
double variogram(const Matrix& values, Index down, Index along) {
  double sum = 0;
  for (Index i = down; i < values.rows(); ++i) {
    for (Index j = along; j < values.cols(); ++j)
      sum += std::pow(values(i, j) - values(i - down, j - along), 2);
  }
  return sum / static_cast<double>((values.rows() - down) * (values.cols() - along));
}

// Whether neighbouring columns are far more alike than distant ones.
bool runs_along_rows(const Matrix& values) {
  const Index cols = values.cols();
  return 2 * variogram(values, 0, 1) <
         (variogram(values, 0, cols / 4) + variogram(values, 0, cols / 2)) / 2;
}

// What a correlation must exceed to count.
double least_correlation(const Matrix& values) { return 0.15 + 2 / std::sqrt(values.rows()); }

// Rows that are sorted by class are alike too, but then no more so than those a little further on.
bool runs_down_columns(const Matrix& values) {
  double further = 0;
  for (Index lag = 2; lag <= kLags; ++lag) further += variogram(values, lag, 0) / (kLags - 1);
  return std::abs(1 - variogram(values, 1, 0) / further) > least_correlation(values);
}

// As in archives of series, which scale each to a deviation of 1.
bool has_rows_scaled_alike(const Matrix& values) {
  const auto cols = static_cast<double>(values.cols());
  for (Index i = 0; i < values.rows(); ++i) {
    const std::span<const double> row = values.row(i);
    const double mean = std::accumulate(row.begin(), row.end(), 0.0) / cols;
    const double square = dot(row.data(), row.data(), values.cols()) / cols;
    if (!(std::abs(mean) < 1e-3 && std::abs(square - 1) < 1e-3 + 1 / cols)) return false;
  }
  return true;
}

// Where each value has one run of rows, the starts of the runs and then the end; or else nothing.
std::vector<Index> runs_of(const Column& column) {
  std::vector<Index> starts;
  std::set<double> seen;
  for (Index row = 0; row < column.rows(); ++row) {
    const double value = value_at(column, row);
    if (row > 0 && value == value_at(column, row - 1)) continue;
    if (value != std::floor(value) || !seen.insert(value).second) return {};
    starts.push_back(row);
  }
  starts.push_back(column.rows());
  return starts;
}

bool is_sorted_by_class(const Column& target) {
  const Index classes = std::ssize(runs_of(target)) - 1;
  return classes >= 2 && 5 * classes <= target.rows();
}

// Whether the target follows earlier rows, and not later ones alike. Only steps can do that.
bool has_memory(const Matrix& values, const Column& target) {
  Matrix column(values.rows(), 1);
  for (Index i = 0; i < values.rows(); ++i) column(i, 0) = value_at(target, i);
  column = standardised(std::move(column));
  const auto strongest = [&](Index lag) {
    std::vector<double> sums(values.cols());
    for (Index i = std::max<Index>(lag, 0); i < values.rows() + std::min<Index>(lag, 0); ++i)
      add_multiple(column(i, 0), values.row(i - lag).data(), sums.data(), values.cols());
    const auto [low, high] = std::minmax_element(sums.begin(), sums.end());
    return std::max(-*low, *high) / static_cast<double>(values.rows());
  };
  for (Index lag = 1; lag <= std::min(5 * kLags, values.rows() / 10); ++lag) {
    if (strongest(lag) > strongest(-lag) + least_correlation(values)) return true;
  }
  return false;
}

bool are_whole_series(const Table& steps, const Column& target) {
  const Matrix given = numbers_of(steps);
  if (given.rows() == 0) return false;
  const Matrix values = standardised(given);
  return !runs_down_columns(values) &&
         (runs_along_rows(values) || has_rows_scaled_alike(given) || is_sorted_by_class(target)) &&
         !has_memory(values, target);
}

// Whether the column names stretches of rows with one target each.
bool names_cases(const Column& column, const Table& targets) {
  constexpr Index kLeastCases = 8;
  constexpr Index kLeastSteps = 4;
  const Groups runs{runs_of(column)};
  return runs.count() >= kLeastCases && kLeastSteps * runs.count() <= column.rows() &&
         first_change(targets, runs) < 0;
}

// Whether the column tells apart the rows of each time, as the shop does in a table of daily sales.
bool names_panel(const Column& column, const std::vector<double>& times) {
  if (!column.is_categorical()) return false;
  std::vector<double> last(column.levels().size(), NAN);
  Index shared = 0;
  for (Index row = 0; row < column.rows(); ++row) {
    if (column.is_missing(row) || std::exchange(last[column.code(row)], times[row]) == times[row])
      return false;
    if (row > 0 && times[row] == times[row - 1]) ++shared;
  }
  return 3 * shared >= column.rows() && kLeastSize * std::ssize(last) <= column.rows();
}

}  // namespace

void refuse_cases_as_steps(const Table& steps, const Table& targets,
                           const std::optional<RowTimes>& times) {
  for (Index col = 0; col < steps.cols(); ++col) {
    if (times && std::count(times->columns.begin(), times->columns.end(), col) > 0) continue;
    if (!names_cases(steps[col], targets) && !(times && names_panel(steps[col], times->values)))
      continue;
    fail<DataError>(
        "{}: it seems to name several sequences; give them as such (a list of arrays, or "
        "--sequence), or if all rows are the steps of one, set `per` to step",
        steps.place(-1, col));
  }
  if (times || !are_whole_series(steps, targets[0])) return;
  fail<DataError>(
      "{}: each of the {} rows seems to be a whole series, not a step of one; give series as an "
      "array of shape (cases, steps, channels), such as X[:, :, None], or in a file with a row for "
      "each step and a column \"sequence\". If the rows are steps, set `per` to step",
      steps.place(), steps.rows());
}

void refuse_steps_as_channels(const Table& steps) {
  const Index length = steps.rows() / steps.groups()->count();
  const Matrix given = steps.cols() > 2 * length ? numbers_of(steps) : Matrix();
  if (given.rows() == 0) return;
  const Matrix values = standardised(given);
  if (!has_rows_scaled_alike(given) &&
      !(runs_along_rows(values) && 2 * variogram(values, 0, 1) < variogram(values, 1, 0)))
    return;
  fail<DataError>(
      "each sequence has {} channels and only {} step{}, and its time seems to run along the "
      "channels; give the shape (cases, steps, channels), as X.transpose(0, 2, 1) does, or if it "
      "is "
      "right as it is, set `per` to sequence",
      steps.cols(), length, length == 1 ? "" : "s");
}

}  // namespace randlearn
