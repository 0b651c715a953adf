#pragma once

// The first look at rows that come in blocks: how many there are, their classes, and a sample.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "data/moments.h"
#include "data/row_sample.h"
#include "data/row_set.h"
#include "fit/method.h"

namespace randlearn {

/// Some consecutive rows of the data.
struct Block {
  Dataset data;
  Index first = 0;         ///< The position of its first row among all.
  bool continues = false;  ///< Whether that row goes on with the last sequence before it.

  /// For a reservoir, its steps.
  [[nodiscard]] Index rows() const {
    return data.inputs.cols() > 0 || data.inputs.groups() != nullptr ? data.inputs.rows()
                                                                     : data.targets.rows();
  }
};

/// The rows with a target and a weight, which may be none. Refuses bad targets and weights.
RowSet usable_rows(const Dataset& data, std::string* first_untargeted = nullptr);

/// The rows of such inputs that a sample of moderate size holds.
inline Index affordable_rows(const Table& inputs) { return 16'000'000 / (inputs.cols() + 1); }

using ClassTotal = std::array<double, 2>;

struct Survey {
  /// A row's key depends on the seed and its position alone. Only keys below `cut` are sampled,
  /// which saves copies if the share of rows that will stay is known.
  void add(const Block& block, const Method& method, Index capacity, double cut = HUGE_VAL);
  void merge(const Survey& later);

  /// Whether the sample has every row.
  [[nodiscard]] bool complete() const { return sample.size() == rows; }

  /// Or at least every row of a table that can be used.
  [[nodiscard]] bool has_all_usable() const { return sequences == 0 && usable <= sample.size(); }

  [[nodiscard]] bool classifies() const {
    return has_classes && (named_classes || class_totals.size() == 2);
  }

  /// The sample, in its sequences if it has any.
  [[nodiscard]] Dataset sampled_rows();

  /// The sample's `target_floors`, without those that other rows lie below.
  [[nodiscard]] std::vector<double> true_floors(std::vector<double> floors) const;

  /// What the user should know about the rows.
  [[nodiscard]] std::vector<std::string> warnings() const;

  Index rows = 0;
  Index usable = 0;
  double weight = 0;
  Index untargeted = 0;
  std::string first_untargeted;
  Index sequences = 0;
  Index origin = 0;              ///< Of the last sequence.
  std::optional<double> latest;  ///< The time of its last step, if it has times.
  std::string sequence_column;
  bool has_classes = true;     ///< Whether the target may still turn out to be classes.
  bool named_classes = false;  ///< Whether it came as categories.
  Table classes;               ///< Each once, in one column.
  /// For each, the weight of its rows, and of those that start a sequence.
  std::vector<ClassTotal> class_totals;
  std::vector<int> kinds;  ///< For each input: 1 if it has had numbers, plus 2 if words.
  std::vector<Range> ranges;
  std::vector<Range> target_ranges;
  RowSample sample;

 private:
  void count_classes(const Table& targets, const RowSet& rows, std::optional<Task> task,
                     const std::vector<Index>& starts = {});
  void add_classes(const Column& labels, const std::vector<ClassTotal>& totals);
  void add_rows(const Block& block, const Method& method, double cut);
  void add_steps(const Block& block, const Method& method, double cut);
};

}  // namespace randlearn
