#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/array.h"
#include "core/option_reader.h"
#include "core/thread_pool.h"
#include "data/row_set.h"
#include "randlearn/model.h"

namespace randlearn {

struct TargetRules {
  static TargetRules read(OptionReader& read);

  std::optional<Task> task = {};  ///< Nothing to tell it from the targets.
  std::optional<ClassWeights> class_weights = {};
  bool balanced = false;
  Index repeats = 1;    ///< See `TargetCode`.
  bool robust = false;  ///< Whether numbers are standardised by their `robust_moments`.

  [[nodiscard]] bool weighs_classes() const { return balanced || class_weights; }
  [[nodiscard]] TargetRules with_task(Task known) const {
    return {known, class_weights, balanced, repeats, robust};
  }
};

/// Takes the rows with a missing target out of `rows`, and says how many there were, if any.
std::string drop_untargeted(const Table& targets, RowSet& rows);

/// The same for a part of the data, which may be left with no row. Returns the place of the first.
std::string drop_untargeted_quietly(const Table& targets, RowSet& rows);
std::string untargeted_note(const std::string& first, Index dropped, Index total);

/// Refuses tables that do not pair up row by row, and targets that are missing or infinite.
void check_targets(const Table& inputs, const Table& targets, const RowSet& rows);

[[noreturn]] void refuse_few_rows(const Table& inputs, const RowSet& rows);

/// Unless the `task` says that they are classes, refuses dates, and texts that hardly recur.
void refuse_unfit_targets(const Table& targets, const TargetRules& rules, const RowSet& rows);

/// Refuses a column of categories among regression targets.
void require_numeric_targets(const Table& targets);

/// What an output should be for a class.
inline double class_code(Index label, Index output, Index outputs) {
  return label == (outputs == 1 ? 1 : output) ? 1 : -1;
}

[[noreturn]] void refuse_one_class(const std::string& place,
                                   const std::vector<std::string>& labels);

/// Refuses a count of classes beyond the limit.
void check_class_count(const Table& targets, std::size_t classes);

/// What `Targets` found out, so that other rows can be coded alike.
struct TargetCode {
  std::vector<std::string> labels;  ///< None for regression.
  LabelType label_type = LabelType::text;
  ClassWeights factors;  ///< On the weights of each class's rows, where it is not 1.
  std::vector<double> means;
  std::vector<double> scales;
  Index repeats = 1;  ///< If more than 1, the only target has so many outputs, as for quantiles.

  [[nodiscard]] Index outputs() const { return std::ssize(means); }

  /// Leaves the outputs as they are coded, so that more classes can join later.
  void set_labels(std::vector<std::string> all, LabelType type);
};

/// What a readout is fitted to: numbers, or classes coded -1 and 1, with one output for two.
class Targets {
 public:
  /// Applies the `class_weight` option to `rows`.
  Targets(ThreadPool& pool, const Table& table, const TargetRules& rules, RowSet& rows,
          Table exposure = {});

  /// The same with a code that is given. Refuses a class that it lacks.
  Targets(const Table& table, TargetCode code, RowSet& rows, Table exposure = {});

  [[nodiscard]] const Table& raw() const { return table_; }
  [[nodiscard]] const Table& raw_exposure() const { return exposure_; }
  [[nodiscard]] double exposure(Index row) const {
    return exposure_.cols() > 0 ? exposure_[0].number(row) : 1;
  }
  [[nodiscard]] const TargetCode& code() const { return code_; }
  [[nodiscard]] Task task() const { return classes_ ? Task::classification : Task::regression; }
  [[nodiscard]] Index outputs() const { return code_.outputs(); }
  [[nodiscard]] const std::vector<std::string>& labels() const { return code_.labels; }
  [[nodiscard]] LabelType label_type() const { return code_.label_type; }

  /// The position in `labels()` of a row's class.
  [[nodiscard]] std::int32_t class_of(Index row) const { return positions_[classes_->code(row)]; }

  [[nodiscard]] double value(Index row, Index output) const {
    if (!classes_) return table_[code_.repeats > 1 ? 0 : output].number(row);
    return class_code(class_of(row), output, outputs());
  }

  /// What the readout sees.
  [[nodiscard]] double standardised(Index row, Index output) const {
    return (value(row, output) - code_.means[output]) / code_.scales[output];
  }
  [[nodiscard]] const std::vector<double>& means() const { return code_.means; }
  [[nodiscard]] const std::vector<double>& scales() const { return code_.scales; }

 private:
  void code_classes(const TargetRules& rules, RowSet& rows);
  [[nodiscard]] std::vector<double> class_totals(const RowSet& rows) const;
  [[nodiscard]] std::vector<double> class_factors(const TargetRules& rules,
                                                  const RowSet& rows) const;

  Table table_;
  Table exposure_;
  std::optional<Column> classes_;
  std::vector<std::int32_t> positions_;
  TargetCode code_;
};

}  // namespace randlearn
