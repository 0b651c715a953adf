#include "data/typing.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_map>

#include "core/fail.h"
#include "core/text.h"
#include "data/moments.h"
#include "data/values.h"

namespace randlearn {
namespace {

// Some levels of a column.
struct Tally {
  Index levels = 0;
  Index cells = 0;
  std::int32_t first = -1;

  void add(std::int32_t level, Index count) {
    if (levels++ == 0) first = level;
    cells += count;
  }
  explicit operator bool() const { return levels > 0; }
};

// Levels keep their spelling, but count as numbers or truth values if that merges none of them.
LabelType label_type_of(const std::vector<std::string>& levels) {
  std::set<std::string> numbers;
  std::set<std::string> truths;
  for (const std::string& level : levels) {
    if (const auto number = parse_number(level); number && !std::isnan(*number)) {
      numbers.insert(is_long_integer(level) ? level : format_number(*number + 0.0));
    } else if (is_truth_value(level)) {
      truths.insert(lower_case(level));
    } else {
      return LabelType::text;
    }
  }
  if (numbers.size() == levels.size()) return LabelType::number;
  return truths.size() == levels.size() ? LabelType::boolean : LabelType::text;
}

// Whether NA stands among codes such as EU and AS, where it is one of them.
bool is_na_a_code(const std::vector<std::string>& levels, bool has_gaps) {
  const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
  Index codes = 0;
  bool as_short = false;
  for (const std::string& level : levels) {
    has_gaps = has_gaps || level.empty();
    if (level == "NA" || level.empty()) continue;
    if (level.size() < 2 || level.size() > 5 || truth_of(level) || is_standard_missing(level) ||
        !std::all_of(level.begin(), level.end(), is_capital))
      return false;
    ++codes;
    as_short = as_short || level.size() == 2;
  }
  return codes > 0 && (as_short || has_gaps);
}

// Whether the cells are numbers in one unit, or in a few that must not be mixed. Codes such as 12A
// and 4WD are neither, and nor are addresses.
bool holds_quantities(const std::vector<std::string>& levels, bool expected) {
  constexpr Index kFewLevels = 12;
  std::set<std::string> units;
  Index quantities = 0;
  Index others = 0;
  bool spaced = false;
  for (const std::string& level : levels) {
    if (is_gap(trim(level))) continue;
    const std::optional<Quantity> quantity =
        WrittenNumber(level) ? std::nullopt : quantity_of(level);
    if (quantity) units.insert(quantity->unit);
    spaced = spaced || (quantity && quantity->spaced);
    ++(quantity ? quantities : others);
    if (units.size() > 3 || others > 10 * (quantities + 10)) return false;
  }
  if (expected) return quantities > 0 && quantities >= others;
  if (quantities < 3 || quantities < 4 * others) return false;
  return units.size() == 1 ? spaced || quantities > kFewLevels : spaced && quantities > kFewLevels;
}

class Typing {
 public:
  Typing(const Column& texts, const TypingRules& rules, const Place& place,
         std::vector<std::string>& warnings)
      : texts_(texts),
        levels_(texts.levels()),
        counts_(level_counts(texts)),
        rules_(rules),
        place_(place),
        warnings_(warnings),
        kept_(rules.kept) {
    const bool is_first = rules.wanted != Wanted::more_labels;
    const Index filled = std::accumulate(counts_.begin(), counts_.end(), Index{0});
    if (is_first && is_na_a_code(levels_, filled < texts.rows())) kept_.emplace_back("NA");
  }

  Column result() {
    if (wants_categories(rules_.wanted)) return categories();
    with_units_ = holds_quantities(levels_, rules_.wanted != Wanted::anything);
    for (std::int32_t level = 0; level < std::ssize(levels_); ++level) survey(level);
    if (rules_.wanted == Wanted::anything && holds_long_codes()) return categories();
    if (rules_.wanted != Wanted::anything || holds_numbers()) return numbers();
    if (numbers_.cells >= words_.cells && words_) {
      warnings_.push_back(
          fmt::format("{}: it is read as categories, because {} of its {} cells are not numbers, "
                      "such as {}; if they are gaps, {}",
                      place_(-1), words_.cells, words_.cells + numbers_.cells, example(words_),
                      rules_.ways_out.gaps));
    }
    return categories();
  }

 private:
  [[nodiscard]] Quantity parts_of(std::string_view cell) const {
    if (rules_.wanted != Wanted::anything && is_truth_value(cell))
      return {truth_of(cell) == true ? "1" : "0"};
    const auto quantity = with_units_ && !WrittenNumber(cell) ? quantity_of(cell) : std::nullopt;
    return quantity.value_or(Quantity{cell});
  }

