#include "data/watch.h"

#include <numeric>

#include "core/fail.h"
#include "core/text.h"

namespace randlearn {
namespace {

bool is_sparse(const Table& table) {
  return table.cols() > 0 && SparseLayout::of({table.columns().data(), 1}).has_value();
}

std::string range_text(const ColumnCode& code, double low, double high) {
  const auto text = [&](double value) {
    return code.dates && std::abs(value) < 2e11
               ? format_date(static_cast<Moment>(value), "%Y-%m-%d")
               : fmt::format("{:.6g}", value);
  };
  return low == high ? text(low) : text(low) + " to " + text(high);
}

// Rare levels are expected to be unknown, as often as they were in training.
bool has_many_unknown(const ColumnCode& code, Index unknown, Index rows) {
  if (code.effects && code.effects->reads_text()) return false;
  const double expected = code.effects ? code.effects->unknown_share
                                       : 1 - std::accumulate(code.shares.begin(), code.shares.end(),
                                                             code.missing_share);
  const auto count = static_cast<double>(rows);
  const double chance = 3 * std::sqrt(std::max(0.0, expected * (1 - expected)) * count);
  return static_cast<double>(unknown) > (expected + 0.05) * count + chance;
}

// Most rows have a gap, which chance would not do once in a million batches.
bool is_suddenly_empty(const ColumnCode& code, Index gaps, Index rows) {
  const double share = static_cast<double>(gaps) / static_cast<double>(rows);
  if (rows < 2 || share < 0.9 || code.missing_share > 0.5) return false;
  const double filled = static_cast<double>(rows - gaps) * std::log(rows);
  return static_cast<double>(gaps) * std::log(code.missing_share) + filled < std::log(1e-6);
}

}  // namespace

void require_same_units(const Encoder& encoder, const Table& table) {
  if (is_sparse(table)) return;
  const std::vector<Index> positions = match_columns(encoder, table);
  for (std::size_t input = 0; input < positions.size(); ++input) {
    const ColumnCode& code = encoder.columns[input];
    if (!code.used || !code.profile || code.dates || encoder.scaling == Scaling::none) continue;
    require_same_unit(*code.profile, numbers_for(code, table, positions[input]), table,
                      positions[input]);
  }
}

void InputWatch::count_categories(const ColumnCode& code, const Column& column, Oddities& found) {
  const Column categories = input_categories(column, code);
  const std::vector<std::int32_t> matches = code.match(categories);
  for (Index row = 0; row < categories.rows(); ++row) {
    const std::int32_t level = categories.code(row);
    found.gaps += level < 0 ? 1 : 0;
    if (level >= 0 && matches[level] < 0 && found.strange++ == 0)
      found.example = categories.levels()[level];
  }
}

void InputWatch::count_numbers(const ColumnCode& code, const Column& column, Index first, Index end,
                               Oddities& found) {
  const double low = code.profile ? code.profile->low - code.profile->reach : -HUGE_VAL;
  const double high = code.profile ? code.profile->high + code.profile->reach : HUGE_VAL;
  for (Index row = first; row < end; ++row) {
    const double value = column.number(row);
    if (value >= low && value <= high) [[likely]]
      continue;
    if (std::isnan(value)) {
      ++found.gaps;
    } else if (value != code.gap_code && !std::isinf(value)) {
      ++found.strange;
      found.range.include({value, value});
    }
  }
}

// A few rows at a time, so that a row-major array is read from memory only once.
void InputWatch::add(const Table& table) {
  constexpr Index kRows = 512;
  const std::vector<Index> positions = match_columns(encoder_, table);
  if (is_sparse(table) || encoder_.takes_series()) return;
  std::vector<std::pair<std::size_t, Column>> numbers;
  numbers.reserve(positions.size());
  for (std::size_t input = 0; input < positions.size(); ++input) {
    const ColumnCode& code = encoder_.columns[input];
    if (!code.used) continue;
    if (code.categorical) {
      count_categories(code, table[positions[input]], columns_[input]);
    } else {
      numbers.emplace_back(input, numbers_for(code, table, positions[input]));
    }
  }
  for (Index first = 0; first < table.rows(); first += kRows) {
    for (const auto& [input, column] : numbers) {
      count_numbers(encoder_.columns[input], column, first, std::min(first + kRows, table.rows()),
                    columns_[input]);
    }
  }
  for (std::size_t input = 0; input < positions.size(); ++input) {
    Oddities& found = columns_[input];
    if (found.place.empty() && found.gaps + found.strange > 0)
      found.place = table.place(-1, positions[input]);
  }
  rows_ += table.rows();
}

std::vector<std::string> InputWatch::warnings() const {
  std::vector<std::string> warnings;
  for (std::size_t input = 0; input < columns_.size(); ++input) {
    const ColumnCode& code = encoder_.columns[input];
    const Oddities& found = columns_[input];
    if (found.place.empty()) continue;
    if (is_suddenly_empty(code, found.gaps, rows_)) {
      const std::string range =
          code.profile ? ", where it was " + range_text(code, code.profile->low, code.profile->high)
                       : "";
      warnings.push_back(fmt::format("{}: {} of {} rows are empty, but {:.3g}% were in training{}",
                                     found.place, found.gaps, rows_, 100 * code.missing_share,
                                     range));
    } else if (code.categorical && has_many_unknown(code, found.strange, rows_)) {
      warnings.push_back(
          fmt::format("{}: {} of {} rows have a category that the model does not know, such as {}",
                      found.place, found.strange, rows_, quote(found.example)));
    } else if (!code.categorical && found.strange > 0) {
      warnings.push_back(fmt::format(
          "{}: {} of {} rows lie far outside the training range, at {} against {}, so their "
          "predictions are less sure",
          found.place, found.strange, rows_, range_text(code, found.range.low, found.range.high),
          range_text(code, code.profile->low, code.profile->high)));
    }
  }
  return warnings;
}

}  // namespace randlearn
