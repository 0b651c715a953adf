#include "fit/leaks.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "random/stream.h"

namespace randlearn {
namespace {

constexpr Index kLeastRows = 30;

double value_of(const Column& column, Index row) {
  return column.is_categorical() ? column.code(row) : column.number(row);
}

// Whether each of its few values stands for one class, and each class has about one value.
bool names_classes(const Column& column, const Targets& targets, const RowSet& rows) {
  std::map<double, std::int32_t> classes;
  std::vector<Index> totals(targets.labels().size());
  Index wrong = 0;
  for (Index i = 0; i < rows.count; ++i) {
    const std::int32_t label = targets.class_of(rows[i]);
    const double value = column.is_missing(rows[i]) ? -HUGE_VAL : value_of(column, rows[i]);
    ++totals[label];
    wrong += classes.emplace(value, label).first->second == label ? 0 : 1;
    if (classes.size() > totals.size() + 1 || 50 * wrong > rows.count) return false;
  }
  return 20 * wrong < rows.count - *std::max_element(totals.begin(), totals.end());
}

// Whether it rises or falls with the target, even between rows that are close in it. The rows come
// in the target's order.
bool follows(const Column& column, const Column& target, const std::vector<Index>& order) {
  const Index count = std::ssize(order);
  const Index allowed = count / 30;
  Index rises = 0;
  Index falls = 0;
  for (const Index step : {count / 100 + 1, count / 2}) {
    for (Index i = step; i < count; ++i) {
      if (target.number(order[i]) == target.number(order[i - step])) continue;
      const double change = column.number(order[i]) - column.number(order[i - step]);
      rises += change < 0 ? 0 : 1;
      falls += change > 0 ? 0 : 1;
      if (std::min(rises, falls) > allowed) return false;
    }
  }
  return std::max(rises, falls) > 30 * std::min(rises, falls) + 10;
}

bool equals(const Column& column, const Targets& targets, Index output, const RowSet& rows) {
  double room = 1e-3 * static_cast<double>(rows.count);  // in the target's variances
  for (Index i = 0; i < rows.count && room > 0; ++i)
    room -= std::pow(
        (column.number(rows[i]) - targets.value(rows[i], output)) / targets.scales()[output], 2);
  return room > 0;
}

}  // namespace

// Among one or two inputs, one that the target follows is only a good input.
void warn_of_leaks(const Training& training, std::vector<std::string>& warnings) {
  const Targets& targets = training.targets;
  const Table& inputs = training.table.raw();
  const std::vector<Index> positions = training.table.positions();
  const bool classes = targets.task() == Task::classification;
  if (training.rows.count < kLeastRows || positions.size() < 2 || training.table.is_sparse() ||
      training.table.encoder().takes_series())
    return;
  const Index count = std::min<Index>(training.rows.count, classes ? 2000 : 400);
  const RowSet rows = training.rows.subset(spread_sample(training.rows.count, count, 0));
  for (Index k = 0; k < targets.raw().cols(); ++k) {
    std::vector<Index> order = rows.indices;
    if (!classes)
      std::ranges::stable_sort(order, {}, [&](Index row) { return targets.value(row, k); });
    for (const Index position : positions) {
      const Column& column = inputs[position];
      const bool is_number = !column.is_categorical() && column.reading() != Reading::seconds;
      const bool leaks =
          classes
              ? names_classes(column, targets, rows)
              : is_number && (equals(column, targets, k, rows) ||
                              (positions.size() > 2 && follows(column, targets.raw()[k], order)));
      if (!leaks) continue;
      warnings.push_back(fmt::format(
          "{}: it all but equals the target; unless it is known before the target is, leave it out",
          inputs.place(-1, position)));
    }
  }
}

}  // namespace randlearn
