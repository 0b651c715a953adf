// Dates, and the rule that continues them.

#include "data/timeline.h"
#include "fuzz.h"

void randlearn::fuzz::try_bytes(std::string_view bytes) {
  ReadReport report;
  const Series series = series_of(parse_table(Bytes(bytes), "data", {}, report), report.warnings);
  static_cast<void>(series.timeline.text(1000));
}
