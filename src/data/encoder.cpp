#include "data/encoder.h"

#include <limits>
#include <numbers>
#include <unordered_map>
#include <utility>

#include "core/fail.h"
#include "core/text.h"
#include "data/calendar.h"
#include "data/cells.h"
#include "data/moments.h"
#include "data/values.h"

namespace randlearn {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

// Keys for the two truth values, however they are spelt. No level has them, as they are not UTF-8.
constexpr const char* kTrue = "\xFF";
constexpr const char* kFalse = "\xFE";

// A balanced indicator then has the variance of a standardised number.
constexpr double kIndicatorScale = 2;

// The identity within three standard deviations, and logarithmic beyond.
double soften(double z) {
  constexpr double kKnee = 3;
  return std::abs(z) <= kKnee ? z : std::copysign(kKnee + std::asinh(std::abs(z) - kKnee), z);
}

template <class T>
T* write_phase(double seconds, double period, T* out) {
  const double angle = 2 * std::numbers::pi * std::fmod(seconds, period) / period;
  *out++ = std::isnan(angle) ? 0 : static_cast<T>(std::numbers::sqrt2 * std::sin(angle));
  *out++ = std::isnan(angle) ? 0 : static_cast<T>(std::numbers::sqrt2 * std::cos(angle));
  return out;
}

// `value` is a number, the position of a level (-1 if it has none), or NaN.
template <class T>
inline void encode_cell(const ColumnCode& code, Scaling scaling, double value, T* out) {
  const bool missing = std::isnan(value);
  const bool coded = value == code.gap_code;
  if (code.categorical) {
    // An unknown category takes the average of the known ones, which is 0 in every indicator.
    const bool known = missing ? code.missing_share > 0 : value >= 0;
    for (std::size_t level = 0; level < code.shares.size(); ++level) {
      const double indicator = value == static_cast<double>(level) ? 1 : 0;
      *out++ = known ? static_cast<T>(kIndicatorScale * (indicator - code.shares[level])) : 0;
    }
  } else {
    const double held = std::clamp(missing || coded ? code.fill : value, code.low, code.high);
    const double scaled = (held - code.centre) * code.scale;
    *out++ = static_cast<T>(scaling == Scaling::soft ? soften(scaled) : scaled);
    for (const double period : code.periods) out = write_phase(value, period, out);
  }
  if (code.missing_share > 0) {
    *out++ = static_cast<T>(kIndicatorScale * ((missing ? 1 : 0) - code.missing_share));
  }
  if (code.gap_code) *out = static_cast<T>(kIndicatorScale * ((coded ? 1 : 0) - code.gap_share));
}

// A column of the table may stand in for a name that differs in case or spaces, but not for two.
std::vector<Index> match_names(const Encoder& encoder, const Table& table) {
  const NameIndex index(table.names());
  std::vector<Index> positions;
  std::vector<int> claims(table.cols());
  for (const ColumnCode& code : encoder.columns) {
    positions.push_back(static_cast<Index>(index.find(code.name).value_or(-1)));
    if (positions.back() >= 0) ++claims[positions.back()];
  }
  std::vector<std::string> absent;
  for (std::size_t col = 0; col < positions.size(); ++col) {
    const ColumnCode& code = encoder.columns[col];
    const Index at = positions[col];
    if (code.used && (at < 0 || (claims[at] > 1 && table[at].name() != code.name)))
      absent.push_back(code.name);
  }
  if (!absent.empty()) {
    fail<DataError>("{}: the model needs the column{} {}", table.place(),
                    absent.size() > 1 ? "s" : "", quote_all(absent));
  }
  return positions;
}

}  // namespace

// A label that was written for a spreadsheet may have an apostrophe before it.
std::string plain_spelling(std::string_view level) {
  if (level.starts_with('\'') && is_formula(level.substr(1))) level.remove_prefix(1);
  if (is_long_integer(trim(level))) return std::string(trim(level));
  const std::optional<double> number = parse_number(trim(level));
  return number ? format_number(*number) : folded(level);
}

