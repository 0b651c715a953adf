#include "data/files/records.h"

#include <array>

#include "core/fail.h"
#include "core/limits.h"
#include "core/text.h"
#include "data/files/bytes.h"
#include "data/files/converted.h"

namespace randlearn {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

// The position of the quote that closes the one at `open`.
std::size_t closing_quote(std::string_view text, std::size_t open) {
  for (std::size_t at = text.find('"', open + 1); at != kNone; at = text.find('"', at + 2)) {
    if (at + 1 == text.size() || text[at + 1] != '"') return at;
  }
  return kNone;
}

// A quote within a cell, as in 5" pipe, is an ordinary character.
bool opens_cell(std::string_view text, std::size_t at, char delimiter) {
  while (at-- > 0) {
    const char c = text[at];
    if (c == delimiter || c == '\n' || c == '\r' || (c == '\t' && delimiter == ' ')) return true;
    if (c != ' ' && c != '\t') return false;
  }
  return true;
}

}  // namespace

bool Records::next(std::vector<std::string_view>& cells) {
  cells.clear();
  if (done()) return false;
  if (blank_line()) return true;
  do {
    if (cells.size() == kMostColumns) refuse_many_columns(*source_, line_);
    cells.push_back(cell());
  } while (more());
  return true;
}

std::string_view Records::cell() { return trim(verbatim_cell()); }

std::string_view Records::verbatim_cell() {
  const char* before = at_;
  skip_spaces();
  const Index line = line_;
  std::string_view text;
  if (!done() && *at_ == '"') {
    text = quoted_cell();
  } else {
    const char* start = delimiter_ == ' ' ? at_ : before;
    at_ = std::find_if(at_, end_, [&](char c) { return ends_cell(c); });
    text = {start, at_};
  }
  check_cell_length(text, *source_, line);
  return text;
}

std::string_view Records::quoted_cell() {
  const std::size_t close = closing_quote(rest(), 0);
  if (close == kNone)
    fail<DataError>("{}, line {}: a quote opens a cell, but is never closed", *source_, line_);
  std::string_view text = rest().substr(1, close - 1);
  const Index opened = line_;
  line_ += count_line_ends(text);
  at_ += close + 1;
  if (delimiter_ != ' ') skip_spaces();
  if (!done() && !ends_cell(*at_)) {
    std::string_view after = rest().substr(0, 100);
    fail<DataError>(
        "{}, line {}: {} follows the quoted cell {}; double any quote inside a cell, or name the "
        "`delimiter`",
        *source_, opened, quote(take_line(after)), quote(text));
  }
  if (text.find('"') == kNone) return text;
  std::string& plain = unescaped_.emplace_front();
  for (std::size_t i = 0; i < text.size(); i += text[i] == '"' ? 2 : 1) plain += text[i];
  return plain;
}

bool Records::other_number(char decimal, double& value) {
  std::array<char, 40> spelt;
  std::size_t size = 0;
  for (; at_ + size != end_ && !ends_cell(at_[size]); ++size) {
    if (size == spelt.size() || (at_[size] == '.' && decimal != '.')) return false;
    spelt[size] = at_[size] == decimal ? '.' : at_[size];
  }
  const std::optional<double> number = parse_number({spelt.data(), size});
  if (!number) return false;
  value = *number;
  at_ += size;
  return true;
}

std::size_t whole_lines(std::string_view text, std::size_t least) {
  std::string_view rest = text.substr(std::min(least, text.size()));
  take_line(rest);
  return text.size() - rest.size();
}

std::size_t whole_records(std::string_view text, char delimiter, std::size_t least) {
  std::size_t at = 0;  // outside quotes
  std::size_t end = 0;
  for (;;) {
    if (end <= at) end = whole_lines(text, std::max(at, least));
    const std::size_t open = text.substr(0, end).find('"', at);
    if (open == kNone) return end;
    const std::size_t close = opens_cell(text, open, delimiter) ? closing_quote(text, open) : open;
    if (close == kNone) return text.size();
    at = close + 1;
  }
}

void refuse_many_columns(const std::string& source, Index line) {
  fail<DataError>("{}, line {}: there are more than {} columns, which is the limit", source, line,
                  kMostColumns);
}

void check_cell_length(std::string_view cell, const std::string& source, Index line) {
  if (cell.size() <= kLongestCell) return;
  fail<DataError>("{}: a cell has {} bytes, but the limit is {}; is a quote left open?",
                  place_of_line(source, line), cell.size(), kLongestCell);
}

}  // namespace randlearn
