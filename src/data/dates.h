#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "randlearn/table.h"

namespace randlearn {

/// Seconds since the start of 1970, in no time zone.
using Moment = std::int64_t;

inline constexpr Moment kDay = 86400;

/// Unless a column shows otherwise, a year of two digits lies in the hundred from this one on.
inline constexpr int kFirstYear = 1969;

/// The first of a hundred years that hold these, which are known only by their last two digits, as
/// one unbroken span.
int first_year_for(std::vector<int> years);

/// The same for a span that is known. Most of the room goes to the years after it.
int first_year_around(int low, int high);

struct CivilTime {
  int year = 1970;
  int month = 1;
  int day = 1;
  int second = 0;  ///< Of the day.
};

CivilTime civil_of(Moment moment);

/// A month beyond 12 runs on into the next years, and a day beyond its month becomes the last.
Moment moment_of(CivilTime time);

/// 0 for Monday.
int weekday_of(Moment moment);

// A pattern has strftime's fields %Y %y %m %d %H %M %S %b %B %I %p, with %q for a quarter, and
// %n, %e and %k for a month, a day and an hour without a leading zero. No locale is consulted.

std::optional<Moment> parse_date(std::string_view text, std::string_view pattern,
                                 int first_year = kFirstYear);
std::string format_date(Moment moment, std::string_view pattern);

/// A time of day may be followed by a fraction of a second and by a zone.
struct ZonedText {
  std::string_view local;
  std::string_view ending = {};
  Moment offset = 0;  ///< Of the zone, east of Greenwich.
  bool zoned = false;
  double fraction = 0;  ///< Of a second.
};

ZonedText split_zone(std::string_view text);

/// Reads local times in any of the usual spellings, remembering the last that fitted. A time of day
/// alone falls on the first day of 1970.
class DateReader {
 public:
  /// With `Reading::automatic`, only spellings whose order is beyond doubt are read.
  explicit DateReader(Reading order, int first_year = kFirstYear)
      : order_(order), first_year_(first_year) {}

  std::optional<Moment> read(std::string_view text);

  /// Whether the last date had a year of two digits.
  [[nodiscard]] bool had_short_year() const { return last_.find("%y") != std::string_view::npos; }

 private:
  Reading order_;
  int first_year_;
  std::string_view last_;
};

/// Whether it is a date or a time, in some order, and is not a plain number.
bool is_date(std::string_view text);

/// Whether the pattern leaves no doubt, or has its parts in this order.
bool has_order(std::string_view pattern, Reading order);

/// The usual patterns that read every one of the texts. Two remain if day and month cannot be told
/// apart, with the day first in the first.
std::vector<std::string> date_patterns(const std::vector<std::string>& texts);

}  // namespace randlearn