std::vector<Index> match_columns(const Encoder& encoder, const Table& table) {
  if (encoder.columns.empty()) return {};
  const auto unnamed_code = [](const ColumnCode& code) { return code.name.empty(); };
  const auto unnamed_column = [](const Column& column) { return column.name().empty(); };
  const bool by_position = std::ranges::any_of(encoder.columns, unnamed_code) ||
                           std::ranges::all_of(table.columns(), unnamed_column);
  if (by_position && table.cols() != std::ssize(encoder.columns)) {
    fail<DataError>("{}: there are {} columns, but the model takes {}, by position", table.place(),
                    table.cols(), encoder.columns.size());
  }
  if (!by_position &&
      !std::ranges::equal(encoder.columns, table.columns(), {}, &ColumnCode::name, &Column::name))
    return match_names(encoder, table);
  return vector_of(table.cols(), std::identity());
}

Index Encoder::width() const {
  Index width = 0;
  for (const ColumnCode& code : columns) width += code.width();
  return width;
}

Directions Encoder::directions() const {
  const auto is_free = [](const ColumnCode& code) { return code.direction == 0 || !code.used; };
  if (std::ranges::all_of(columns, is_free)) return {};
  Directions inputs;
  for (const ColumnCode& code : columns) {
    if (code.width() == 0) continue;
    inputs.push_back(code.direction);
    inputs.insert(inputs.end(), code.width() - 1, 0);
  }
  return inputs;
}

template <class T>
void Encoder::encode(std::span<const double> row, T* out) const {
  if (row.size() != columns.size()) {
    fail<UsageError>("the row has {} values, but the model takes {}", row.size(), columns.size());
  }
  for (std::size_t col = 0; col < row.size(); ++col) {
    const ColumnCode& code = columns[col];
    if (!code.used) continue;
    const double value = row[col];
    if (std::isinf(value)) fail<DataError>("column {}: the value is infinite", col);
    if (code.categorical && !std::isnan(value) &&
        (value != std::floor(value) || value < -1 ||
         value >= static_cast<double>(code.levels.size()))) {
      fail<DataError>("column {}: {} is not the position of one of its {} levels, nor -1", col,
                      value, code.levels.size());
    }
    encode_cell(code, scaling, value, out);
    out += code.width();
  }
}

std::vector<std::int32_t> match_levels(const Column& column,
                                       const std::vector<std::string>& known) {
  std::unordered_map<std::string, std::int32_t> positions;
  for (std::int32_t i = 0; i < std::ssize(known); ++i) positions[known[i]] = i;
  for (std::int32_t i = 0; i < std::ssize(known); ++i) {
    positions.emplace(plain_spelling(known[i]), i);
  }
  if (std::all_of(known.begin(), known.end(), [](auto& level) { return truth_of(level); })) {
    for (std::int32_t i = 0; i < std::ssize(known); ++i)
      positions.emplace(truth_of(known[i]) == true ? kTrue : kFalse, i);
  }
  std::vector<std::int32_t> matches;
  for (const std::string& level : column.levels()) {
    auto found = positions.find(level);
    if (found == positions.end()) found = positions.find(plain_spelling(level));
    if (found == positions.end() && truth_of(level))
      found = positions.find(truth_of(level) == true ? kTrue : kFalse);
    matches.push_back(found != positions.end() ? found->second : -1);
  }
  return matches;
}

Column input_categories(const Column& column, const std::vector<std::string>& known) {
  Column categories = column.to_categories();
  std::vector<char> missing;
  for (const std::string& level : categories.levels()) {
    missing.push_back(
        static_cast<char>(is_standard_missing(trim(level)) && !contains(known, level)));
  }
  if (!contains(missing, 1)) return categories;
  std::vector<std::int32_t> codes(column.rows());
  for (Index row = 0; row < column.rows(); ++row) {
    codes[row] = categories.is_missing(row) || missing[categories.code(row)] != 0
                     ? -1
                     : categories.code(row);
  }
  return Column::categories(column.name(), std::move(codes), categories.levels())
      .read_as(column.reading());
}

Column numbers_for(const ColumnCode& code, const Table& table, Index col) {
  const Column& column = table[col];
  if (code.dates) {
    const std::string& zone = code.notation.zone;
    return on_clock_of(zone, seconds_of(table, col, *code.dates, code.first_year, !zone.empty()));
  }
  if (column.is_categorical() || column.reading() == Reading::seconds) {
    fail<DataError>("{}: it holds {}, but the model was fitted on numbers", table.place(-1, col),
                    column.is_categorical() ? "categories" : "dates");
  }
  return code.profile ? in_unit_of(*code.profile, table, col) : column;
}

