#pragma once

#include <optional>
#include <vector>

#include "randlearn/model.h"
#include "readout/problem.h"

namespace randlearn {

/// Features chosen from many, in the order of their choice, and the errors on the way.
struct Selection {
  std::vector<Index> kept;
  std::vector<PathStep> path;
};

/// Ranks the features by MRSR, and keeps the prefix with the lowest leave-one-out error. Without a
/// penalty, every prefix is scored at one penalty after another, a decade apart. In float64:
/// rows · features² for the ranking, and twice that for each penalty.
Selection prune(Context& context, const Problem& problem, std::optional<double> penalty);

}  // namespace randlearn
