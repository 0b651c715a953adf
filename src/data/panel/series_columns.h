// Which columns of a table name the series, tell the time, are forecast, or are inputs.
#pragma once

#include "randlearn/forecast.h"

namespace randlearn {

struct Panel;

/// As a fit of the panel took them. All but the ids and the times are left among the `channels`.
TimeSeries split_like(const Panel& panel, const Table& table);

/// A row with no id, no time and no value is nothing, where other rows have times.
TimeSeries without_empty_rows(const TimeSeries& series);

}  // namespace randlearn
