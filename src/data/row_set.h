#pragma once

#include <vector>

#include "randlearn/table.h"

namespace randlearn {

/// Rows of a table, each with a positive weight.
struct RowSet {
  Index count = 0;
  std::vector<Index> indices = {};   ///< Empty for the table's first `count` rows.
  std::vector<double> weights = {};  ///< Empty if all are 1.

  /// The table's row at position `i`.
  Index operator[](Index i) const { return indices.empty() ? i : indices[i]; }
  [[nodiscard]] double weight(Index i) const { return weights.empty() ? 1 : weights[i]; }

  [[nodiscard]] double total_weight() const;

  /// The rows at some positions of this set.
  [[nodiscard]] RowSet subset(const std::vector<Index>& positions) const;

  /// Multiplies each weight by `factor(row)`, and drops the rows that are left with none.
  template <class Factor>
  void reweight(Factor factor) {
    RowSet kept;
    for (Index i = 0; i < count; ++i) {
      const double product = weight(i) * factor((*this)[i]);
      if (product <= 0) continue;
      kept.indices.push_back((*this)[i]);
      kept.weights.push_back(product);
      ++kept.count;
    }
    *this = std::move(kept);
  }
};

/// Whether some rows count for more than others.
bool is_weighted(const RowSet& rows);

/// The rows to which `weights`, a table of one column or none, gives a positive weight.
/// Unless they are `part` of the data, there must be some.
RowSet weighted_rows(const Table& weights, Index rows, bool part = false);

}  // namespace randlearn
