#pragma once

// Columns of dates, as inputs of a model.

#include <optional>
#include <vector>

#include "data/row_set.h"

namespace randlearn {

/// The order in which a column's dates are written, or `Reading::seconds`; none if it holds
/// something else. If `strict`, it refuses a stray word among dates, and days and months that
/// cannot be told apart.
std::optional<Reading> date_reading(const Table& table, Index col, bool strict = true);

/// The column as seconds since 1970. Its own reading goes before `order`. Refuses what is no date.
Column seconds_of(const Table& table, Index col, Reading order);

/// The lengths in seconds of the day, the week and the year, as far as these rows show each to
/// come round.
std::vector<double> calendar_periods(const Column& seconds, const RowSet& rows);

}  // namespace randlearn
