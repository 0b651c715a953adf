#include "data/gap_code.h"

#include <array>
#include <set>

#include "core/fail.h"
#include "core/text.h"
#include "data/values.h"

namespace randlearn {
namespace {

// A run of one of the digits 7, 8 and 9, as in -99 or 999.9, or a few other favourites.
bool is_spelt_like_code(double value) {
  constexpr std::array<double, 10> kOthers = {-9,    -100,   -200,  -1000,        -10000,
                                              32767, -32768, 65535, -2147483648., 2147483647};
  if (std::abs(value) >= 1e20 || contains(kOthers, value)) return true;
  std::string digits = fmt::format("{:.7g}", std::abs(value));  // as many as a float has
  if (std::abs(value) >= 1e7) digits = format_number(std::abs(value));
  std::erase(digits, '.');
  return std::abs(value) >= 77 && digits[0] >= '7' &&
         digits.find_first_not_of(digits[0]) == std::string::npos;
}

// The rows of a column beside those of one value.
struct Rest {
  Range range;
  std::set<double> values;  // some of them
  Index coded = 0;
  Index first = -1;

  Rest(const Column& column, const RowSet& rows, double code) {
    for (Index i = 0; i < rows.count; ++i) {
      const double value = column.number(rows[i]);
      if (value == code) {
        if (coded++ == 0) first = rows[i];
      } else if (!std::isnan(value)) {
        range.include({value, value});
        if (values.size() < kEnough) values.insert(value);
      }
    }
  }

  static constexpr std::size_t kEnough = 5;
};

}  // namespace

std::optional<double> gap_code(const Column& column, const RowSet& rows, const Range& range) {
  if (column.notation().vouched) return std::nullopt;
  for (const double code : {range.low, range.high}) {
    if (!(range.low < range.high) || !is_spelt_like_code(code)) continue;
    const Rest rest(column, rows, code);
    const double nearest = code < 0 ? rest.range.low : rest.range.high;
    if (rest.coded > 0 && rest.values.size() > 1 && nearest / code < 0.5) return code;
  }
  return std::nullopt;
}

// A round loss or a price of 999 can be real, so a code must also be out of keeping with the rest:
// negative among values that hardly are, or beyond them by more than their whole range.
void refuse_gap_code(const Table& table, Index col, const RowSet& rows) {
  const Column& column = table[col];
  if (column.is_categorical()) return;
  const std::optional<double> code =
      gap_code(column, rows, column_ranges(Table({column}, table.source()), rows)[0]);
  if (!code) return;
  const Rest rest(column, rows, *code);
  const double gap = *code < 0 ? rest.range.low - *code : *code - rest.range.high;
  const bool plain = std::abs(*code) >= 99 && (rest.coded > 1 || std::abs(*code) >= 999);
  const bool apart = gap > rest.range.high - rest.range.low || (*code < 0 && rest.range.low >= 0);
  if (!plain || !apart || rest.values.size() < Rest::kEnough) return;
  fail<DataError>(
      "{}: {} looks like a code for a gap, in {} of {} rows, since the others run from {:.6g} to "
      "{:.6g}; {}",
      table.place(rest.first, col), *code, rest.coded, rows.count, rest.range.low, rest.range.high,
      way_out(table, "list it in `missing`, or if it is real, list the column in `numeric`",
              "replace it with NaN, or if it is real, add a constant to the column"));
}

}  // namespace randlearn
