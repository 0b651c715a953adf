// Dates, and the rule that continues them.

#include "data/series.h"

#include "fuzz.h"

void randlearn::fuzz::try_bytes(std::string_view bytes) {
  ReadReport report;
  const auto [times, channels] = split_times(parse_table(Bytes(bytes), "data", {}, report), true);
  const Series series = series_of(times, channels, report.warnings);
  static_cast<void>(series.timeline.text(1000));
}
