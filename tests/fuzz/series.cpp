// Dates, the rule that continues them, and the series of a long table.

#include "data/panel/panel.h"
#include "fuzz.h"

void randlearn::fuzz::try_bytes(std::string_view bytes) {
  ReadReport report;
  const Table table = parse_table(Bytes(bytes), "data", {}, report);
  SeriesColumns named;
  if (table.cols() == 3) named.ids = {table[0].name()};
  const Panel panel = panel_of({table, named}, false, report.warnings);
  static_cast<void>(panel.schedule.timeline.text(1000));
  static_cast<void>(NewRows(panel, table));
}
