#include "core/text.h"

#include <fmt/core.h>
#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/normalizer2.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

namespace randlearn {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (c == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

constexpr std::string_view kNoBreakSpace = "\u00A0";

std::string case_folded(std::string_view text) {
  std::string lower;
  std::string plain;
  icu::StringByteSink<std::string> lower_sink(&lower);
  icu::StringByteSink<std::string> plain_sink(&plain);
  UErrorCode status = U_ZERO_ERROR;
  icu::CaseMap::utf8Fold(0, {text.data(), static_cast<std::int32_t>(text.size())}, lower_sink,
                         nullptr, status);
  icu::Normalizer2::getNFCInstance(status)->normalizeUTF8(0, lower, plain_sink, nullptr, status);
  replace_all(plain, kNoBreakSpace, " ");
  return plain;
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && (is_space(text.front()) || text.starts_with(kNoBreakSpace)))
    text.remove_prefix(is_space(text.front()) ? 1 : 2);
  while (!text.empty() && (is_space(text.back()) || text.ends_with(kNoBreakSpace)))
    text.remove_suffix(is_space(text.back()) ? 1 : 2);
  return text;
}

std::string folded(std::string_view text) {
  const auto is_ascii = [](unsigned char c) { return c < 0x80; };
  std::string plain = std::ranges::all_of(text, is_ascii) ? lower_case(text) : case_folded(text);
  for (char& c : plain) c = static_cast<char>(std::max<unsigned char>(c, ' '));
  if (plain.find("  ") != std::string::npos) {
    const auto are_spaces = [](char a, char b) { return a == ' ' && b == ' '; };
    plain.erase(std::unique(plain.begin(), plain.end(), are_spaces), plain.end());
  }
  if (plain.ends_with(' ')) plain.pop_back();
  if (plain.starts_with(' ')) plain.erase(0, 1);
  return plain;
}

NameIndex::NameIndex(const std::vector<std::string>& names) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!exact_.emplace(names[i], i).second) continue;
    const auto [entry, is_new] = loose_.emplace(folded(names[i]), i);
    if (!is_new) entry->second.reset();
  }
}

std::optional<std::size_t> NameIndex::find(const std::string& name) const {
  if (const auto entry = exact_.find(name); entry != exact_.end()) return entry->second;
  const auto entry = loose_.find(folded(name));
  return entry != loose_.end() ? entry->second : std::nullopt;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (;;) {
    const std::size_t end = text.find_first_of(separators);
    pieces.push_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::optional<double> parse_number(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  double value = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(last - text.size(), last, value);
  if (error == std::errc::invalid_argument || end != last) return std::nullopt;
  if (error == std::errc::result_out_of_range) {
    // Without an exponent, it is tiny if the point comes before the first digit that counts.
    const bool tiny = text.find_first_of("eE") != std::string_view::npos
                          ? text.find('-', 1) != std::string_view::npos
                          : text.find('.') < text.find_first_of("123456789");
    return std::copysign(tiny ? 0.0 : HUGE_VAL, text[0] == '-' ? -1.0 : 1.0);
  }
  return value;
}

std::string format_number(double value) { return fmt::format("{}", value == 0 ? 0.0 : value); }

bool is_truth_value(std::string_view text) {
  return text.size() <= 5 && (lower_case(text) == "true" || lower_case(text) == "false");
}

std::size_t character_length(std::string_view text) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  std::ptrdiff_t length = 0;
  UChar32 point = -1;
  // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro
  if (!text.empty()) U8_NEXT(bytes, length, std::ssize(text), point);
  return point < 0 ? 0 : length;
}

// A run of ASCII needs no look at each character.
bool is_utf8(std::string_view text) {
  constexpr std::size_t kRun = 64;
  std::size_t at = 0;
  while (at < text.size()) {
    const std::size_t end = std::min(at + kRun, text.size());
    char bits = 0;
    for (std::size_t i = at; i < end; ++i) bits = static_cast<char>(bits | text[i]);
    if ((bits & 0x80) == 0) at = end;
    while (at < end) {
      const std::size_t length = character_length(text.substr(at));
      if (length == 0) return false;
      at += length;
    }
  }
  return true;
}

std::string quote(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 60);
  while (length > 0 && length < text.size() && U8_IS_TRAIL(text[length])) --length;
  const bool unicode = is_utf8(text);
  std::string quoted = "\"";
  for (const char c : text.substr(0, length)) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7F || (byte > 0x7F && !unicode)) {
      quoted += fmt::format("\\x{:02x}", byte);
    } else {
      quoted += c;
    }
  }
  return quoted + (length < text.size() ? "...\"" : "\"");
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  if (text.find(from) == std::string::npos) return;
  std::string replaced;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find(from, done)) != std::string::npos;
       done = at + from.size())
    replaced.append(text, done, at - done).append(to);
  text = replaced.append(text, done);
}

std::string markup(std::string_view text) {
  // XML has no way to write a control character, U+FFFE, U+FFFF or a stray byte.
  std::string escaped;
  while (!text.empty()) {
    const std::string_view next = text.substr(0, character_length(text));
    const bool control = next.size() == 1 && next[0] < ' ' && next != "\t" && next != "\n";
    const bool illegal = next.empty() || next == "\uFFFE" || next == "\uFFFF";
    escaped += illegal || control ? " " : next;
    text.remove_prefix(std::max<std::size_t>(next.size(), 1));
  }
  replace_all(escaped, "&", "&amp;");
  replace_all(escaped, "<", "&lt;");
  replace_all(escaped, ">", "&gt;");
  replace_all(escaped, "\"", "&quot;");
  return escaped;
}

std::string quote_all(const std::vector<std::string>& names) {
  constexpr std::size_t kShown = 20;
  std::string list;
  for (std::size_t i = 0; i < std::min(names.size(), kShown); ++i) {
    list += (i > 0 ? ", " : "") + quote(names[i]);
  }
  if (names.size() > kShown) list += fmt::format(" and {} more", names.size() - kShown);
  return list;
}

std::string one_of(const std::vector<std::string>& choices) {
  std::string text = choices.front();
  for (std::size_t i = 1; i < choices.size(); ++i) {
    text += (i + 1 < choices.size() ? ", " : " or ") + choices[i];
  }
  return text;
}

std::string suggest(std::string_view name, const std::vector<std::string>& known) {
  const std::string* closest = nullptr;
  std::size_t least = 1 + std::clamp<std::size_t>(name.size() / 3, 1, 3);
  for (const std::string& candidate : known) {
    if (candidate.size() > name.size() + least) continue;
    const std::size_t distance = edit_distance(lower_case(name), lower_case(candidate));
    if (distance < least && distance < name.size()) {
      least = distance;
      closest = &candidate;
    }
  }
  if (closest != nullptr) return fmt::format("did you mean {}?", quote(*closest));
  return "choose from " + quote_all(known);
}

}  // namespace randlearn
