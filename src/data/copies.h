// Rows that repeat another, exactly or nearly. While its twin stays in the fit, a row is not left
// out at all: the estimate flatters, and tuning chooses a model that memorises.
#pragma once

#include <optional>

#include "data/encoder.h"
#include "data/targets.h"

namespace randlearn {

/// If a few per cent of the rows or more are copies, the first row of each set with the weight of
/// them all. Rows that coincide by chance, as new rows would too, are left alone.
///
/// Only `screened` rows are looked at, unless they show copies. If the rows are one in `thinning`
/// of all, a set's weight is an estimate for all its copies.
std::optional<RowSet> merge_copies(ThreadPool& pool, const EncodedTable& table,
                                   const Targets& targets, const RowSet& rows, Index screened,
                                   double thinning = 1);

}  // namespace randlearn
