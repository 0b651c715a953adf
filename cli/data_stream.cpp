#include "data_stream.h"

#include "core/machine.h"
#include "core/option_access.h"
#include "core/option_table.h"
#include "fit/sums/plan.h"
#include "output.h"

namespace randlearn::cli {
namespace {

// A method that needs its rows in memory takes as large a file whole as it safely can, so that each
// column is typed by all its cells. A long series tunes a reservoir better than its start does.
FileBlocks::Rules rules_for(const Options& options, bool loud) {
  FileBlocks::Rules rules{.uniform = true, .signs = why_not_summed(options).empty()};
  if (word_option(options, "method") == "esn") rules.sizes.whole = 64 << 20;
  if (!rules.signs)
    rules.sizes.whole = std::max(rules.sizes.whole, static_cast<std::size_t>(free_memory() / 8));
  if (!loud) return rules;
  rules.warn = warn;
  rules.monitor = terminal_progress();
  return rules;
}

}  // namespace

DataStream::DataStream(const LabelledData& data, ReadPlan plan, const Options& options, bool loud)
    : data_(data),
      options_(options),
      blocks_(data.paths(), std::move(plan), rules_for(options, loud)) {
  if (is_among(word_option(options, "method"), reservoir_methods()))
    sequences_.emplace(
        SequenceRules{.column = data.sequence(), .separate_files = data.separate_files()});
}

// Returns whether there was another block. It leaves one table ready at least.
bool DataStream::read() {
  std::optional<FileBlock> found = blocks_.next();
  if (!found) return false;
  const std::vector<Table> tables =
      sequences_ ? sequences_->take(*found) : std::vector{found->table};
  ready_ = {tables.begin(), tables.end()};
  if (ready_.empty()) ready_.emplace_back();
  latest_ = std::move(*found);
  rows_read_ = std::exchange(latest_.table, {}).rows();
  ends_ = latest_.last;
  open_ = open_ && !latest_.opens_file;
  return true;
}

std::optional<Block> DataStream::next() {
  latest_.opens_file = false;
  rows_read_ = 0;
  if (ready_.empty() && !read()) return std::nullopt;
  Table table = std::move(ready_.front());
  ready_.pop_front();
  latest_.last = ends_ && ready_.empty();
  Block block{{}, cursor_.rows};
  if (table.rows() > 0) {
    if (sequences_) table = gathering(table, sequences_->rules(), true).sorted(table);
    block.data = data_.in_roles(table, blocks_.form().target, options_);
    block.continues =
        sequences_ && block.data.inputs.groups() == nullptr && std::exchange(open_, true);
  }
  cursor_ = {cursor_.blocks + 1, cursor_.rows + table.rows(), latest_.checksum};
  return block;
}

// The rows of a sequence that was held back come only from parsing.
bool DataStream::skip_to(const Cursor& cursor) {
  while (sequences_ && cursor_.blocks < cursor.blocks && next()) {
  }
  while (!sequences_ && cursor_.blocks < cursor.blocks) {
    std::optional<FileBlock> found = blocks_.skip();
    if (!found) break;
    latest_ = std::move(*found);
    cursor_ = {cursor_.blocks + 1, cursor.rows, latest_.checksum};
  }
  return cursor_ == cursor;
}

}  // namespace randlearn::cli
