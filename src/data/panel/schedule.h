// From the times of a table's rows to steps on one timeline.
#pragma once

#include <optional>

#include "data/panel/series_ids.h"
#include "data/timeline.h"

namespace randlearn {

/// The times at which the series of a panel can have rows.
struct Schedule {
  /// How the column of times held them.
  enum class Form { numbers, dates, texts };

  std::vector<std::string> columns = {};  ///< None if each row is simply one step.
  Form form = Form::numbers;
  Timeline timeline = {};
  bool wavers = false;     ///< Whether a time may miss its step by a little.
  bool staggered = false;  ///< Whether series have their own shifts, such as other weekdays.

  /// Of a series with this shift.
  [[nodiscard]] Timeline timeline_of(double shift) const {
    Timeline own = timeline;
    own.last += shift;
    return own;
  }
};

/// Where the rows of one series lie.
struct Placement {
  static constexpr std::int32_t kNoRow = -1;

  Index first = 0;                      ///< The step of its earliest row.
  double shift = 0;                     ///< Of its times from the timeline's, in that one's unit.
  std::vector<std::int32_t> rows = {};  ///< Of the table, for each step up to its latest.
};

/// Finds the pattern of the `times`, and places each series. Refuses times that follow no pattern,
/// and one that is repeated or off the pattern. A lone series may have a few of the latter, which
/// are left out.
std::vector<Placement> find_schedule(const Table& times, const SeriesRows& series,
                                     Schedule& schedule, std::vector<std::string>& warnings);

/// Places more rows on a known schedule. A new series has no shift yet.
std::vector<Placement> place_on(const Schedule& schedule, const Table& times,
                                const SeriesRows& series,
                                const std::vector<std::optional<double>>& shifts);

}  // namespace randlearn
