#include "data/time_columns.h"

#include <algorithm>
#include <array>

#include "core/text.h"
#include "data/roles.h"
#include "data/time_patterns.h"
#include "data/values.h"

namespace randlearn {
namespace {

using Role = TimeRole;
using Values = std::vector<double>;

struct Part {
  Role role;
  std::string_view names;
  double low;  // with the next, the whole numbers that are enough to tell
  double high;
  double seconds = 0;  // the most that it can last
};
constexpr std::array<Part, 10> kParts = {
    {{Role::year, "year years yr yyyy", 0, 9999, 384 * kDay},
     {Role::quarter, "quarter qtr", 1, 4, 93 * kDay},
     {Role::month, "month mnth mon mo monthofyear", 1, 12, 31 * kDay},
     {Role::week, "week wk isoweek weekofyear", 1, 53, 7 * kDay},
     {Role::day, "day dayofmonth dayofyear doy", 1, 366, kDay},
     {Role::hour, "hour hr hourofday hourending", 0, 24, 3600},
     {Role::minute, "minute", 0, 59, 60},
     {Role::second, "second", 0, 59},
     {Role::idle, "weekday dayofweek dow", 0, 7},
     {Role::count, "datetime epoch unixtime ts", 1, 0}}};
constexpr double kEarliestYear = 1500;  // with the next, of years that no name vouches for
constexpr double kLatestYear = 2200;

// Of a name such as "order_date" or "OrderDate".
std::vector<std::string> words_of(const std::string& name) {
  std::string spaced;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && name[i - 1] >= 'a' && name[i] >= 'A' && name[i] <= 'Z') spaced += ' ';
    spaced += name[i];
  }
  spaced = folded(spaced);
  std::vector<std::string> words;
  for (const std::string_view word : split(spaced, " _.-:()[]/")) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

const Part* part_named(std::string_view name) {
  const auto* part = std::ranges::find_if(
      kParts, [&](const Part& each) { return contains(split(each.names, " "), name); });
  return part == kParts.end() ? nullptr : part;
}

// What a column's name says.
struct Name {
  std::string plain;  // in one word, without such additions as "no"
  bool mentions_time = false;

  explicit Name(const std::string& name) {
    for (const std::string& word : words_of(name)) {
      if (word == "per") break;  // what follows makes a rate
      mentions_time = mentions_time || is_time_name(word) || part_named(word) != nullptr;
      if (word != "no" && word != "num" && word != "number" && word != "name") plain += word;
    }
  }

  [[nodiscard]] bool is_time() const { return is_time_name(plain) || part_named(plain) != nullptr; }
};

// The numbers of a column, without its gaps.
class Numbers {
 public:
  explicit Numbers(const Column& column) : values_(part_values(column)) {
    std::erase_if(values_, [](double value) { return std::isnan(value); });
    distinct_ = sorted_distinct(values_);
  }

  [[nodiscard]] Index count() const { return std::ssize(values_); }
  [[nodiscard]] Index different() const { return std::ssize(distinct_); }

  [[nodiscard]] double span() const {
    return count() > 0 ? distinct_.back() - distinct_.front() : 0;
  }

  [[nodiscard]] bool are_whole(double low, double high) const {
    return count() > 0 && std::all_of(distinct_.begin(), distinct_.end(), [&](double value) {
             return value >= low && value <= high && value == std::floor(value);
           });
  }

  [[nodiscard]] bool are_consecutive() const {
    return different() > 1 && span() == static_cast<double>(different() - 1);
  }

  // But for a few turns.
  [[nodiscard]] bool run_one_way() const { return Trend(values_).runs_one_way(5); }

  [[nodiscard]] bool step_evenly() const {
    for (Index i = 2; i < count(); ++i) {
      const double first = values_[1] - values_[0];
      if (!(std::abs(values_[i] - values_[i - 1] - first) < 1e-9 * std::abs(first))) return false;
    }
    return different() > 1;
  }

  // Whether they hardly repeat, and in order are mostly one step apart.
  [[nodiscard]] bool fill_grid() const {
    if (different() < 3 || 10 * different() < 9 * count()) return false;
    Values steps;
    for (Index i = 1; i < different(); ++i) steps.push_back(distinct_[i] - distinct_[i - 1]);
    const double usual = value_at_share(steps, 0.5);
    const auto is_usual = [&](double step) { return std::abs(step - usual) < 0.05 * usual; };
    return 4 * std::count_if(steps.begin(), steps.end(), is_usual) >= 3 * std::ssize(steps);
  }

