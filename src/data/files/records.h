#pragma once

#include <algorithm>
#include <forward_list>
#include <string>
#include <string_view>
#include <vector>

#include "data/files/quick_number.h"
#include "randlearn/matrix.h"

namespace randlearn {

/// Splits text into the records of RFC 4180, with any delimiter and any line ending. Spaces around
/// a cell are dropped. Cells last as long as this object and the text.
class Records {
 public:
  /// A space as the `delimiter` stands for any run of spaces and tabs. The text starts on `line` of
  /// `source`, which must outlive this object.
  Records(std::string_view text, char delimiter, const std::string& source, Index line = 1)
      : begin_(text.data()),
        at_(text.data()),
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

  /// The same, with any spaces around it.
  std::string_view verbatim_cell();

  /// The same, but only if the cell is a plain number with this decimal mark.
  bool number(char decimal, double& value) {
    const bool has_room = std::min(at_ - begin_, end_ - at_) >= kQuickNumberReach;
    const char* end = has_room ? quick_number(at_, decimal, value) : nullptr;
    if (end == nullptr || !ends_cell(*end)) return other_number(decimal, value);
    at_ = end;
    return true;
  }

  /// Takes cells, each with its delimiter, for as long as they are common numbers: up to `count`,
  /// into `columns[0][row]` and on. Returns how many. It leaves the last cell of a record.
  Index numbers(char decimal, double* const* columns, Index row, Index count) {
    const char* at = at_;
    const char* const end = at_ - begin_ >= kQuickNumberReach ? end_ : at_;
    const char delimiter = delimiter_;
    Index taken = 0;
    for (; taken < count && end - at >= kQuickNumberReach; ++taken) {
      const char* next = quick_number(at, decimal, columns[taken][row]);
      if (next == nullptr || *next != delimiter || (delimiter == ' ' && next[1] <= ' ')) break;
      at = next + 1;
    }
    at_ = at;
    return taken;
  }

  /// After a cell: takes the delimiter, or else ends the record and returns false.
  bool more() {
    if (delimiter_ == ' ') return !blank_line();
    if (done() || line_end()) return false;
    ++at_;
    return true;
  }

 private:
  bool other_number(char decimal, double& value);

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

  const char* begin_;
  const char* at_;
  const char* end_;
  char delimiter_;
  const std::string* source_;
  Index line_;
  std::forward_list<std::string> unescaped_;
};

/// The length of the shortest run of whole lines, or of whole records, that has `least` bytes; or
/// else that of the text.
std::size_t whole_lines(std::string_view text, std::size_t least);
std::size_t whole_records(std::string_view text, char delimiter, std::size_t least);

[[noreturn]] void refuse_many_columns(const std::string& source, Index line);
void check_cell_length(std::string_view cell, const std::string& source, Index line);

}  // namespace randlearn
