#include "data/dates.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <tuple>

#include "core/text.h"

namespace randlearn {
namespace {

namespace chrono = std::chrono;

constexpr std::array<std::string_view, 12> kMonths = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};

Moment day_of(Moment moment) { return (moment - (moment < 0 ? kDay - 1 : 0)) / kDay; }

// Takes the fields of a pattern off the front of a text.
class Scanner {
 public:
  Scanner(std::string_view text, int first_year) : text_(text), first_year_(first_year) {}

  bool literal(char c) {
    if (!text_.starts_with(c)) return false;
    text_.remove_prefix(1);
    return true;
  }

  bool field(char name) {
    switch (name) {
      case 'Y':
        return number(4, 4, 1, 9999, time_.year);
      case 'y':
        return short_year();
      case 'm':
      case 'n':
        return number(1, 2, 1, 12, time_.month);
      case 'd':
      case 'e':
        return number(1, 2, 1, 31, time_.day);
      case 'q':
        return number(1, 1, 1, 4, time_.month) && (time_.month = 3 * time_.month - 2) > 0;
      case 'H':
      case 'k':
        return number(1, 2, 0, 23, hour_);
      case 'I':
        return number(1, 2, 1, 12, hour_);
      case 'M':
        return number(2, 2, 0, 59, minute_);
      case 'S':
        return number(2, 2, 0, 59, time_.second);
      case 'p':
        return half_day();
      default:
        return month_name(name == 'b');
    }
  }

  [[nodiscard]] std::optional<Moment> result() const {
    if (!text_.empty()) return std::nullopt;
    const Moment moment = moment_of(time_) + 3600 * hour_ + 60 * minute_;
    if (civil_of(moment).day != time_.day) return std::nullopt;
    return moment;
  }

 private:
  bool number(std::size_t least, std::size_t most, int low, int high, int& value) {
    std::size_t count = 0;
    for (value = 0; count < std::min(most, text_.size()) && is_digit(text_[count]); ++count)
      value = 10 * value + (text_[count] - '0');
    text_.remove_prefix(count);
    return count >= least && value >= low && value <= high;
  }

  bool word(std::string_view expected) {
    if (lower_case(text_.substr(0, expected.size())) != lower_case(expected)) return false;
    text_.remove_prefix(expected.size());
    return true;
  }

  bool short_year() {
    if (!number(2, 2, 0, 99, time_.year)) return false;
    time_.year = first_year_ + (time_.year + 100 - first_year_ % 100) % 100;
    return true;
  }

  bool half_day() {
    hour_ %= 12;
    if (word("am")) return true;
    hour_ += 12;
    return word("pm");
  }

  bool month_name(bool is_short) {
    for (time_.month = 1; time_.month <= 12; ++time_.month) {
      if (word(kMonths[time_.month - 1].substr(0, is_short ? 3 : 9))) return true;
    }
    return false;
  }