  // Whole numbers that a double would round, where that matters: labels, or close neighbours.
  [[nodiscard]] bool holds_long_codes() const {
    Range range;
    bool rounded = false;
    for (const std::string& level : levels_) {
      if (!is_long_integer(level)) continue;
      const double value = parse_number(level).value_or(0);
      range.include({value, value});
      rounded = rounded || fmt::format("{:.0f}", value) != level;
    }
    return rounded &&
           (numbers_.levels <= 12 || range.high - range.low < 1e-12 * std::abs(range.low));
  }

  void survey(std::int32_t level) {
    const std::string_view cell = trim(levels_[level]);
    const Index count = counts_[level];
    if (count == 0 || is_standard_missing(cell) || rules_.missing.has(cell)) return;
    const Quantity parts = parts_of(cell);
    WrittenNumber number(parts.number);
    if (!parts.unit.empty()) number.unit = parts.unit;
    if (rules_.decimal ? !number.by(*rules_.decimal) : !number)
      return (is_gap(cell) ? gaps_ : words_).add(level, count);
    numbers_.add(level, count);
    if (!number.by_comma) points_.add(level, count);
    if (!number.by_point) commas_.add(level, count);
    if (number.is_ambiguous()) ambiguous_.add(level, count);
    if (number.unit.empty() && number.by_point != 0) bare_.add(level, count);
    if (unit_.empty()) unit_ = number.unit;
    if (!number.unit.empty()) (number.unit == unit_ ? in_unit_ : other_units_).add(level, count);
  }

  // Words among numbers are slips or gaps if they are few, or are the same few. A short list such
  // as 0, 1, 2, 3+ is a scale of categories, and many different words make codes, such as tickets.
  [[nodiscard]] bool holds_numbers() const {
    if (!words_) return numbers_ || !gaps_;
    if (numbers_.levels + words_.levels <= 12 && words_.cells >= 3 * words_.levels) return false;
    return (words_.levels <= 3 && numbers_.levels > words_.levels) ||
           20 * words_.cells <= numbers_.cells;
  }

  [[nodiscard]] std::string example(const Tally& tally) const {
    return quote(levels_[tally.first]);
  }
  [[nodiscard]] std::string place_of(const Tally& tally) const {
    return place_(first_row_of(texts_, tally.first));
  }

  void object(std::string message) const {
    if (rules_.wanted != Wanted::numbers)
      message += std::string(", or ") + rules_.ways_out.categories;
    if (!rules_.tolerant) throw DataError(message);
    warnings_.push_back(std::move(message));
  }

  [[nodiscard]] char decimal_mark() const {
    if (rules_.decimal) return *rules_.decimal;
    if (points_ && commas_) {
      const bool by_comma = commas_.cells > points_.cells;
      const Tally& odd = by_comma ? points_ : commas_;
      object(fmt::format("{}: {} has another decimal mark than {}; correct it", place_of(odd),
                         example(odd), example(by_comma ? commas_ : points_)));
      return by_comma ? ',' : '.';
    }
    if (points_ || commas_ || !ambiguous_) return commas_ ? ',' : '.';
    if (rules_.known_decimal) return *rules_.known_decimal;
    const std::string_view cell = parts_of(trim(levels_[ambiguous_.first])).number;
    if (cell.find(',') == std::string::npos) return '.';
    const WrittenNumber number(cell);
    if (!rules_.guessed_decimal) {
      object(fmt::format("{}: {} may be {} or {}; {}", place_of(ambiguous_), quote(cell),
                         number.by_point.value_or(0), number.by_comma.value_or(0),
                         rules_.ways_out.decimal));
      return '.';
    }
    warnings_.push_back(
        fmt::format("{}: {} is read as {}; if that is wrong, {}", place_of(ambiguous_), quote(cell),
                    number.by(*rules_.guessed_decimal).value_or(0), rules_.ways_out.decimal));
    return *rules_.guessed_decimal;
  }

  [[nodiscard]] Column numbers() const {
    if (words_) {
      object(fmt::format("{}: {} is not a number; correct it, or {}", place_of(words_),
                         example(words_), rules_.ways_out.gap));
    }
    if (const Tally& odd = unit_ == "%" && bare_ ? bare_ : other_units_) {
      object(fmt::format("{}: {} is not in the unit of {}; correct it", place_of(odd), example(odd),
                         example(in_unit_)));
    }
    const char mark = decimal_mark();
    std::vector<double> meanings;
    meanings.reserve(levels_.size());
    for (const std::string& cell : levels_) {
      const double number = WrittenNumber(parts_of(trim(cell)).number).by(mark).value_or(NAN);
      meanings.push_back(rules_.missing.has(number) || rules_.missing.has(cell) ? NAN : number);
    }
    return Column::numbers(texts_.name(), numbers_by_level(texts_, meanings))
        .read_as(rules_.wanted == Wanted::numbers ? Reading::as_is : Reading::automatic)
        .written_as({.unit = unit_, .decimal = points_ || commas_ || ambiguous_ ? mark : '\0'});
  }

