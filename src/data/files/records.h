#pragma once

#include <algorithm>
#include <charconv>
#include <forward_list>
#include <string>
#include <string_view>
#include <vector>

#include "randlearn/matrix.h"

namespace randlearn {

/// Splits text into the records of RFC 4180, with any delimiter and any line ending. Spaces around
/// a cell are dropped. Cells last as long as this object and the text.
class Records {
 public:
  /// A space as the `delimiter` stands for any run of spaces and tabs. The text starts on `line` of
  /// `source`, which must outlive this object.
  Records(std::string_view text, char delimiter, const std::string& source, Index line = 1)
      : at_(text.data()),
        end_(text.data() + text.size()),
        delimiter_(delimiter),
        source_(&source),
        line_(line) {}

  [[nodiscard]] bool done() const { return at_ == end_; }
  [[nodiscard]] Index line() const { return line_; }
  [[nodiscard]] std::string_view rest() const { return {at_, end_}; }

  /// Takes the next record, unless the text has ended. A blank line has no cells.
  bool next(std::vector<std::string_view>& cells);

  /// Takes the next line if it is blank.
  bool blank_line() {
    skip_spaces();
    return line_end() || done();
  }

  /// Takes the next cell, and leaves what ends it.
  std::string_view cell();

  /// The same, but only if the cell is a plain number with this decimal mark.
  bool number(char decimal, double& value) {
    const char* end = decimal == '.' ? point_number(at_, end_, value) : comma_number(value);
    if (end == nullptr || (end != end_ && !ends_cell(*end))) return false;
    at_ = end;
    return true;
  }

  /// After a cell: takes the delimiter, or else ends the record and returns false.
  bool more() {
    if (delimiter_ == ' ') return !blank_line();
    if (done() || line_end()) return false;
    ++at_;
    return true;
  }

 private:
  static const char* point_number(const char* first, const char* last, double& value) {
    const auto [end, error] = std::from_chars(first, last, value);
    return error == std::errc() ? end : nullptr;
  }
  const char* comma_number(double& value) const;

  [[nodiscard]] bool ends_cell(char c) const {
    return c == delimiter_ || c == '\n' || c == '\r' || (c == '\t' && delimiter_ == ' ');
  }

  void skip_spaces() {
    while (!done() && (*at_ == ' ' || (*at_ == '\t' && delimiter_ != '\t'))) ++at_;
  }

  bool line_end() {
    const char* start = at_;
    if (!done() && *at_ == '\r') ++at_;
    if (!done() && *at_ == '\n') ++at_;
    line_ += at_ > start ? 1 : 0;
    return at_ > start;
  }

  std::string_view quoted_cell();

  const char* at_;
  const char* end_;
  char delimiter_;
  const std::string* source_;
  Index line_;
  std::forward_list<std::string> unescaped_;
};

/// The length of the shortest run of whole records that has `least` bytes, or of the whole text.
std::size_t whole_records(std::string_view text, char delimiter, std::size_t least);

[[noreturn]] void refuse_many_columns(const std::string& source, Index line);
void check_cell_length(std::string_view cell, const std::string& source, Index line);

}  // namespace randlearn