  // Such as 202412, 20241231 or 20241231235959.
  [[nodiscard]] bool start_with_years() const {
    constexpr std::array kScales = {1e2, 1e4, 1e6, 1e8, 1e10};
    return std::any_of(kScales.begin(), kScales.end(), [&](double scale) {
      return are_whole(kEarliestYear * scale, kLatestYear * scale);
    });
  }

 private:
  Values values_;
  Values distinct_;
};

// As in "FY2019" or "März 2023".
bool mentions_year(std::string_view text) {
  for (std::size_t i = 0; i + 4 <= text.size(); ++i) {
    const double year = parse_number(text.substr(i, 4)).value_or(0);
    if ((i == 0 || !is_digit(text[i - 1])) && year >= 1900 && year < 2100) return true;
  }
  return false;
}

bool is_weekday(std::string_view text) {
  const std::string name = folded(text);
  const auto days = split("monday tuesday wednesday thursday friday saturday sunday", " ");
  return name.size() >= 3 &&
         std::ranges::any_of(days, [&](std::string_view day) { return day.starts_with(name); });
}

std::optional<int> month_named(std::string_view text) {
  for (const char* pattern : {"%b", "%B"}) {
    if (const auto moment = parse_date(text, pattern)) return civil_of(*moment).month;
  }
  return std::nullopt;
}

template <class Test>
bool are_mostly(const std::vector<std::string>& levels, const Test& test) {
  Index balance = 0;
  for (std::size_t i = 0; i < levels.size(); i += levels.size() / 20 + 1)
    balance += test(levels[i]) ? 1 : -1;
  return balance > 0;
}

Role role_of_numbers(const Column& column, const Name& name) {
  const Numbers numbers(column);
  const bool varied = 2 * numbers.different() > numbers.count();
  if (numbers.start_with_years() && numbers.different() > 1 &&
      (varied || name.mentions_time || numbers.are_whole(1e7, HUGE_VAL)) &&
      !time_patterns(column.to_categories()).empty())
    return Role::dates;
  const Part* part = part_named(name.plain);
  if (part != nullptr && numbers.are_whole(part->low, part->high)) return part->role;
  if (name.mentions_time && numbers.are_whole(kEarliestYear, kLatestYear) &&
      numbers.are_consecutive() && name.plain.find("year") != std::string::npos)
    return Role::year;
  if (name.plain == "time" && numbers.are_whole(0, 24) && !varied && numbers.run_one_way())
    return Role::hour;
  if (name.is_time() && numbers.run_one_way()) return Role::count;
  if (name.mentions_time && numbers.fill_grid()) return Role::count;
  return column.is_categorical() && varied ? Role::counter : Role::none;
}

Role role_of_texts(const Column& column, const Name& name) {
  const std::vector<std::string>& levels = column.levels();
  if (are_mostly(levels, is_weekday)) return Role::idle;
  if (are_mostly(levels, month_named)) return Role::month;
  const Numbers numbers(column);
  const bool plain = are_mostly(levels, [](auto& level) { return parse_number(trim(level)); });
  if (plain || (name.is_time() && 2 * numbers.count() > column.rows()))
    return role_of_numbers(column, name);
  const std::vector<std::string> patterns = time_patterns(column);
  const auto is_clock = [](const std::string& pattern) {
    return pattern.find_first_of("YyG") == std::string::npos;
  };
  if (!patterns.empty()) return std::ranges::all_of(patterns, is_clock) ? Role::clock : Role::dates;
  if (are_mostly(levels, is_date))
    return are_mostly(levels, [](auto& level) { return level.find(':') < 3; }) ? Role::clock
                                                                               : Role::dates;
  const bool varied = 2 * std::ssize(levels) > column.rows();
  return varied && (name.mentions_time || are_mostly(levels, mentions_year)) ? Role::unread
                                                                             : Role::none;
}

// Arrays have neither names nor times.
Role role_of(const Column& column) {
  if (column.is_categorical()) return role_of_texts(column, Name(column.name()));
  if (column.reading() == Reading::seconds) return Role::dates;
  return column.name().empty() ? Role::none : role_of_numbers(column, Name(column.name()));
}

// Beside years that repeat: months or quarters, then days, then hours, until they tell the rows
// apart and leave few times out.
bool find_parts(const Table& table, Index year, Index direction, std::vector<Role>& roles) {
  std::vector<Role> found = roles;
  Values times = part_values(table[year]);
  Index col = year;
  for (auto [role, size] : {std::pair(Role::month, 12), {Role::day, 31}, {Role::hour, 24}}) {
    col += direction;
    if (col < 0 || col >= table.cols() || (roles[col] != Role::none && roles[col] != role))
      return false;
    const Numbers numbers(table[col]);
    if (!numbers.are_whole(role == Role::hour ? 0 : 1, size)) return false;
    if (role == Role::month && numbers.are_whole(1, 4) && Numbers(table[year]).different() > 2)
      std::tie(role, size) = std::pair(Role::quarter, 4);
    found[col] = role;
    const Values part = part_values(table[col]);
    for (Index row = 0; row < table.rows(); ++row) times[row] = size * times[row] + part[row];
    const Numbers joined(Column::numbers("", times));
    if (joined.different() < joined.count()) continue;
    if (joined.span() > 4 * static_cast<double>(joined.count())) return false;
    roles = std::move(found);
    return true;
  }
  return false;
}

// Under names of any language, the parts of a date show by their values.
void find_years(const Table& table, std::vector<Role>& roles) {
  if (any_between(roles, Role::dates, Role::dates)) return;
  const bool timed = any_between(roles, Role::year, Role::unread);
  for (Index col = 0; col < table.cols(); ++col) {
    const Column& column = table[col];
    if (column.name().empty() && !column.is_categorical()) continue;
    const Numbers numbers(column);
    if (!numbers.are_whole(kEarliestYear, kLatestYear)) continue;
    if (repeats(column) ? find_parts(table, col, 1, roles) || find_parts(table, col, -1, roles)
                        : !timed && numbers.fill_grid()) {
      roles[col] = Role::year;
      return;
    }
  }
}

// A first column may count the time in any steps, or hold the numbers of the rows.
Role role_of_first(const Column& column, bool timed) {
  if (column.is_categorical() || column.name().empty()) return Role::none;
  const Numbers numbers(column);
  const bool index = folded(column.name()) == "index" && numbers.run_one_way();
  if (index || (!timed && numbers.step_evenly())) return Role::counter;
  const bool from_start = numbers.are_whole(0, static_cast<double>(numbers.count())) &&
                          numbers.are_consecutive() && !repeats(column);
  return from_start || numbers_rows(column.read_as(Reading::automatic)) ? Role::idle : Role::none;
}

}  // namespace

