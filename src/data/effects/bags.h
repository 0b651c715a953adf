#pragma once

#include <span>
#include <string_view>

#include "core/thread_pool.h"
#include "data/effects/lanes.h"
#include "data/keys.h"

namespace randlearn::effects {

/// The positions of the counts that reach `least`, rising. If those are more than `most`, only the
/// greatest stay.
std::vector<std::int32_t> commonest(const std::vector<Index>& counts, Index least, Index most);

/// Lists of positions, one after the other.
struct Lists {
  [[nodiscard]] Index count() const { return std::ssize(starts) - 1; }
  std::span<const std::int32_t> operator[](Index list) const {
    return {entries.data() + starts[list], entries.data() + starts[list + 1]};
  }

  /// The sum of the values that a list names.
  [[nodiscard]] Lanes sum(Index list, const LaneVector& values) const;

  std::vector<std::int32_t> entries;
  std::vector<Index> starts = {0};
};

/// Texts as a sparse matrix, with a column for each token that recurs.
struct Bags {
  /// Keeps at most so many tokens.
  Bags(ThreadPool& pool, std::span<const std::string_view> all, Index most);

  std::vector<Key> keys;       ///< Of the columns.
  Lists tokens;                ///< Of each text.
  Lists texts;                 ///< Of each token.
  std::vector<float> weights;  ///< For each text, the value of each of its entries.
};

}  // namespace randlearn::effects
