#include "fit/files/data_stream.h"

#include "core/machine.h"
#include "fit/sums/summing.h"

namespace randlearn::files {
namespace {

// A method that needs its rows in memory takes as large a file whole as it safely can, so that each
// column is typed by all its cells, and so does a search up to about the size of its sample. A long
// series tunes a reservoir better than its start does.
FileBlocks::Rules rules_for(const DataFiles& data, const Method& method, const Listener& listener) {
  FileBlocks::Rules rules{.uniform = true,
                          .signs = why_not_summed(method, !data.group.empty()).empty(),
                          .warn = listener.warn,
                          .monitor = listener.monitor};
  if (method.takes == Takes::sequences || method.anytime) rules.sizes.whole = 64 << 20;
  if (!rules.signs)
    rules.sizes.whole = std::max(rules.sizes.whole, static_cast<std::size_t>(free_memory() / 8));
  return rules;
}

}  // namespace

DataStream::DataStream(const DataFiles& data, ReadPlan plan, const Method& method,
                       const Listener& listener)
    : data_(data),
      method_(method),
      blocks_(data.paths, std::move(plan), rules_for(data, method_, listener)) {}

void DataStream::settle_form(const FileBlock& block) {
  if (!method_.takes_series || form_ || block.table.rows() == 0) return;
  form_ = form_of_cases(data_, rules_, block);
  has_sequences_ = form_ == CaseForm::steps;
  if (form_ == CaseForm::wide)
    steps_ = in_roles(data_, block.table, block.report.target, method_).inputs.names();
}

// Returns whether there was another block. It leaves one table ready at least.
bool DataStream::read() {
  std::optional<FileBlock> found = blocks_.next();
  if (!found) return false;
  settle_form(*found);
  const std::vector<Table> tables =
      has_sequences_ ? sequences_.take(*found) : std::vector{found->table};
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
    if (has_sequences_) table = gathering(table, rules_, true).sorted(table);
    block.data = in_roles(data_, table, blocks_.form().target, method_);
    if (form_) block.data = as_cases(*form_, rules_, block.data);
    block.continues = has_sequences_ && !form_ && block.data.inputs.groups() == nullptr &&
                      std::exchange(open_, true);
  }
  cursor_ = {cursor_.blocks + 1, cursor_.rows + (form_ ? block.rows() : table.rows()),
             latest_.checksum};
  return block;
}

// The rows of a sequence that was held back come only from parsing.
bool DataStream::skip_to(const Cursor& cursor) {
  if (cursor_.blocks == 0) settle_form(blocks_.front());
  while (has_sequences_ && cursor_.blocks < cursor.blocks && next()) {
  }
  while (!has_sequences_ && cursor_.blocks < cursor.blocks) {
    std::optional<FileBlock> found = blocks_.skip();
    if (!found) break;
    latest_ = std::move(*found);
    cursor_ = {cursor_.blocks + 1, cursor.rows, latest_.checksum};
  }
  return cursor_ == cursor;
}

}  // namespace randlearn::files
