#pragma once

#include "core/context.h"
#include "data/encoder.h"
#include "data/row_sampler.h"
#include "data/targets.h"

namespace randlearn {

/// The prepared rows that every method learns from.
struct Training {
  const EncodedTable& table;
  const Targets& targets;
  const RowSet& rows;
  RowSampler& sampler;
  double unit = 0;  ///< If the rows are a sample, the mean weight of all.

  /// Readouts see weights divided by this, and so penalties too.
  [[nodiscard]] double mean_weight() const {
    return unit > 0 ? unit : rows.total_weight() / static_cast<double>(rows.count);
  }
};

}  // namespace randlearn
