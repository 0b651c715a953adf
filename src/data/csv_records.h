#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "randlearn/matrix.h"

namespace randlearn {

/// Splits text into the records of RFC 4180. Any line ending will do, blank lines are skipped, and
/// spaces around a cell are dropped.
class CsvRecords {
 public:
  /// `source` names the text in errors.
  CsvRecords(std::string_view text, std::string source);

  /// From now on, a blank line is a record of one empty cell, unless only blank ones follow.
  void keep_blank_lines() { keep_blank_ = true; }

  /// Moves to the next record, if there is one. Its cells last until the next call.
  bool next();

  [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }
  /// The line on which the record starts, counted from 1.
  [[nodiscard]] Index line() const { return record_line_; }
  /// The share of the text that has been read.
  [[nodiscard]] double done() const {
    return static_cast<double>(at_) / static_cast<double>(text_.size());
  }

 private:
  [[nodiscard]] bool at_cell_end() const;
  void skip_spaces();
  bool skip_line_end();
  std::string_view plain_cell();
  std::string_view quoted_cell();

  std::string_view text_;
  std::string source_;
  std::size_t at_ = 0;
  bool keep_blank_ = false;
  Index line_ = 1;
  Index record_line_ = 0;
  std::vector<std::string_view> cells_;
  std::deque<std::string> unescaped_;
};

}  // namespace randlearn