  std::string_view text_;
  int first_year_;
  CivilTime time_;
  int hour_ = 0;
  int minute_ = 0;
};

std::string field_text(char name, const CivilTime& time) {
  const int hour = time.second / 3600;
  switch (name) {
    case 'Y':
      return fmt::format("{:04}", time.year);
    case 'y':
      return fmt::format("{:02}", time.year % 100);
    case 'm':
      return fmt::format("{:02}", time.month);
    case 'n':
      return std::to_string(time.month);
    case 'd':
      return fmt::format("{:02}", time.day);
    case 'e':
      return std::to_string(time.day);
    case 'q':
      return std::to_string((time.month + 2) / 3);
    case 'H':
      return fmt::format("{:02}", hour);
    case 'k':
      return std::to_string(hour);
    case 'I':
      return std::to_string((hour + 11) % 12 + 1);
    case 'M':
      return fmt::format("{:02}", time.second / 60 % 60);
    case 'S':
      return fmt::format("{:02}", time.second % 60);
    case 'p':
      return hour < 12 ? "AM" : "PM";
    default:
      return std::string(kMonths[(time.month + 11) % 12].substr(0, name == 'b' ? 3 : 9));
  }
}

std::vector<std::string> day_patterns() {
  std::vector<std::string> patterns = {"%Y%m%d", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y",
                                       "%d%b%Y", "%d %b, %Y", "%d %B, %Y", "%b-%d-%Y"};
  for (const char* form : {"%Y_%m_%d", "%d_%m_%Y", "%m_%d_%Y", "%d_%m_%y", "%m_%d_%y", "%d_%b_%Y",
                           "%d_%B_%Y", "%d_%b_%y", "%Y_%b_%d", "%y_%m_%d"}) {
    for (const char* separator : {"-", "/", ".", " "}) {
      patterns.emplace_back(form);
      replace_all(patterns.back(), "_", separator);
    }
  }
  return patterns;
}

const std::vector<std::string>& all_patterns() {
  static const std::vector<std::string> all = [] {
    std::vector<std::string> patterns = {
        "%Y-%m",  "%Y%m",   "%H:%M",  "%H:%M:%S", "%Y/%m",       "%m/%Y",   "%m-%Y", "%YM%m",
        "%b %Y",  "%B %Y",  "%b-%Y",  "%b-%y",    "%Y %b",       "%Y-%b",   "%YQ%q", "%Y-Q%q",
        "%Y Q%q", "Q%q %Y", "Q%q-%Y", "%I:%M %p", "%I:%M:%S %p", "%H.%M.%S"};
    for (const std::string& day : day_patterns()) {
      for (const char* clock : {"", " %H:%M", " %H:%M:%S", "T%H:%M", "T%H:%M:%S", " %H.%M.%S",
                                " %I:%M %p", " %I:%M:%S %p"})
        patterns.push_back(day + clock);
    }
    return patterns;
  }();
  return all;
}

// As in Tue, 31 Dec 2024.
std::string_view without_weekday(std::string_view text) {
  const std::size_t space = text.find(' ');
  if (space == std::string_view::npos || space < 3 || is_digit(text[0])) return text;
  const std::size_t day =
      std::string_view("montuewedthufrisatsun").find(lower_case(text.substr(0, 3)));
  return day != std::string_view::npos && day % 3 == 0 ? text.substr(space + 1) : text;
}

// Drops the leading zeros that the texts lack.
std::string as_spelt(const std::string& pattern, const std::vector<std::string>& texts) {
  std::string best = pattern;
  std::ptrdiff_t most = -1;
  for (int choice = 0; choice < 8; ++choice) {
    std::string spelt = pattern;
    if ((choice & 1) != 0) replace_all(spelt, "%d", "%e");
    if ((choice & 2) != 0) replace_all(spelt, "%m", "%n");
    if ((choice & 4) != 0) replace_all(spelt, "%H", "%k");
    const auto matches = std::count_if(
        texts.begin(), texts.begin() + std::min<std::ptrdiff_t>(std::ssize(texts), 2000),
        [&](const std::string& text) {
          return format_date(parse_date(text, pattern).value(), spelt) == trim(text);
        });
    if (matches <= most) continue;
    most = matches;
    best = spelt;
  }
  return best;
}

}  // namespace

CivilTime civil_of(Moment moment) {
  const chrono::year_month_day date{chrono::sys_days(chrono::days(day_of(moment)))};
  return {static_cast<int>(date.year()), static_cast<int>(static_cast<unsigned>(date.month())),
          static_cast<int>(static_cast<unsigned>(date.day())),
          static_cast<int>(moment - day_of(moment) * kDay)};
}

Moment moment_of(CivilTime time) {
  const chrono::year_month month = chrono::year(time.year) / 1 + chrono::months(time.month - 1);
  const chrono::sys_days date =
      month / std::min(chrono::day(time.day), (month / chrono::last).day());
  return date.time_since_epoch().count() * kDay + time.second;
}

int weekday_of(Moment moment) { return static_cast<int>((day_of(moment) % 7 + 10) % 7); }

int first_year_around(int low, int high) {
  return std::clamp(low - std::max(0, 99 - (high - low)) / 4, 1, 9900);
}

// The span starts after the widest gap, and is placed by its middle.
int first_year_for(std::vector<int> years) {
  constexpr int kEarliestMiddle = 1936;
  if (years.empty()) return kFirstYear;
  for (int& year : years) year %= 100;
  std::sort(years.begin(), years.end());
  int start = years.front();
  int widest = years.front() + 100 - years.back();
  for (std::size_t i = 1; i < years.size(); ++i) {
    if (years[i] - years[i - 1] > widest)
      std::tie(widest, start) = std::pair(years[i] - years[i - 1], years[i]);
  }
  if (widest == 1) return kEarliestMiddle;  // every year occurs
  const int length = 100 - widest;
  const int low =
      kEarliestMiddle + (start + length / 2 + 2000 - kEarliestMiddle) % 100 - length / 2;
  return first_year_around(low, low + length);
}

