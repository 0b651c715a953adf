// Columns of dates, as inputs of a model.
#pragma once

#include <optional>
#include <vector>

#include "data/row_set.h"
#include "randlearn/table.h"

namespace randlearn {

/// The order in which a column's dates are written, or `Reading::seconds`; none if it holds
/// something else. If `strict`, it refuses a stray word among dates, and days and months that
/// cannot be told apart.
std::optional<Reading> date_reading(const Table& table, Index col, bool strict = true);

/// The column as `Reading::seconds`, with a zone if it has one. Its own reading goes before
/// `order`, and so does an order that alone can read it. Without a `first_year`, years of two
/// digits make one unbroken span. Refuses what is no date.
Column seconds_of(const Table& table, Index col, Reading order, std::optional<int> first_year = {},
                  bool with_zones = true);

/// What the clocks of `zone` show at those times, and with no zone what they showed where the times
/// were written. Times without a zone of their own stay as they are.
Column on_clock_of(const std::string& zone, const Column& seconds);

/// The lengths in seconds of the day, the week and the year, as far as these rows show each to
/// come round.
std::vector<double> calendar_periods(const Column& seconds, const RowSet& rows);

}  // namespace randlearn
