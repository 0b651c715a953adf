#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace randlearn {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

/// The trimmed pieces between any of the `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// All of `text` as a number, in no locale. Beyond the range of a double it is 0 or infinite.
std::optional<double> parse_number(std::string_view text);

/// The shortest text that reads back as `value`. Whole numbers have no decimal point.
std::string format_number(double value);

/// Whether it is empty, or a usual spelling of "missing".
bool is_standard_missing(std::string_view cell);

/// Whether it is true or false, in any case.
bool is_truth_value(std::string_view text);

bool is_utf8(std::string_view text);

/// In double quotes, with control characters escaped and a long text cut short.
std::string quote(std::string_view text);

void replace_all(std::string& text, std::string_view from, std::string_view to);

/// Escaped for the text or an attribute of HTML or SVG.
std::string markup(std::string_view text);

/// The first few names, quoted and joined by commas.
std::string quote_all(const std::vector<std::string>& names);

/// "a, b or c"
std::string one_of(const std::vector<std::string>& choices);

/// `did you mean "x"?` if one of `known` is close to `name`, or else a list of them.
std::string suggest(std::string_view name, const std::vector<std::string>& known);

}  // namespace randlearn
