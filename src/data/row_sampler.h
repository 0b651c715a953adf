#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "core/thread_pool.h"
#include "data/encoder.h"

namespace randlearn {

/// Picks rows in proportion to their weights, by what they hold rather than where they stand.
///
/// Rows are lined up along an arbitrary direction and picked at evenly spread quantiles. So the
/// picks stay the same if rows are shuffled, or repeated in place of a weight.
class RowSampler {
 public:
  /// The arguments must outlive the sampler. The line-up, O(rows · log rows), waits for a pick.
  RowSampler(const EncodedTable& table, const RowSet& rows) : table_(table), rows_(rows) {}

  /// `count` rows of weight 1, which may repeat. More picks extend fewer. Safe on any thread.
  RowSet pick(ThreadPool& pool, Index count, std::uint64_t seed);

  /// The encoded inputs of such picks.
  Matrix pick_inputs(ThreadPool& pool, Index count, std::uint64_t seed);

 private:
  void line_up(ThreadPool& pool);

  const EncodedTable& table_;
  const RowSet& rows_;
  std::once_flag lined_up_;
  std::vector<std::pair<double, Index>> line_;  // the weight so far, and a position in rows_
};

}  // namespace randlearn
