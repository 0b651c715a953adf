#include "cells.h"

#include <unordered_map>

#include "core/fail.h"
#include "core/text.h"
#include "data/calendar.h"
#include "data/typing.h"
#include "data/values.h"

namespace randlearn::c {
namespace {

class ColumnReader {
 public:
  ColumnReader(const Cells& cells, Index col, const ColumnCode& code, const FileHabits& habits)
      : cells_(cells), col_(col), code_(code), habits_(habits) {}

  // A number stands for the level that spells it.
  [[nodiscard]] Column categories() const { return typed_strings(Wanted::texts); }

  // Strings and numbers are each brought to the model's unit or clock, and then joined.
  [[nodiscard]] Column numbers() const {
    std::vector<double> values = vector_of(cells_.rows, [&](Index row) { return number(row); });
    const Reading reading = code_.dates ? Reading::seconds : Reading::as_is;
    if (const std::string& zone = code_.notation.zone; !zone.empty())
      values =
          numbers_in(on_clock_of(zone, Column::numbers("", values).written_as({.zone = zone})));
    if (has_strings()) {
      // The column's position in this table names it in a message, if it has no name.
      const Column cells = typed_strings(code_.dates ? Wanted::texts : Wanted::numbers);
      const Index at = code_.name.empty() ? col_ : 0;
      const Column read = numbers_for(code_, Table(std::vector(at + 1, cells)), at);
      for (Index row = 0; row < cells_.rows; ++row) {
        if (string(row) != nullptr) values[row] = read.number(row);
      }
    }
    return Column::numbers(code_.name, std::move(values))
        .read_as(reading)
        .written_as({.unit = code_.notation.unit});
  }

 private:
  [[nodiscard]] const char* string(Index row) const {
    return cells_.strings != nullptr ? cells_.strings[row * cells_.cols + col_] : nullptr;
  }

  [[nodiscard]] double number(Index row) const {
    if (cells_.numbers == nullptr || string(row) != nullptr) return NAN;
    const double value = cells_.numbers[row * cells_.cols + col_];
    return code_.missing.has(value) ? NAN : value;
  }

  [[nodiscard]] bool has_strings() const {
    for (Index row = 0; row < cells_.rows; ++row) {
      if (string(row) != nullptr) return true;
    }
    return false;
  }

  [[nodiscard]] std::string place(Index row) const {
    return fmt::format("{}column {}", row < 0 ? "" : fmt::format("row {}, ", row),
                       code_.name.empty() ? std::to_string(col_) : quote(code_.name));
  }

  [[nodiscard]] Column distinct_strings() const {
    std::unordered_map<std::string, std::int32_t> places;
    std::vector<std::string> levels;
    std::vector<std::int32_t> codes(cells_.rows, -1);
    for (Index row = 0; row < cells_.rows; ++row) {
      if (string(row) == nullptr && (!code_.categorical || std::isnan(number(row)))) continue;
      std::string text = string(row) != nullptr ? string(row) : format_number(number(row));
      if (!is_utf8(text)) fail<DataError>("{}: the string is not UTF-8; convert it", place(row));
      const auto [entry, is_new] = places.try_emplace(text, levels.size());
      if (is_new) levels.push_back(std::move(text));
      codes[row] = entry->second;
    }
    return Column::categories(code_.name, std::move(codes), std::move(levels));
  }

  // Nobody would see a warning, so what a file's reader would guess is refused.
  [[nodiscard]] Column typed_strings(Wanted wanted) const {
    const Column cells = distinct_strings();
    TypingRules rules{.missing = code_.missing, .wanted = wanted, .guessed_decimal = std::nullopt};
    rules.ways_out.gap = "pass an empty string";
    rules.ways_out.decimal = "pass it as a number";
    if (habits_.decimal_comma) rules.known_decimal = ',';
    if (code_.notation.decimal != 0) rules.known_decimal = code_.notation.decimal;
    for (const std::string& level : cells.levels()) {
      if (is_standard_missing(level) && contains(code_.levels, level)) rules.kept.push_back(level);
    }
    std::vector<std::string> warnings;
    return typed(
        cells, rules, [&](Index row) { return place(row); }, warnings);
  }

  const Cells& cells_;
  Index col_;
  const ColumnCode& code_;
  const FileHabits& habits_;
};

}  // namespace

Column read_column(const Cells& cells, Index col, const ColumnCode& code,
                   const FileHabits& habits) {
  static constexpr double kGap = NAN;
  if (!code.used) return Column::view(code.name, &kGap, cells.rows, 0);
  const ColumnReader reader(cells, col, code, habits);
  return code.categorical ? reader.categories() : reader.numbers();
}

}  // namespace randlearn::c
