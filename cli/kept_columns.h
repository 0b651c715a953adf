#pragma once

#include <deque>
#include <string>
#include <vector>

#include "data/files/file_blocks.h"
#include "output.h"

namespace randlearn::cli {

/// The columns of `predict --keep`, whose cells wait here until their rows are predicted.
class KeptColumns {
 public:
  /// By name, by position from 1, or as lists of either.
  explicit KeptColumns(std::vector<std::string> arguments) : arguments_(std::move(arguments)) {}

  /// The reader must have been asked for them, by `ReadOptions::verbatim`.
  void add(const FileBlock& block);

  /// As the first file spells them.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] bool has_rows() const { return !waiting_.empty(); }

  /// For predictions that are not each of one row. Refuses any column but that of the sequences'
  /// names, which the output has anyway.
  void give_up(const std::string& sequence_column);

  void write_next(CsvWriter& out);

 private:
  std::vector<std::string> arguments_;
  std::vector<std::string> names_;
  std::deque<Table> waiting_;
  Index row_ = 0;  // in the first of those
};

}  // namespace randlearn::cli
