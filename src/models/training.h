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

  /// Readouts see weights divided by this, and so penalties too.
  [[nodiscard]] double mean_weight() const {
    return rows.total_weight() / static_cast<double>(rows.count);
  }
};

}  // namespace randlearn
