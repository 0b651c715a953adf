#pragma once

#include <optional>

#include "data/row_set.h"

namespace randlearn {

/// If most rows are copies of another, as in a bootstrap sample, each distinct row once, with the
/// weight of all its copies. A row's twin would otherwise stay in the fit when it is left out, and
/// leave-one-out would choose a model that memorises.
///
/// Where no input has many values, equal rows arise by chance and are left alone.
std::optional<RowSet> merge_copies(const Table& inputs, const Table& targets, const RowSet& rows);

}  // namespace randlearn