std::vector<TimeRole> time_roles(const Table& table) {
  std::vector<Role> roles;
  if (table.rows() < 2 || table.cols() == 0) return std::vector(table.cols(), Role::none);
  for (const Column& column : table.columns()) roles.push_back(role_of(column));
  find_years(table, roles);
  // Numbers as text count the rows if they come first, as an index does, or if nothing else can.
  if (any_between(roles, Role::dates, Role::unread) || roles[0] == Role::counter)
    std::replace(roles.begin() + 1, roles.end(), Role::counter, Role::none);
  if (roles[0] == Role::none)
    roles[0] = role_of_first(table[0], any_between(roles, Role::dates, Role::counter));
  return roles;
}

bool any_between(const std::vector<Role>& roles, Role first, Role last) {
  return std::ranges::any_of(roles, [&](Role role) { return role >= first && role <= last; });
}

double part_seconds(const std::string& name) {
  const std::string plain = folded(name);
  const Part* part = part_named(plain);
  return part != nullptr && split(part->names, " ")[0] == plain ? part->seconds : 0;
}

std::vector<double> part_values(const Column& column) {
  if (!column.is_categorical()) return numbers_in(column);
  Values meanings;
  for (const std::string& level : column.levels()) {
    std::string_view text = trim(level);
    const std::optional<int> month = month_named(text);
    if (text.find_first_of("QMWqmw") == 0) text.remove_prefix(1);
    meanings.push_back(month ? *month : parse_number(text).value_or(NAN));
  }
  return numbers_by_level(column, meanings);
}

bool repeats(const Column& column) {
  Index filled = 0;
  for (Index row = 0; row < column.rows(); ++row) filled += column.is_missing(row) ? 0 : 1;
  return std::ssize(distinct_values(column, {column.rows()}, filled)) < filled;
}

}  // namespace randlearn