  // For each level, the commonest that differs from it only in case and spaces; -1 if it is
  // missing.
  [[nodiscard]] std::vector<std::int32_t> spellings() const {
    std::vector<std::int32_t> chosen(levels_.size());
    std::unordered_map<std::string, std::int32_t> best;
    std::vector<const std::int32_t*> choices(levels_.size());
    for (std::int32_t level = 0; level < std::ssize(levels_); ++level) {
      const std::string_view cell = trim(levels_[level]);
      const bool missing = counts_[level] == 0 || rules_.missing.has(cell) ||
                           (is_standard_missing(cell) && !contains(kept_, cell));
      chosen[level] = missing ? -1 : level;
      if (missing || rules_.wanted == Wanted::texts) continue;
      std::int32_t& choice = best.try_emplace(folded(cell), level).first->second;
      if (std::tie(counts_[level], levels_[level]) > std::tie(counts_[choice], levels_[choice]))
        choice = level;
      choices[level] = &choice;
    }
    bool announced = false;
    for (std::int32_t level = 0; level < std::ssize(levels_); ++level) {
      if (choices[level] == nullptr) continue;
      chosen[level] = *choices[level];
      if (announced || trim(levels_[level]) == trim(levels_[chosen[level]])) continue;
      warnings_.push_back(fmt::format("{}: {} is read as {}; to keep such spellings apart, {}",
                                      place_(-1), quote(levels_[level]),
                                      quote(levels_[chosen[level]]), rules_.ways_out.categories));
      announced = true;
    }
    return chosen;
  }

  // Levels are sorted, so that the order of the rows does not matter.
  [[nodiscard]] Column categories() const {
    const std::vector<std::int32_t> chosen = spellings();
    std::vector<std::int32_t> places(levels_.size());
    std::vector<std::string> names;
    for (std::int32_t level = 0; level < std::ssize(levels_); ++level) {
      places[level] = static_cast<std::int32_t>(names.size());
      if (chosen[level] == level) names.push_back(levels_[level]);
    }
    std::vector<std::int32_t> codes(texts_.rows());
    for (Index row = 0; row < texts_.rows(); ++row) {
      const std::int32_t level = texts_.is_missing(row) ? -1 : chosen[texts_.code(row)];
      codes[row] = level < 0 ? -1 : places[level];
    }
    const LabelType type = label_type_of(names);
    sort_levels(names, codes, type);
    return Column::categories(texts_.name(), std::move(codes), std::move(names), type)
        .read_as(rules_.wanted == Wanted::anything || rules_.wanted == Wanted::more_labels
                     ? Reading::automatic
                     : Reading::as_is);
  }

  const Column& texts_;
  const std::vector<std::string>& levels_;
  std::vector<Index> counts_;
  const TypingRules& rules_;
  const Place& place_;
  std::vector<std::string>& warnings_;
  std::vector<std::string> kept_;

  Tally numbers_, words_, gaps_;
  Tally points_, commas_, ambiguous_;  // numbers, by the decimal marks that can read them
  Tally bare_, in_unit_, other_units_;
  std::string unit_;
  bool with_units_ = false;
};

}  // namespace

Column typed(const Column& texts, const TypingRules& rules, const Place& place,
             std::vector<std::string>& warnings) {
  return Typing(texts, rules, place, warnings).result();
}

void sort_levels(std::vector<std::string>& levels, std::vector<std::int32_t>& codes,
                 LabelType type) {
  std::vector<std::tuple<double, std::string, std::size_t>> order;
  for (std::string& level : levels) {
    const double number = type == LabelType::number ? parse_number(level).value_or(-HUGE_VAL) : 0;
    order.emplace_back(number, std::move(level), order.size());
  }
  std::sort(order.begin(), order.end());
  std::vector<std::int32_t> ranks(levels.size());
  for (std::int32_t i = 0; auto& [number, level, code] : order) {
    levels[i] = std::move(level);
    ranks[code] = i++;
  }
  for (std::int32_t& code : codes) code = code < 0 ? -1 : ranks[code];
}

std::vector<Index> level_counts(const Column& column) { return counts_in(column, {column.rows()}); }

Index first_row_of(const Column& column, std::int32_t level) {
  for (Index row = 0; row < column.rows(); ++row) {
    if (column.code(row) == level) return row;
  }
  return -1;
}

}  // namespace randlearn
