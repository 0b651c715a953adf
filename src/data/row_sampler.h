#pragma once

#include <cstdint>
#include <vector>

#include "core/thread_pool.h"
#include "data/encoder.h"

namespace randlearn {

/// Picks rows in proportion to their weights, by what they hold rather than where they stand.
///
/// Rows are lined up along a random direction and picked at evenly spread quantiles. So the picks
/// stay the same if rows are shuffled, or repeated in place of a weight.
class RowSampler {
 public:
  /// The arguments must outlive the sampler. The line-up, O(rows · log rows), waits for a pick.
  RowSampler(ThreadPool& pool, const EncodedTable& table, const RowSet& rows, std::uint64_t seed)
      : pool_(pool), table_(table), rows_(rows), seed_(seed) {}

  /// `count` rows of weight 1, which may repeat. More picks extend fewer.
  RowSet pick(Index count);

  /// The encoded inputs of such picks.
  Matrix pick_inputs(Index count);

 private:
  void line_up();

  ThreadPool& pool_;
  const EncodedTable& table_;
  const RowSet& rows_;
  std::uint64_t seed_;
  std::vector<std::pair<double, Index>> line_;  // the weight so far, and a position in rows_
};

}  // namespace randlearn
