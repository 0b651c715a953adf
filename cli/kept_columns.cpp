#include "kept_columns.h"

#include "core/fail.h"
#include "fit/files/reading.h"

namespace randlearn::cli {

void KeptColumns::add(const FileBlock& block) {
  if (arguments_.empty() || block.table.rows() == 0) return;
  waiting_.push_back(block.report.verbatim.select(files::column_names(block.table, arguments_)));
  if (names_.empty()) names_ = waiting_.back().names();
}

void KeptColumns::give_up(const std::string& sequence_column) {
  if (!arguments_.empty() && names_ != std::vector{sequence_column}) {
    fail<UsageError>(
        "--keep copies a row's cells, but here a prediction is not that of one row of a table; "
        "leave it out, and go by the sequences' names or the order of the predictions");
  }
  *this = KeptColumns({});
}

void KeptColumns::write_next(CsvWriter& out) {
  if (waiting_.empty()) return;
  for (const Column& column : waiting_.front().columns())
    out.verbatim(column.is_missing(row_) ? std::string_view() : column.levels()[column.code(row_)]);
  if (++row_ < waiting_.front().rows()) return;
  waiting_.pop_front();
  row_ = 0;
}

}  // namespace randlearn::cli