std::optional<Moment> parse_date(std::string_view text, std::string_view pattern, int first_year) {
  if (pattern.starts_with("%Y%") && trim(text).size() != pattern.size() + 2 && pattern.size() <= 6)
    return std::nullopt;
  Scanner scanner(trim(text), first_year);
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const bool is_field = pattern[i] == '%' && i + 1 < pattern.size();
    if (!(is_field ? scanner.field(pattern[++i]) : scanner.literal(pattern[i])))
      return std::nullopt;
  }
  return scanner.result();
}

std::string format_date(Moment moment, std::string_view pattern) {
  const CivilTime time = civil_of(moment);
  std::string text;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    text += pattern[i] == '%' && i + 1 < pattern.size() ? field_text(pattern[++i], time)
                                                        : std::string(1, pattern[i]);
  }
  return text;
}

ZonedText split_zone(std::string_view text) {
  text = trim(text);
  const std::size_t end = text.find_first_not_of("0123456789:", text.find(':'));
  if (end == std::string_view::npos ||
      text.find_first_not_of("0123456789.:+-ZUTC ", end) != std::string_view::npos)
    return {text};
  ZonedText parts{text.substr(0, end), text.substr(end)};
  const std::size_t sign = parts.ending.find_first_of("+-");
  parts.zoned = parts.ending.find_first_of("+-ZU") != std::string_view::npos;
  if (parts.ending.starts_with('.')) {
    const std::size_t digits = parts.ending.find_first_not_of("0123456789", 1);
    parts.fraction = parse_number(parts.ending.substr(0, digits)).value_or(0);
  }
  if (sign == std::string_view::npos) return parts;
  const std::string_view zone = parts.ending.substr(sign + 1);
  const std::string_view form = zone.size() == 2 ? "%H" : "%H%M";
  parts.offset = parse_date(zone, zone.size() == 5 ? "%H:%M" : form).value_or(0) *
                 (parts.ending[sign] == '-' ? -1 : 1);
  return parts;
}

// 10.11.12 may be a date, or a time.
bool has_order(std::string_view pattern, Reading order) {
  if (pattern == "%H.%M.%S") return order == Reading::automatic;
  if (pattern.starts_with("%y")) return order == Reading::year_first;
  if (pattern.size() < 8 || pattern.find("%m") > 3 || pattern.find("%d") > 3) return true;
  return order == (pattern.starts_with("%d") ? Reading::day_first : Reading::month_first);
}

std::optional<Moment> DateReader::read(std::string_view text) {
  if (text.size() > 60) return std::nullopt;
  text = split_zone(without_weekday(trim(text))).local;
  if (const auto moment = parse_date(text, last_, first_year_); moment && !last_.empty())
    return moment;
  if (std::count_if(text.begin(), text.end(), is_digit) < 2) return std::nullopt;
  for (const std::string& pattern : all_patterns()) {
    const std::optional<Moment> moment = parse_date(text, pattern, first_year_);
    if (!moment || !has_order(pattern, order_)) continue;
    last_ = pattern;
    return moment;
  }
  return std::nullopt;
}

bool is_date(std::string_view text) {
  if (text.size() > 60 || std::ranges::count_if(text, is_digit) < 2 || parse_number(text))
    return false;
  text = split_zone(without_weekday(trim(text))).local;
  return std::ranges::any_of(all_patterns(), [&](const std::string& pattern) {
    return parse_date(text, pattern).has_value();
  });
}

std::vector<std::string> date_patterns(const std::vector<std::string>& texts) {
  std::vector<std::string> found;
  if (texts.empty()) return found;
  for (const std::string& pattern : all_patterns()) {
    const auto reads = [&](const std::string& text) {
      return parse_date(text, pattern).has_value();
    };
    if (std::all_of(texts.begin(), texts.end(), reads)) found.push_back(as_spelt(pattern, texts));
  }
  return found;
}

}  // namespace randlearn
