#pragma once

#include "features/reservoir/sweep.h"
#include "randlearn/table.h"

namespace randlearn {

/// How the states of a sequence or a tree become one row: its parts, side by side.
struct Mapping {
  enum class Part { last, mean, sum };

  /// Of words such as "mean+last", where "root" is the same as "last". Throws UsageError.
  explicit Mapping(std::string_view text, bool in_order = false);

  std::vector<Part> parts;
  /// Whether the state of a node's k-th child, from 0, is rotated by k units before it is summed.
  bool ordered;
};

/// Writes the drives of a row.
using ReadDrives = std::function<void(Index row, double* out)>;

/// A row for each of the `chosen` sequences or trees. The first `washout` steps of a sequence do
/// not count, but its last one always does.
///
/// A node of a tree starts from the sum of its children's states, and is one step. Trees share the
/// SIMD lanes, and the memory for one grows with the logarithm of its size.
Array<double> pool_states(Context& context, const Reservoir& reservoir, const Groups& groups,
                          const std::vector<Index>& chosen, const ReadDrives& read,
                          const Mapping& mapping, Index washout);

}  // namespace randlearn
