#include "data/targets.h"

#include <numeric>
#include <set>

#include "core/fail.h"
#include "core/limits.h"
#include "core/option_access.h"
#include "core/text.h"
#include "data/encoder.h"
#include "data/moments.h"

namespace randlearn {
namespace {

bool is_two_valued(const Column& column, const RowSet& rows) {
  std::set<double> values;
  for (Index i = 0; i < rows.count && values.size() <= 2; ++i) {
    values.insert(column.number(rows[i]));
  }
  return values.size() == 2;
}

bool is_classification(const Table& table, const Options& options, const RowSet& rows) {
  const std::string_view task = word_option(options, "task");
  if (task != "auto") return task == "classification";
  return table.cols() == 1 && (table[0].is_categorical() || is_two_valued(table[0], rows));
}

}  // namespace

std::string drop_untargeted(const Table& targets, RowSet& rows) {
  std::vector<Index> kept;
  std::string first;
  if (rows.count > 0 && rows[rows.count - 1] >= targets.rows()) return {};  // for `check_targets`
  for (Index i = 0; i < rows.count; ++i) {
    Index col = 0;
    while (col < targets.cols() && !targets[col].is_missing(rows[i])) ++col;
    if (col < targets.cols() && first.empty()) {
      first = targets.place(rows[i], col);
      kept.resize(i);
      std::iota(kept.begin(), kept.end(), 0);
    } else if (col == targets.cols() && !first.empty()) {
      kept.push_back(i);
    }
  }
  if (first.empty()) return {};
  if (kept.empty())
    fail<DataError>("{}: the target is missing (NaN), here and in every row", first);
  const Index total = rows.count;
  rows = rows.subset(kept);
  const Index dropped = total - rows.count;
  return fmt::format("{}: the target is missing; {} such row{} of {} {} left out", first, dropped,
                     dropped == 1 ? "" : "s", total, dropped == 1 ? "is" : "are");
}

void check_targets(const Table& inputs, const Table& targets, const RowSet& rows) {
  if (targets.cols() == 0) fail<UsageError>("there is no target column");
  if (inputs.cols() == 0) fail<DataError>("{}: there is no input column", inputs.place());
  if (targets.rows() != inputs.rows()) {
    fail<UsageError>("the inputs have {} rows, but the targets have {}", inputs.rows(),
                     targets.rows());
  }
  if (rows.count == 0) fail<DataError>("{}: there are no rows", inputs.place());
  for (Index i = 0; i < rows.count; ++i) {
    for (Index col = 0; col < targets.cols(); ++col) {
      const Column& column = targets[col];
      const bool missing = column.is_missing(rows[i]);
      if (missing || (!column.is_categorical() && std::isinf(column.number(rows[i])))) {
        fail<DataError>("{}: the target is {}; correct it, or remove the row",
                        targets.place(rows[i], col), missing ? "missing (NaN)" : "infinite");
      }
    }
  }
}

void refuse_few_rows(const Table& inputs, const RowSet& rows) {
  fail<DataError>("{}: a fit needs 2 rows or more, but there is {} sample", inputs.place(),
                  rows.count == 1 ? "1" : "no");
}

void require_numeric_targets(const Table& targets) {
  for (Index col = 0; col < targets.cols(); ++col) {
    if (targets[col].is_categorical()) {
      fail<DataError>("{}: regression needs numbers, but the target holds categories such as {}",
                      targets.place(-1, col), quote(targets[col].levels().at(0)));
    }
  }
}

Targets::Targets(ThreadPool& pool, const Table& table, const Options& options, RowSet& rows)
    : table_(table) {
  if (is_classification(table, options, rows)) {
    code_classes(options, rows);
    return;
  }
  if (has_option(options, "class_weight")) {
    fail<UsageError>("`class_weight` needs classes, but the `task` is regression");
  }
  require_numeric_targets(table);
  for (const Moments& moments : column_moments(pool, table, rows)) {
    if (moments.deviation > 1e150) {
      fail<DataError>("{}: the target is too large to square; scale it down",
                      table.place(-1, outputs()));
    }
    means_.push_back(moments.mean);
    scales_.push_back(moments.deviation > 0 ? moments.deviation : 1);
  }
}

void Targets::code_classes(const Options& options, RowSet& rows) {
  if (table_.cols() != 1) {
    fail<UsageError>("classification takes one target column, not {}", table_.cols());
  }
  classes_ = table_[0].to_categories();
  if (has_option(options, "class_weight")) {
    const std::vector<double> factors = class_factors(options, rows);
    rows.reweight([&](Index row) { return factors[classes_->code(row)]; });
  }
  const std::vector<double> totals = class_totals(rows);
  const double total = rows.total_weight();
  for (std::size_t level = 0; level < totals.size(); ++level) {
    positions_.push_back(totals[level] > 0 ? static_cast<std::int32_t>(labels_.size()) : -1);
    if (totals[level] == 0) continue;
    labels_.push_back(classes_->levels()[level]);
    means_.push_back(2 * totals[level] / total - 1);
  }
  if (labels_.size() < 2) {
    fail<DataError>(
        "{}: classification needs two classes or more, but there is {}", table_.place(-1, 0),
        labels_.empty() ? "no class with any weight" : "only one class, " + quote(labels_[0]));
  }
  if (labels_.size() > kMostClasses) {
    fail<DataError>(
        "{}: {} classes are too many (at most {}); is this the right target and `task`?",
        table_.place(-1, 0), labels_.size(), kMostClasses);
  }
  if (labels_.size() == 2) means_.erase(means_.begin());
  scales_.assign(means_.size(), 1);
}

std::vector<double> Targets::class_totals(const RowSet& rows) const {
  std::vector<double> totals(classes_->levels().size());
  for (Index i = 0; i < rows.count; ++i) totals[classes_->code(rows[i])] += rows.weight(i);
  return totals;
}

std::vector<double> Targets::class_factors(const Options& options, const RowSet& rows) const {
  const std::vector<std::string>& levels = classes_->levels();
  if (const auto* given = std::get_if<ClassWeights>(&options["class_weight"])) {
    std::vector<double> factors(levels.size(), 1);
    for (const auto& [label, factor] : *given) {
      const std::int32_t level = match_levels(Column::categories("", {}, {label}), levels)[0];
      if (level < 0) {
        fail<UsageError>("`class_weight` names {}, which is not a class; {}", quote(label),
                         suggest(label, levels));
      }
      factors[level] = factor;
    }
    return factors;
  }
  std::vector<double> factors = class_totals(rows);
  const auto present =
      std::count_if(factors.begin(), factors.end(), [](double total) { return total > 0; });
  const double even = rows.total_weight() / static_cast<double>(present);
  for (double& factor : factors) factor = factor > 0 ? even / factor : 0;
  return factors;
}

}  // namespace randlearn
