// Where the steps of sequences have times, their order comes from those.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "core/array.h"
#include "data/row_times.h"
#include "randlearn/fit.h"

namespace randlearn {

struct ModelParts;

/// The times of steps that are to be learnt from, if they have any. Refuses times that cannot be
/// read.
std::optional<RowTimes> step_times(const Table& steps);

/// From the columns that gave the model's own steps their times, if the table has them.
std::optional<RowTimes> step_times(const ModelParts& model, const Table& steps);

/// Another order of a table's rows, and the way back.
class RowOrder {
 public:
  /// The rows as they are to come. With none, they stay as they are.
  explicit RowOrder(std::vector<Index> rows = {});

  /// Each sequence oldest first. Refuses one whose times leave its order in doubt.
  RowOrder(const Table& steps, const std::optional<RowTimes>& times);

  [[nodiscard]] bool as_given() const { return rows_.empty(); }
  [[nodiscard]] const std::vector<Index>& rows() const { return rows_; }

  /// A table of another length, as with a target for each sequence, stays as it is.
  [[nodiscard]] Table sorted(const Table& table) const;
  [[nodiscard]] Dataset sorted(const Dataset& data) const;

  /// Puts what was computed for the sorted rows in the order of the given ones.
  template <class T>
  void restore(View<T> values) const {
    std::vector<Index> places = rows_;
    for (Index i = 0; i < std::ssize(places); ++i) {
      for (; places[i] != i; std::swap(places[i], places[places[i]]))
        std::swap_ranges(values.row(i), values.row(i) + values.cols, values.row(places[i]));
    }
  }

 private:
  std::vector<Index> rows_;
};

Dataset oldest_first(const Dataset& data);
Dataset oldest_first(const ModelParts& model, const Dataset& data);

/// For a sequence that comes in pieces: refuses a first sequence of `steps` that starts before the
/// `latest` time so far, and then sets that to the end of the last one.
void follow_times(std::optional<double>& latest, const Table& steps,
                  const std::optional<RowTimes>& times);

}  // namespace randlearn
