#include "data/targets.h"

#include <array>
#include <set>

#include "core/fail.h"
#include "core/limits.h"
#include "core/text.h"
#include "data/calendar.h"
#include "data/encoder.h"
#include "data/gap_code.h"
#include "data/moments.h"
#include "data/values.h"
#include "loss/loss.h"

namespace randlearn {
namespace {

bool is_classification(const Table& table, const TargetRules& rules, const RowSet& rows) {
  if (rules.task) return rules.task == Task::classification;
  return table.cols() == 1 &&
         (table[0].is_categorical() || distinct_values(table[0], rows, 3).size() == 2);
}

}  // namespace

TargetRules TargetRules::read(OptionReader& read) {
  const auto task = read(choice_of("task", "--task", {"auto", "regression", "classification"},
                                   "With auto, a text or two-valued target means classification."));
  OptionSpec spec =
      choice_of("class_weight", "--class-weight", {"none", "balanced"},
                "A factor on the weights of each class's rows. balanced evens the classes out.");
  spec.also = OptionSpec::Also::class_weights;
  const Setting weights = read(spec);
  constexpr std::array<std::optional<Task>, 3> kTasks = {std::nullopt, Task::regression,
                                                         Task::classification};
  return {kTasks[task.position], weights.as<ClassWeights>(), !weights.text().empty()};
}

std::string drop_untargeted_quietly(const Table& targets, RowSet& rows) {
  std::vector<Index> kept;
  std::string first;
  if (rows.count > 0 && rows[rows.count - 1] >= targets.rows()) return {};  // for `check_targets`
  for (Index i = 0; i < rows.count; ++i) {
    Index col = 0;
    while (col < targets.cols() && !targets[col].is_missing(rows[i])) ++col;
    if (col < targets.cols() && first.empty()) {
      first = targets.place(rows[i], col);
      kept = vector_of(i, std::identity());
    } else if (col == targets.cols() && !first.empty()) {
      kept.push_back(i);
    }
  }
  if (!first.empty()) rows = rows.subset(kept);
  return first;
}

std::string untargeted_note(const std::string& first, Index dropped, Index total) {
  if (dropped == total)
    fail<DataError>("{}: the target is missing (NaN), here and in every row", first);
  return fmt::format("{}: the target is missing; {} such row{} of {} {} left out", first, dropped,
                     dropped == 1 ? "" : "s", total, dropped == 1 ? "is" : "are");
}

std::string drop_untargeted(const Table& targets, RowSet& rows) {
  const Index total = rows.count;
  const std::string first = drop_untargeted_quietly(targets, rows);
  return first.empty() ? "" : untargeted_note(first, total - rows.count, total);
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

void refuse_unfit_targets(const Table& targets, const TargetRules& rules, const RowSet& rows) {
  constexpr std::size_t kFewClasses = 20;
  if (rules.task == Task::classification) return;
  for (Index col = 0; col < targets.cols(); ++col) {
    if (date_reading(targets, col, false)) {
      fail<DataError>(
          "{}: the target holds dates or times; make it a number, such as the days since another "
          "date, or set `task` to classification",
          targets.place(-1, col));
    }
    if (!targets[col].is_categorical() || targets[col].reading() == Reading::as_is) continue;
    std::set<std::int32_t> seen;
    for (Index i = 0; i < rows.count; ++i) seen.insert(targets[col].code(rows[i]));
    if (seen.size() <= kFewClasses || 2 * std::ssize(seen) <= rows.count) continue;
    fail<DataError>(
        "{}: the target has {} different texts in {} rows, such as {}, which are neither numbers "
        "nor likely classes; write plain numbers, or set `task` to classification",
        targets.place(-1, col), seen.size(), rows.count,
        quote(targets[col].levels()[*seen.begin()]));
  }
}

void refuse_one_class(const std::string& place, const std::vector<std::string>& labels) {
  fail<DataError>(
      "{}: classification needs two classes or more, but there is {}", place,
      labels.empty() ? "no class with any weight" : "only one class, " + quote(labels[0]));
}

void check_class_count(const Table& targets, std::size_t classes) {
  if (classes <= kMostClasses) return;
  fail<DataError>("{}: {} classes are too many (at most {}); is this the right target and `task`?",
                  targets.place(-1, 0), classes, kMostClasses);
}

void TargetCode::set_labels(std::vector<std::string> all, LabelType type) {
  labels = std::move(all);
  label_type = type;
  means.assign(labels.size() == 2 ? 1 : labels.size(), 0);
  scales.assign(means.size(), 1);
}

Targets::Targets(const Table& table, TargetCode code, RowSet& rows, Table exposure)
    : table_(table), exposure_(std::move(exposure)), code_(std::move(code)) {
  const Index columns = code_.labels.empty() && code_.repeats == 1 ? outputs() : 1;
  if (table.cols() != columns) {
    fail<DataError>("{}: there are {} targets, but earlier rows had {}", table.place(),
                    table.cols(), columns);
  }
  if (code_.labels.empty()) {
    require_numeric_targets(table);
    return;
  }
  classes_ = table[0].to_categories();
  if (!code_.factors.empty()) {
    std::vector<std::string> named;
    for (const auto& entry : code_.factors) named.push_back(entry.first);
    std::vector<double> factors;
    for (const std::int32_t match : match_levels(*classes_, named))
      factors.push_back(match < 0 ? 1 : code_.factors[named[match]]);
    rows.reweight([&](Index row) { return factors[classes_->code(row)]; });
  }
  positions_ = match_levels(*classes_, code_.labels);
  for (Index i = 0; i < rows.count; ++i) {
    if (class_of(rows[i]) >= 0) continue;
    fail<DataError>(
        "{}: {} is not one of the classes, which are {}; for numbers, set `task` to regression",
        table.place(rows[i], 0), quote(classes_->levels()[classes_->code(rows[i])]),
        quote_all(code_.labels));
  }
}

Targets::Targets(ThreadPool& pool, const Table& table, const TargetRules& rules, RowSet& rows,
                 Table exposure)
    : table_(table), exposure_(std::move(exposure)) {
  refuse_unfit_targets(table, rules, rows);
  if (is_classification(table, rules, rows)) {
    code_classes(rules, rows);
    return;
  }
  if (rules.weighs_classes()) {
    fail<UsageError>("`class_weight` needs classes, but the `task` is regression");
  }
  require_numeric_targets(table);
  for (Moments moments : column_moments(pool, table, rows)) {
    if (moments.deviation > 1e150) {
      fail<DataError>("{}: the target is too large to square; scale it down",
                      table.place(-1, outputs()));
    }
    refuse_gap_code(table, outputs(), rows);
    if (rules.robust) {
      std::tie(moments.mean, moments.deviation) = robust_moments(
          vector_of(rows.count, [&](Index i) { return table[outputs()].number(rows[i]); }));
    }
    code_.means.insert(code_.means.end(), rules.repeats, moments.mean);
    code_.scales.insert(code_.scales.end(), rules.repeats,
                        moments.deviation > 0 ? moments.deviation : 1);
  }
  code_.repeats = rules.repeats;
}

void Targets::code_classes(const TargetRules& rules, RowSet& rows) {
  if (table_.cols() != 1) {
    fail<UsageError>("classification takes one target column, not {}", table_.cols());
  }
  classes_ = table_[0].to_categories();
  if (rules.weighs_classes()) {
    const std::vector<double> factors = class_factors(rules, rows);
    rows.reweight([&](Index row) { return factors[classes_->code(row)]; });
    for (std::size_t level = 0; level < factors.size(); ++level)
      code_.factors[classes_->levels()[level]] = factors[level];
  }
  const std::vector<double> totals = class_totals(rows);
  const double total = rows.total_weight();
  for (std::size_t level = 0; level < totals.size(); ++level) {
    positions_.push_back(totals[level] > 0 ? static_cast<std::int32_t>(code_.labels.size()) : -1);
    if (totals[level] == 0) continue;
    code_.labels.push_back(classes_->levels()[level]);
    code_.means.push_back(2 * totals[level] / total - 1);
  }
  if (code_.labels.size() < 2) refuse_one_class(table_.place(-1, 0), code_.labels);
  check_class_count(table_, code_.labels.size());
  code_.label_type = classes_->label_type();
  if (code_.labels.size() == 2) code_.means.erase(code_.means.begin());
  code_.scales.assign(code_.means.size(), 1);
}

std::vector<double> Targets::class_totals(const RowSet& rows) const {
  std::vector<double> totals(classes_->levels().size());
  for (Index i = 0; i < rows.count; ++i) totals[classes_->code(rows[i])] += rows.weight(i);
  return totals;
}

std::vector<double> Targets::class_factors(const TargetRules& rules, const RowSet& rows) const {
  const std::vector<std::string>& levels = classes_->levels();
  if (const auto& given = rules.class_weights) {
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
  const auto present = std::ranges::count_if(factors, [](double total) { return total > 0; });
  const double even = rows.total_weight() / static_cast<double>(present);
  for (double& factor : factors) factor = factor > 0 ? even / factor : 0;
  return factors;
}

}  // namespace randlearn
