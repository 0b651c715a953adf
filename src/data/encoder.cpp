#include "data/encoder.h"

#include <numbers>
#include <utility>

#include "core/fail.h"
#include "core/text.h"
#include "data/calendar.h"
#include "data/cases.h"
#include "data/moments.h"
#include "data/split.h"
#include "data/values.h"

namespace randlearn {
namespace {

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

// `value` is the position of a level (-1 if it has none), or NaN. An unknown category takes the
// average of the known ones, which is 0 in every indicator.
template <class T>
inline void write_indicators(const ColumnCode& code, double value, T* out) {
  const bool known = std::isnan(value) ? code.missing_share > 0 : value >= 0;
  const double scale = known ? kIndicatorScale : 0;
  for (std::size_t level = 0; level < code.shares.size(); ++level)
    out[level] = static_cast<T>(0 - scale * code.shares[level]);
  if (value < 0 || !(value < static_cast<double>(code.shares.size()))) return;
  const auto level = static_cast<std::size_t>(value);
  out[level] = static_cast<T>(kIndicatorScale * (1 - code.shares[level]));
}

// Each has about unit variance.
template <class T>
void write_stand_ins(std::int32_t level, Index count, T* out) {
  std::uint64_t bits = level + 2;
  for (Index k = 0; k < count; ++k) {
    bits = scrambled(bits ^ (bits >> 32));
    out[k] = static_cast<T>(3.5 * (static_cast<double>(bits >> 11) * 0x1p-53 - 0.5));
  }
}

// `out` is the column's first input after its `value_width`.
template <class T>
inline void write_gaps(const ColumnCode& code, double value, T* out) {
  if (code.missing_share > 0)
    *out++ = static_cast<T>(kIndicatorScale * ((std::isnan(value) ? 1 : 0) - code.missing_share));
  if (code.gap_code)
    *out = static_cast<T>(kIndicatorScale * ((value == code.gap_code ? 1 : 0) - code.gap_share));
}

template <class T>
inline void encode_number(const ColumnCode& code, Scaling scaling, double value, T* out) {
  const bool gap = std::isnan(value) || value == code.gap_code;
  const double scaled =
      (std::clamp(gap ? code.fill : value, code.low, code.high) - code.centre) * code.scale;
  *out++ = static_cast<T>(scaling == Scaling::soft ? soften(scaled) : scaled);
  for (const double period : code.periods) out = write_phase(value, period, out);
  write_gaps(code, value, out);
}

void check_cell(const ColumnCode& code, std::size_t col, double value) {
  if (std::isinf(value)) fail<DataError>("column {}: the value is infinite", col);
  if (code.categorical && !std::isnan(value) &&
      (value != std::floor(value) || value < -1 ||
       value >= static_cast<double>(code.levels.size()))) {
    fail<DataError>("column {}: {} is not the position of one of its {} levels, nor -1", col, value,
                    code.levels.size());
  }
}

template <class T>
void encode_case(const Encoder& encoder, std::span<const double> values, T* out) {
  const std::size_t channels = encoder.columns.size();
  if (values.size() % channels != 0)
    fail<UsageError>("the case has {} values, which are not {} channels of one length",
                     values.size(), channels);
  if (std::ranges::all_of(values, [](double value) { return std::isnan(value); }))
    fail<DataError>("the case has no values");
  const std::size_t steps = values.size() / channels;
  for (std::size_t c = 0; c < channels; out += encoder.columns[c++].width()) {
    if (!encode_series(encoder.columns[c], values.subspan(c * steps, steps), out))
      fail<DataError>("channel {}: a value is infinite", c);
  }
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

std::vector<Index> match_columns(const Encoder& encoder, const Table& table) {
  check_cases(encoder, table);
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

void Encoder::mark_gaps(std::span<double> row) const {
  if (columns.empty() || !columns[0].missing.has_numbers()) return;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const ColumnCode& code = columns[takes_series() ? 0 : i % columns.size()];
    if (code.is_gap(row[i])) row[i] = NAN;
  }
}

template <class T>
void Encoder::encode(std::span<const double> row, T* out,
                     std::span<const std::string_view> texts) const {
  if (takes_series()) return encode_case(*this, row, out);
  if (row.size() != columns.size()) {
    fail<UsageError>("the row has {} values, but the model takes {}", row.size(), columns.size());
  }
  for (std::size_t col = 0; col < row.size(); ++col) {
    if (columns[col].used) check_cell(columns[col], col, row[col]);
  }
  const auto slot_in = [&](Index col) { return level_slot(row[col]); };
  for (std::size_t col = 0; col < row.size(); ++col) {
    const ColumnCode& code = columns[col];
    if (!code.used) continue;
    const double value = row[col];
    if (code.effects) {
      std::string_view text = texts.empty() ? "" : texts[col];
      if (text.empty() && value >= 0) text = code.levels[static_cast<std::size_t>(value)];
      code.effects->encode(level_slot(value), text, slot_in, out);
    } else if (code.categorical) {
      write_indicators(code, value, out);
    } else {
      encode_number(code, scaling, value, out);
    }
    if (code.categorical) write_gaps(code, value, out + code.value_width());
    out += code.width();
  }
}

Column input_categories(const Column& column, const ColumnCode& code) {
  Column categories = with_gaps(column, code.missing).to_categories();
  std::vector<char> missing;
  for (const std::string& level : categories.levels()) {
    missing.push_back(
        static_cast<char>(is_standard_missing(trim(level)) && !contains(code.levels, level)));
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
  const Column column = with_gaps(table[col], code.missing);
  if (code.steps > 0 && !column.is_series())
    fail<DataError>("{}: it holds no series, but the model was fitted on one",
                    table.place(-1, col));
  if (code.dates) {
    const std::string& zone = code.notation.zone;
    const auto seconds_in = [&](const Table& cells) {
      return on_clock_of(zone, seconds_of(cells, col, *code.dates, code.first_year, !zone.empty()));
    };
    if (code.missing.empty()) return seconds_in(table);
    std::vector<Column> columns = table.columns();
    columns[col] = column;
    return seconds_in(with_columns(table, std::move(columns)));
  }
  if (column.is_categorical() || column.reading() == Reading::seconds) {
    fail<DataError>("{}: it holds {}, but the model was fitted on numbers", table.place(-1, col),
                    column.is_categorical() ? "categories" : "dates");
  }
  return code.profile ? in_unit_of(*code.profile, column, table, col) : column;
}

EncodedTable::EncodedTable(const Encoder& encoder, const Table& table)
    : encoder_(encoder),
      table_(table),
      scaling_(encoder.scaling),
      width_(encoder.width()),
      directions_(encoder.directions()) {
  const std::vector<Index> positions = match_columns(encoder, table);
  for (std::size_t col = 0; col < positions.size(); ++col) {
    const ColumnCode& code = encoder.columns[col];
    source_of_.push_back(std::ssize(sources_));
    if (!code.used) continue;
    const Index position = positions[col];
    const Column& column = table[position];
    if (code.stand_ins) {
      sources_.push_back(
          {&code, position, column, std::vector<std::int32_t>(column.levels().size(), -1)});
    } else if (code.categorical) {
      const Column categories = input_categories(column, code);
      sources_.push_back({&code, position, categories, code.match(categories)});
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
    encode_number(*source.code, scaling_, 0, &base_[source.offset]);
  base_square_ = dot(base_.data(), base_.data(), width_);
}

template <class Visit>
void EncodedTable::for_changes(Index row, const Visit& visit) const {
  std::vector<double> cell;
  sparse_->for_entries(row, [&](std::int32_t place, double value) {
    const Source& source = sources_[place];
    if (std::isinf(value)) refuse_infinite(table_, row, source.position);
    cell.resize(source.code->width());
    encode_number(*source.code, scaling_, value, cell.data());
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
  // Shuffled rows miss the cache. In a loop that only fetches them, many such waits overlap.
  constexpr Index kFetched = 128;
  std::array<Index, kFetched> places;   // NOLINT(*-member-init): filled as far as it is used
  std::array<double, kFetched> values;  // NOLINT(*-member-init)
  for (Index done = 0; done < out.rows; done += kFetched) {
    const Index count = std::min(kFetched, out.rows - done);
    for (Index i = 0; i < count; ++i) places[i] = rows[first + done + i];
    for (const Source& source : sources_) {
      const View<T> own = out.row_range(done, count).col_range(source.offset, source.code->width());
      if (source.code->categorical) {
        for (Index i = 0; i < count; ++i) values[i] = source.level(places[i]);
        write_categories(source, places.data(), values.data(), own);
      } else if (source.code->steps > 0) {
        write_series(source, places.data(), own);
      } else {
        for (Index i = 0; i < count; ++i) values[i] = source.column.number(places[i]);
        write_numbers(source, places.data(), values.data(), own);
      }
    }
  }
}

template <class T>
void EncodedTable::write_series(const Source& source, const Index* rows, View<T> out) const {
  for (Index i = 0; i < out.rows; ++i) {
    if (!encode_series(*source.code, source.column.steps(rows[i]), out.row(i)))
      refuse_infinite(table_, rows[i], source.position);
  }
}

template <class T>
void EncodedTable::write_numbers(const Source& source, const Index* rows, const double* values,
                                 View<T> out) const {
  for (Index i = 0; i < out.rows; ++i) {
    if (std::isinf(values[i])) refuse_infinite(table_, rows[i], source.position);
    encode_number(*source.code, scaling_, values[i], out.row(i));
  }
}

template <class T>
void EncodedTable::write_categories(const Source& source, const Index* rows, const double* values,
                                    View<T> out) const {
  const ColumnCode& code = *source.code;
  const Index width = code.value_width();
  if (code.effects) {
    for (Index i = 0; i < out.rows; ++i) read_effects(source, rows[i], out.row(i));
  } else if (code.stand_ins) {
    for (Index i = 0; i < out.rows; ++i)
      write_stand_ins(source.column.code(rows[i]), width, out.row(i));
  } else {
    for (Index i = 0; i < out.rows; ++i) write_indicators(code, values[i], out.row(i));
  }
  for (Index i = 0; width < out.cols && i < out.rows; ++i)
    write_gaps(code, values[i], out.row(i) + width);
}

template <class T>
void EncodedTable::read_effects(const Source& source, Index row, T* out) const {
  if (!source.replaced.empty() && replaced_rows_[row] >= 0) {
    std::copy_n(source.replaced.row(replaced_rows_[row]), source.replaced.cols, out);
    return;
  }
  const Column& column = source.column;
  const auto slot_in = [&](Index col) { return level_slot(sources_[source_of_[col]].level(row)); };
  const std::string_view text =
      column.code(row) < 0 ? std::string_view() : column.levels()[column.code(row)];
  source.code->effects->encode(level_slot(source.level(row)), text, slot_in, out);
}

void EncodedTable::replace(const RowSet& rows, std::vector<Array<float>> inputs) {
  replaced_rows_.assign(table_.rows(), -1);
  for (Index i = 0; i < rows.count; ++i) replaced_rows_[rows[i]] = i;
  for (std::size_t col = 0; col < inputs.size(); ++col) {
    if (!inputs[col].empty()) sources_[source_of_[col]].replaced = std::move(inputs[col]);
  }
}

template void Encoder::encode(std::span<const double>, float*,
                              std::span<const std::string_view>) const;
template void Encoder::encode(std::span<const double>, double*,
                              std::span<const std::string_view>) const;
template void EncodedTable::read(const RowSet&, Index, View<float>) const;
template void EncodedTable::read(const RowSet&, Index, View<double>) const;
template void EncodedTable::read(const RowSet&, Index, Index, SparseBlock<float>&) const;
template void EncodedTable::read(const RowSet&, Index, Index, SparseBlock<double>&) const;

}  // namespace randlearn
