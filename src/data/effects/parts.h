#pragma once

#include "data/effects/lanes.h"
#include "data/row_set.h"

namespace randlearn::effects {

/// The training rows in the order of their parts. Fit number p is tested on part p.
struct Parts {
  /// The rows of one of the `groups` share a part. With `in_time` the parts follow the order of the
  /// `training` rows, and a fit learns only from those before its own.
  Parts(const RowSet& training, const Table& groups, bool in_time, std::uint64_t seed);

  [[nodiscard]] Index count() const { return rows.count; }

  /// Calls `visit(position, part)` for each row.
  template <class Visit>
  void for_rows(const Visit& visit) const {
    for (Index part = 0; part < kParts; ++part) {
      for (Index i = starts[part]; i < starts[part + 1]; ++i) visit(i, part);
    }
  }

  RowSet rows;
  std::vector<float> weights;  ///< Their mean is 1.
  std::array<Index, kParts + 1> starts{};
  std::array<Lanes, kParts> learners{};  ///< For each part, 1 in the fits that learn from it.
  std::array<Lanes, kParts> testers{};   ///< And 1 in the one that is tested on it.
};

}  // namespace randlearn::effects
