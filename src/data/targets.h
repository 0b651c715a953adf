#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/array.h"
#include "core/thread_pool.h"
#include "data/row_set.h"
#include "randlearn/model.h"

namespace randlearn {

/// Takes the rows with a missing target out of `rows`, and says how many there were, if any.
std::string drop_untargeted(const Table& targets, RowSet& rows);

/// Refuses tables that do not pair up row by row, and targets that are missing or infinite.
void check_targets(const Table& inputs, const Table& targets, const RowSet& rows);

[[noreturn]] void refuse_few_rows(const Table& inputs, const RowSet& rows);

/// Refuses a column of categories among regression targets.
void require_numeric_targets(const Table& targets);

/// What an output should be for a class.
inline double class_code(Index label, Index output, Index outputs) {
  return label == (outputs == 1 ? 1 : output) ? 1 : -1;
}

/// What a readout is fitted to: numbers, or classes coded -1 and 1, with one output for two.
class Targets {
 public:
  /// Applies the `class_weight` option to `rows`.
  Targets(ThreadPool& pool, const Table& table, const Options& options, RowSet& rows);

  [[nodiscard]] Task task() const { return classes_ ? Task::classification : Task::regression; }
  [[nodiscard]] Index outputs() const { return std::ssize(means_); }
  [[nodiscard]] const std::vector<std::string>& labels() const { return labels_; }
  [[nodiscard]] LabelType label_type() const {
    return classes_ ? classes_->label_type() : LabelType::text;
  }

  /// The position in `labels()` of a row's class.
  [[nodiscard]] std::int32_t class_of(Index row) const { return positions_[classes_->code(row)]; }

  [[nodiscard]] double value(Index row, Index output) const {
    if (!classes_) return table_[output].number(row);
    return class_code(class_of(row), output, outputs());
  }

  /// What the readout sees.
  [[nodiscard]] double standardised(Index row, Index output) const {
    return (value(row, output) - means_[output]) / scales_[output];
  }
  [[nodiscard]] const std::vector<double>& means() const { return means_; }
  [[nodiscard]] const std::vector<double>& scales() const { return scales_; }

 private:
  void code_classes(const Options& options, RowSet& rows);
  [[nodiscard]] std::vector<double> class_totals(const RowSet& rows) const;
  [[nodiscard]] std::vector<double> class_factors(const Options& options, const RowSet& rows) const;

  Table table_;
  std::optional<Column> classes_;
  std::vector<std::int32_t> positions_;
  std::vector<std::string> labels_;
  std::vector<double> means_;
  std::vector<double> scales_;
};

}  // namespace randlearn