EncodedTable::EncodedTable(const Encoder& encoder, const Table& table)
    : table_(table),
      scaling_(encoder.scaling),
      width_(encoder.width()),
      directions_(encoder.directions()) {
  const std::vector<Index> positions = match_columns(encoder, table);
  for (std::size_t col = 0; col < positions.size(); ++col) {
    const ColumnCode& code = encoder.columns[col];
    if (!code.used) continue;
    const Index position = positions[col];
    const Column& column = table[position];
    if (code.categorical) {
      const Column categories = input_categories(column, code.levels);
      sources_.push_back({&code, position, categories, match_levels(categories, code.levels)});
    } else {
      sources_.push_back({&code, position, numbers_for(code, table, position), {}});
    }
  }
  Index offset = 0;
  for (Source& source : sources_)
    source.offset = std::exchange(offset, offset + source.code->width());
  if (!sources_.empty() && SparseLayout::of({&sources_[0].column, 1})) find_sparse_layout();
}

void EncodedTable::find_sparse_layout() {
  sparse_ = SparseLayout::of(
      vector_of(std::ssize(sources_), [&](Index i) { return sources_[i].column; }));
  if (!sparse_) return;
  base_.resize(width_);
  for (const Source& source : sources_)
    encode_cell(*source.code, scaling_, 0, &base_[source.offset]);
  base_square_ = dot(base_.data(), base_.data(), width_);
}

template <class Visit>
void EncodedTable::for_changes(Index row, const Visit& visit) const {
  std::vector<double> cell;
  sparse_->for_entries(row, [&](std::int32_t place, double value) {
    const Source& source = sources_[place];
    if (std::isinf(value)) refuse_infinite(table_, row, source.position);
    cell.resize(source.code->width());
    encode_cell(*source.code, scaling_, value, cell.data());
    for (Index k = 0; k < std::ssize(cell); ++k) visit(source.offset + k, cell[k]);
  });
}

template <class T>
void EncodedTable::read(const RowSet& rows, Index first, Index count, SparseBlock<T>& out) const {
  out.starts = {0};
  out.inputs.clear();
  out.changes.clear();
  out.squared_lengths.clear();
  for (Index i = 0; i < count; ++i) {
    double square = base_square_;
    for_changes(rows[first + i], [&](Index input, double value) {
      out.inputs.push_back(static_cast<std::int32_t>(input));
      out.changes.push_back(static_cast<T>(value - base_[input]));
      square += (value - base_[input]) * (value + base_[input]);
    });
    out.starts.push_back(std::ssize(out.inputs));
    out.squared_lengths.push_back(static_cast<T>(square));
  }
}

std::vector<Index> EncodedTable::positions() const {
  return vector_of(std::ssize(sources_), [&](Index i) { return sources_[i].position; });
}

template <class T>
void EncodedTable::read(const RowSet& rows, Index first, View<T> out) const {
  if (sparse_) {
    convert(View<const double>{base_.data(), out.rows, width_, 0}, out);
    for (Index i = 0; i < out.rows; ++i) {
      for_changes(rows[first + i],
                  [&](Index input, double value) { out(i, input) = static_cast<T>(value); });
    }
    return;
  }
  for (const Source& source : sources_) {
    const ColumnCode& code = *source.code;
    for (Index i = 0; i < out.rows; ++i) {
      const Index row = rows[first + i];
      double value = kMissing;
      if (!code.categorical) {
        value = source.column.number(row);
        if (std::isinf(value)) refuse_infinite(table_, row, source.position);
      } else if (source.column.code(row) >= 0) {
        value = source.levels[source.column.code(row)];
      }
      encode_cell(code, scaling_, value, out.row(i) + source.offset);
    }
  }
}

template void Encoder::encode(std::span<const double>, float*) const;
template void Encoder::encode(std::span<const double>, double*) const;
template void EncodedTable::read(const RowSet&, Index, View<float>) const;
template void EncodedTable::read(const RowSet&, Index, View<double>) const;
template void EncodedTable::read(const RowSet&, Index, Index, SparseBlock<float>&) const;
template void EncodedTable::read(const RowSet&, Index, Index, SparseBlock<double>&) const;

}  // namespace randlearn
