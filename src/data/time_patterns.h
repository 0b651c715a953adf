// The spellings in which the times of a series can be read and go on.
#pragma once

#include "data/dates.h"

namespace randlearn {

/// The patterns that read all the levels of a column, without their fractions and offsets. Beyond
/// those of `date_patterns`, they are runs of digits down to the second, and ISO weeks.
std::vector<std::string> time_patterns(const Column& texts);

/// As `parse_date`, for such a pattern.
std::optional<Moment> parse_time(std::string_view text, std::string_view pattern, int first_year);

}  // namespace randlearn
