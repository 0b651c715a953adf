// Numbers such as -999, which instruments and surveys write for "no value".
#pragma once

#include <optional>

#include "data/moments.h"
#include "data/row_set.h"
#include "randlearn/table.h"

namespace randlearn {

/// The least or the greatest value of a column with this `range`, if it may be such a code: it is
/// spelt like one, and no other value comes near it.
std::optional<double> gap_code(const Column& column, const RowSet& rows, const Range& range);

/// For a target or a series, where a wrong guess either way would spoil the model: refuses a
/// column that has a likely code, unless the user vouches for it.
void refuse_gap_code(const Table& table, Index col, const RowSet& rows);

}  // namespace randlearn
