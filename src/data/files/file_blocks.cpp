#include "data/files/file_blocks.h"

#include <zlib.h>

#include <set>
#include <utility>

#include "core/fail.h"
#include "core/text.h"
#include "data/sparse.h"

namespace randlearn {

FileBlocks::FileBlocks(std::vector<std::string> paths, ReadPlan plan, Rules rules)
    : paths_(std::move(paths)), plan_(std::move(plan)), rules_(std::move(rules)) {
  plan_.may_be_empty = plan_.may_be_empty || paths_.size() > 1;
  for (const std::string& path : paths_) {
    const std::optional<std::size_t> size = size_behind(path);
    total_bytes_ += size ? static_cast<double>(*size) : HUGE_VAL;
  }
}

const FileBlock& FileBlocks::front() {
  if (opened_ == 0) first_ = read(true);
  return first_.value();
}

std::optional<FileBlock> FileBlocks::next() {
  std::optional<FileBlock> block = std::exchange(first_, {});
  if (!block) block = ahead_.valid() ? ahead_.get() : read(true);
  if (block && !block->last && plan_.threads > 1)
    ahead_ = std::async(std::launch::async, [this] { return read(true); });
  return block;
}

std::optional<FileBlock> FileBlocks::skip() {
  return first_ ? std::exchange(first_, {}) : read(false);
}

std::optional<FileBlock> FileBlocks::read(bool wanted) {
  FileBlock block;
  block.opens_file = !file_ || file_->ended();
  if (block.opens_file) {
    if (opened_ == paths_.size()) return std::nullopt;
    if (file_) earlier_bytes_ += static_cast<double>(size_behind(paths_[opened_ - 1]).value_or(0));
    file_.emplace(paths_[opened_++], plan_, rules_.sizes);
  }
  Bytes bytes = file_.value().cut();
  block.file = opened_ - 1;
  block.ends_file = file_->ended();
  block.last = block.ends_file && opened_ == paths_.size();
  if (rules_.signs) {
    const uLong own = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    block.checksum = checksum_ = crc32_combine(checksum_, own, static_cast<z_off_t>(bytes.size()));
    block.signature = fmt::format("{:08x}-{}", own, bytes.size());
  }
  if (wanted || names_.empty() || (block.opens_file && !block.ends_file)) {
    parse(block, std::move(bytes));
  } else if (!block.ends_file) {
    file_->skip(std::move(bytes));
  }
  block.done = std::min(1.0, (earlier_bytes_ + file_->progress()) / (total_bytes_ + 1));
  return block;
}

void FileBlocks::parse(FileBlock& block, Bytes bytes) {
  const bool first = block.opens_file && block.file == 0;
  try {
    block.table =
        file_.value().parse(std::move(bytes), block.report, first ? rules_.monitor : Monitor());
  } catch (const DataError&) {
    pass_on(block);  // since a wrong guess may be the cause
    throw;
  }
  pass_on(block);
  if (!rules_.uniform || block.table.rows() == 0) return;
  if (names_.empty()) {
    settle(block.table);
    form_ = block.report;
  }
  if (block.table.names() != names_) block.table = in_order(block.table);
  if (block.opens_file && paths_.size() > 1) compare_units(block.table);
}

// Each file is compared with the one before, so that a quantity may grow from file to file.
void FileBlocks::compare_units(const Table& table) {
  if (SparseLayout::of(table.columns()) || has_series(table)) return;
  ThreadPool serial(1);
  const RowSet rows{table.rows()};
  const std::vector<Moments> moments = column_moments(serial, table, rows);
  profiles_.resize(table.cols());
  for (Index col = 0; col < table.cols(); ++col) {
    if (table[col].is_categorical()) continue;
    const Profile before =
        std::exchange(profiles_[col], profile_of(table[col], rows, moments[col]));
    const std::optional<double> factor = other_unit(before, table[col]);
    if (!factor || std::abs(std::remainder(std::log10(*factor), 1)) > 0.25) continue;
    fail<DataError>(
        "{}: it seems to be in another unit, since it runs from {:.6g} to {:.6g}, and in the file "
        "before from {:.6g} to {:.6g}; write all rows in one, or list the column in `numeric`",
        table.place(-1, col), moments[col].low, moments[col].high, before.low, before.high);
  }
}

// Later blocks tend to repeat what the first has said.
void FileBlocks::pass_on(const FileBlock& block) {
  const std::vector<std::string>& warnings = block.report.warnings;
  if (rules_.warn && !warnings.empty() && (warnings_left_ > 0 || !block.report.left_out.empty()))
    rules_.warn(warnings);
  if (!warnings.empty()) warnings_left_ -= block.opens_file ? 1 : 5;
}

// A column without a value so far may still turn out to be anything.
void FileBlocks::settle(const Table& table) {
  names_ = table.names();
  if (plan_.expected.empty()) plan_.expected = names_;
  plan_.name_columns = [names = names_, before = plan_.name_columns](const std::string& source,
                                                                     Index count) {
    if (count == std::ssize(names)) return names;
    return before ? before(source, count) : numbered_columns(count);
  };
  for (const Column& column : table.columns()) {
    if (column.is_categorical()) plan_.keep_levels(column.name(), column.levels());
    if (column.notation().decimal != 0)
      plan_.decimals.emplace(folded(column.name()), column.notation().decimal);
    Index row = 0;
    while (row < column.rows() && column.is_missing(row)) ++row;
    if (row < column.rows())
      (column.is_categorical() ? plan_.were_categories : plan_.were_numbers)
          .push_back(column.name());
  }
}

Table FileBlocks::in_order(const Table& table) const {
  if (has_series(table) && table.cols() != std::ssize(names_))
    fail<DataError>("{}: the case has other channels than those of earlier files", table.place(0));
  for (const std::string& name : names_) {
    if (!table.find(name))
      fail<DataError>("{}: there is no column {}, which earlier rows had", table.place(),
                      quote(name));
  }
  if (table.cols() != std::ssize(names_)) {
    const Table extra = table.drop(names_);
    fail<DataError>("{}: earlier rows did not have this column{}", extra.place(0, extra.cols() - 1),
                    form_.format == "libsvm"
                        ? ", which is here or soon after; give a file in place of a pipe"
                        : "");
  }
  return table.select(names_);
}

std::vector<std::string> outermost_inputs(const std::vector<std::string>& paths, ReadPlan plan) {
  FileBlocks blocks(paths, std::move(plan), {});
  std::set<std::string> names;
  while (const std::optional<FileBlock> block = blocks.next()) {
    const Table& table = block->table;
    if (table.cols() > 1) names.insert({table[1].name(), table[table.cols() - 1].name()});
  }
  return {names.begin(), names.end()};
}

}  // namespace randlearn
