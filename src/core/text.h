#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace randlearn {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Whether one of the items equals `value`. A list in braces is one of words.
template <class Items = std::initializer_list<std::string_view>, class Value>
bool contains(const Items& items, const Value& value) {
  return std::find(items.begin(), items.end(), value) != items.end();
}

/// Without the spaces, tabs and no-break spaces at its ends.
std::string_view trim(std::string_view text);

/// Of the ASCII letters alone, for keywords.
std::string lower_case(std::string_view text);

/// What spellings of one name or label share: trimmed, with one space for each run of them, and
/// with Unicode's case folding. An accent is joined to its letter, which macOS may store apart.
std::string folded(std::string_view text);

/// Finds names as they are spelt, or else by their folded form if just one has it.
class NameIndex {
 public:
  explicit NameIndex(const std::vector<std::string>& names);
  [[nodiscard]] std::optional<std::size_t> find(const std::string& name) const;

 private:
  std::unordered_map<std::string, std::size_t> exact_;
  std::unordered_map<std::string, std::optional<std::size_t>> loose_;
};

/// The trimmed pieces between any of the `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// All of `text` as a number, in no locale. Beyond the range of a double it is 0 or infinite.
std::optional<double> parse_number(std::string_view text);

/// The shortest text that reads back as `value`. Whole numbers have no decimal point.
std::string format_number(double value);

/// Whether it is true or false, in any case.
bool is_truth_value(std::string_view text);

/// The bytes of the UTF-8 character that starts the text, or 0 if there is none.
std::size_t character_length(std::string_view text);
bool is_utf8(std::string_view text);

/// In double quotes, with control characters escaped and a long text cut short.
std::string quote(std::string_view text);

void replace_all(std::string& text, std::string_view from, std::string_view to);

/// Escaped for the text or an attribute of HTML or SVG. What those cannot hold becomes a space.
std::string markup(std::string_view text);

/// The first few names, quoted and joined by commas.
std::string quote_all(const std::vector<std::string>& names);

/// "a, b or c"
std::string one_of(const std::vector<std::string>& choices);

/// `did you mean "x"?` if one of `known` is close to `name`, or else a list of them.
std::string suggest(std::string_view name, const std::vector<std::string>& known);

}  // namespace randlearn
