#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "readout/pruning.h"

namespace randlearn {

struct GrowthPlan {
  /// For each feature to come, the numbers of its candidates.
  std::vector<std::vector<Index>> steps;
  /// The problem whose features are those candidates. They come as two rising runs.
  std::function<std::unique_ptr<Problem>(const std::vector<Index>& candidates)> problem_of;
  double penalty = 0;  ///< Positive, and above the rounding of a float64 Gram matrix.
  Index start = 0;     ///< So many steps are taken whatever the errors.
  Index group_size = 1;
  std::string_view stop;  ///< "loo", "bic" or "size".
  std::optional<double> target_error;
};

struct Growth : Selection {
  std::string_view stopped_by;
};

/// Adds features to a ridge fit by extending its Cholesky factor, and keeps of each step's
/// candidates the one that lowers the penalised error most.
///
/// Many steps share a pass over the rows, so that even single features cost matrix products: in
/// all, rows · features² · candidates, and once more rows · features² for leave-one-out.
Growth grow_features(Context& context, const GrowthPlan& plan);

}  // namespace randlearn
