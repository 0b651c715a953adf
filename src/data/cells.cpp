#include "data/cells.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/text.h"

namespace randlearn {
namespace {

using Spellings = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view cell, Spellings spellings) {
  return cell.size() <= 9 && contains(spellings, lower_case(cell));
}

bool is_currency(std::string_view word) {
  const Spellings signs = {"$",      "\u20AC", "\u00A3", "\u00A5", "\u20B9", "\u20A9",
                           "\u20BD", "\u20BA", "\u20AA", "\u20B1", "\u20A6", "\u0E3F"};
  return std::any_of(signs.begin(), signs.end(),
                     [&](auto sign) { return word.size() <= 5 && word.ends_with(sign); }) ||
         is_one_of(word,
                   {"usd", "eur", "gbp", "chf", "jpy", "cny", "inr", "cad", "aud", "brl", "mxn",
                    "sek", "nok", "dkk", "pln", "czk", "zar", "aed", "rs",  "rp",  "rm",  "kr"});
}

// Each returns the piece that it took off, if any.
std::string_view take_prefix(std::string_view& text, Spellings pieces) {
  for (const std::string_view piece : pieces) {
    if (!text.starts_with(piece)) continue;
    text.remove_prefix(piece.size());
    return piece;
  }
  return {};
}

std::string_view take_suffix(std::string_view& text, Spellings pieces) {
  for (const std::string_view piece : pieces) {
    if (!text.ends_with(piece)) continue;
    text.remove_suffix(piece.size());
    return piece;
  }
  return {};
}

std::size_t take_digits(std::string_view& text, std::string& digits) {
  const std::size_t count = std::find_if_not(text.begin(), text.end(), is_digit) - text.begin();
  digits += text.substr(0, count);
  text.remove_prefix(count);
  return count;
}

// Groups have three digits, but in India all before the last have two.
std::optional<double> grouped_number(std::string_view text, char mark) {
  std::string plain;
  const std::size_t first = take_digits(text, plain);
  const std::string_view separator = take_prefix(
      text, {mark == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2009", "\u2019"});
  if (!separator.empty() && (first == 0 || first > 3 || plain[0] == '0')) return std::nullopt;
  for (bool more = !separator.empty(); more;) {
    const std::size_t count = take_digits(text, plain);
    more = !take_prefix(text, {separator}).empty();
    if (count != 3 && (count != 2 || !more || separator != ",")) return std::nullopt;
  }
  if (text.starts_with(mark)) {
    text.remove_prefix(1);
    plain += '.';
    if (take_digits(text, plain) == 0 && mark == ',') return std::nullopt;
  }
  return plain.empty() ? std::nullopt : parse_number(plain.append(text));
}

}  // namespace

bool is_standard_missing(std::string_view cell) {
  return cell.empty() || is_one_of(cell, {"na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan",
                                          "nat", "null", "(null)", "\\n", "?", "#value!", "#div/0!",
                                          "#num!", "#null!", "#ref!", "#name?"});
}

bool is_gap(std::string_view cell) {
  if (is_standard_missing(cell) || is_one_of(cell, {"none", "nil", "missing", "n.a", "n.d."}))
    return true;
  // Some programs print NaN where the decimals belong, as in 1.#QNAN.
  if (const std::size_t mark = cell.find_first_of(".,");
      mark != std::string_view::npos &&
      is_one_of(cell.substr(mark + 1), {"nan", "#qnan", "#ind"}) &&
      parse_number(cell.substr(0, mark)))
    return true;
  while (!cell.empty()) {
    const auto c = static_cast<unsigned char>(cell[0]);
    const bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
    if (c >= ' ' && c < 0x7F && !is_letter && !is_digit(cell[0])) {
      cell.remove_prefix(1);
    } else if (cell.size() >= 3 && cell.starts_with("\xE2\x80")) {  // dashes, dots and quotes
      cell.remove_prefix(3);
    } else if (take_prefix(cell, {"\u2212", "\u00B7"}).empty()) {
      return false;
    }
  }
  return true;
}

MissingValues::MissingValues(std::vector<std::string> spellings)
    : spellings_(std::move(spellings)) {
  for (std::string& spelling : spellings_) {
    spelling = folded(spelling);
    const WrittenNumber number(spelling);
    if (number) numbers_.push_back(number.by_point.value_or(number.by_comma.value_or(0)));
  }
}

bool MissingValues::has(std::string_view cell) const {
  return !spellings_.empty() && contains(spellings_, folded(cell));
}

bool MissingValues::has(double number) const { return contains(numbers_, number); }

WrittenNumber::WrittenNumber(std::string_view cell) {
  cell = trim(cell);
  if (cell.find('.') == std::string_view::npos) by_point = by_comma = parse_number(cell);
  if (by_point) return;
  const Spellings units = {"$", "\u20AC", "\u00A3", "\u00A5", "\u20B9", "%"};
  const auto take_sign = [&] { return take_prefix(cell, {"-", "\u2212", "+"}); };
  std::string_view sign = take_sign();
  unit = take_prefix(cell, units);
  if (sign.empty() && trim(cell).starts_with('(') && cell.ends_with(')')) {  // as accountants write
    cell = trim(cell).substr(1, trim(cell).size() - 2);
    sign = "-";
    if (unit.empty()) unit = take_prefix(cell, units);
  }
  if (unit.empty()) unit = take_suffix(cell, units);
  cell = trim(cell);
  if (sign.empty()) sign = take_sign();
  const auto read = [&](char mark) {
    const std::optional<double> size = grouped_number(cell, mark);
    return size && !sign.empty() && sign != "+" ? -*size : size;
  };
  by_point = read('.');
  by_comma = read(',');
}

std::optional<Quantity> quantity_of(std::string_view cell) {
  constexpr std::string_view kNumeric = "0123456789.,+-' ";
  cell = trim(cell);
  const std::size_t digit = cell.find_first_of("0123456789");
  if (digit == std::string_view::npos || cell.size() > 40) return std::nullopt;
  const std::size_t start = cell.find_first_of(kNumeric);
  const bool leads = start > 0;
  const std::size_t cut = leads ? start : std::min(cell.find_first_not_of(kNumeric), cell.size());
  const std::string_view number = trim(leads ? cell.substr(cut) : cell.substr(0, cut));
  const std::string_view unit = trim(leads ? cell.substr(0, cut) : cell.substr(cut));
  if (unit.empty() || unit.size() > 12 || !WrittenNumber(number)) return std::nullopt;
  // Before a number, any word but a currency makes a name, such as "store 12".
  if (leads && !is_currency(unit)) return std::nullopt;
  const bool is_word = (unit[0] & 0x80) != 0 || std::isalpha(unit[0]) != 0 || unit[0] == '/';
  if (!is_word ||
      unit.substr(0, unit.size() - 1).find_first_of("0123456789") != std::string_view::npos ||
      unit.find_first_of("01456789:-_(", 1) != std::string_view::npos ||
      is_one_of(unit, {"am", "pm"}))
    return std::nullopt;
  std::string name = folded(unit);
  if (name.size() > 2 && name.ends_with('s') && name.find('/') == std::string_view::npos)
    name.pop_back();
  return Quantity{number, std::move(name),
                  leads || number.size() + unit.size() < cell.size() ||
                      number.find_first_of(".,") != std::string_view::npos};
}

bool is_unit(std::string_view cell) {
  if (cell.empty() || cell.size() > 24 || is_standard_missing(cell)) return false;
  if ((cell.front() == '(' || cell.front() == '[') && (cell.back() == ')' || cell.back() == ']'))
    return !WrittenNumber(cell);
  if (WrittenNumber(cell) || std::count_if(cell.begin(), cell.end(), is_digit) > 2) return false;
  const Spellings signs = {"/", "%", "\u00B0", "\u00B2", "\u00B3", "\u00B5", "\u03BC"};
  return std::any_of(signs.begin(), signs.end(),
                     [&](auto sign) { return cell.find(sign) != std::string_view::npos; }) ||
         is_currency(cell) ||
         is_one_of(cell, {"m",     "cm",   "mm",    "km",  "nm",   "in",    "ft",     "mi",
                          "m2",    "m3",   "ha",    "g",   "kg",   "mg",    "t",      "lb",
                          "lbs",   "oz",   "l",     "ml",  "s",    "ms",    "sec",    "min",
                          "h",     "hr",   "hours", "d",   "days", "weeks", "months", "yr",
                          "years", "k",    "c",     "f",   "degc", "deg",   "rad",    "pa",
                          "hpa",   "kpa",  "mpa",   "bar", "psi",  "n",     "kn",     "j",
                          "kj",    "kcal", "w",     "kw",  "mw",   "kwh",   "mwh",    "v",
                          "mv",    "kv",   "a",     "ma",  "hz",   "khz",   "rpm",    "db",
                          "ppm",   "ppb",  "mol",   "mph", "pcs",  "units", "count",  "percent"});
}

bool is_long_integer(std::string_view cell) {
  constexpr std::size_t kSafeDigits = 15;
  if (cell.starts_with('-')) cell.remove_prefix(1);
  return cell.size() > kSafeDigits && std::all_of(cell.begin(), cell.end(), is_digit);
}

std::optional<bool> truth_of(std::string_view cell) {
  cell = trim(cell);
  if (is_one_of(cell, {"true", "yes", "t", "y", "1", "1.0"})) return true;
  if (is_one_of(cell, {"false", "no", "f", "n", "0", "0.0"})) return false;
  return std::nullopt;
}

bool is_formula(std::string_view cell) {
  const std::size_t start = cell.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos) return false;
  const bool active = std::string_view("=+-@").find(cell[start]) != std::string_view::npos;
  return (active || cell[0] == '\t' || cell[0] == '\r') &&
         !std::isfinite(parse_number(cell).value_or(NAN));
}

}  // namespace randlearn
