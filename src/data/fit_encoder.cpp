#include <limits>
#include <numeric>
#include <utility>

#include "core/fail.h"
#include "core/text.h"
#include "data/calendar.h"
#include "data/cases.h"
#include "data/encoder.h"
#include "data/gap_code.h"
#include "data/moments.h"
#include "data/roles.h"
#include "data/values.h"

namespace randlearn {
namespace {

constexpr Index kCellsForTask = 20'000;  // enough to be worth handing to a thread

bool is_mostly(const Column& column, const RowSet& rows, double value) {
  double weight = 0;
  for (Index i = 0; i < rows.count; ++i) {
    weight += column.number(rows[i]) == value ? rows.weight(i) : 0;
  }
  return weight > 0.9 * rows.total_weight();
}

Moments moments_alone(const Column& column, const RowSet& rows) {
  ThreadPool serial(1);
  return column_moments(serial, Table({column}), rows)[0];
}

// A single wild value can inflate the deviation until all the others look alike. So the mean and
// deviation are taken again without values beyond eight deviations, while that changes them much.
// In a column that is nearly all zeros, the rare values are the signal, and stay.
Moments without_outliers(const Column& column, RowSet rows, Moments moments) {
  for (int round = 0; round < 4 && moments.deviation > 0; ++round) {
    const double reach = 8 * moments.deviation;
    if (moments.high - moments.mean <= reach && moments.mean - moments.low <= reach) break;
    if (round == 0 && is_mostly(column, rows, moments.low)) break;
    rows.reweight(
        [&](Index row) { return std::abs(column.number(row) - moments.mean) <= reach ? 1 : 0; });
    const Moments rest = moments_alone(column, rows);
    if (rest.deviation == 0 || rest.deviation > 0.7 * moments.deviation) break;
    moments.mean = rest.mean;
    moments.deviation = rest.deviation;
  }
  return moments;
}

void code_numbers(ColumnCode& code, const Moments& moments, Scaling scaling) {
  code.fill = moments.mean;
  code.missing_share =
      moments.low < moments.high || moments.missing_share < 1 - 1e-9 ? moments.missing_share : 0;
  if (scaling == Scaling::none) {
    code.high = std::numeric_limits<double>::max();
    code.low = -code.high;
    return;
  }
  // Far outside the training range, a model knows nothing and its neurons no longer cancel.
  const double margin = (moments.high - moments.low) * (scaling == Scaling::soft ? 0.25 : 1);
  code.low = std::max(moments.low - margin, std::numeric_limits<double>::lowest());
  code.high = std::min(moments.high + margin, std::numeric_limits<double>::max());
  code.centre = moments.mean;
  code.scale = moments.deviation > 0 ? 1 / moments.deviation : 0;
}

// Identifiers get no stand-ins, since copies of a row often differ in nothing else.
bool await_effects(ColumnCode& code, const Column& column, const std::vector<Index>& counts) {
  constexpr Index kFewLevels = 32;
  constexpr Index kLeastRepeats = 20;
  constexpr Index kStandIns = 2;
  const Index seen = std::ssize(counts) - std::count(counts.begin(), counts.end(), 0);
  const Index repeats = std::accumulate(counts.begin(), counts.end(), Index{0}) - seen;
  if (seen <= kFewLevels || (repeats < kLeastRepeats && !holds_words(column, counts))) return false;
  code.stand_ins = is_free_text(column, counts) && !holds_phrases(column, counts) ? 0 : kStandIns;
  return true;
}

// Returns what the user should know, if anything.
std::string code_categories(ColumnCode& code, const Column& column, const RowSet& rows,
                            const EncoderRules& rules) {
  const std::vector<std::string>& levels = column.levels();
  std::vector<double> shares(levels.size());
  std::vector<Index> counts(levels.size());
  const double unit = 1 / rows.total_weight();
  for (Index i = 0; i < rows.count; ++i) {
    const std::int32_t level = column.code(rows[i]);
    (level < 0 ? code.missing_share : shares[level]) += rows.weight(i) * unit;
    if (level >= 0) ++counts[level];
  }
  if (rules.effects && await_effects(code, column, counts)) return {};
  std::vector<std::size_t> kept(levels.size());
  std::iota(kept.begin(), kept.end(), 0);
  std::erase_if(kept, [&](std::size_t level) { return counts[level] == 0; });
  const std::size_t seen = kept.size();
  if (seen == 0) code.missing_share = 0;
  const auto leave_out = [&](std::string_view cause) {
    code = {.name = code.name, .categorical = true, .used = false, .levels = {}, .shares = {}};
    return fmt::format("left out, because its {} different values in {} rows {}", seen,
                       std::accumulate(counts.begin(), counts.end(), Index{0}), cause);
  };
  if (rules.tidy) {
    if (is_free_text(column, counts)) return leave_out("are identifiers or free text");
    // Pooling a lone rare level, or all of them, would gain nothing.
    const auto rare = [&](std::size_t level) { return is_rare(counts[level], rows.count); };
    const auto scarce = static_cast<std::size_t>(std::count_if(kept.begin(), kept.end(), rare));
    if (scarce > 1 && scarce < seen) std::erase_if(kept, rare);
  }

  const auto by_name = [&](std::size_t a, std::size_t b) {
    return std::pair(folded(levels[a]), levels[a]) < std::pair(folded(levels[b]), levels[b]);
  };
  const bool too_many = kept.size() > rules.most_levels;
  if (too_many) {
    std::sort(kept.begin(), kept.end(), [&](std::size_t a, std::size_t b) {
      return std::tie(shares[b], levels[a]) < std::tie(shares[a], levels[b]);
    });
    kept.resize(rules.most_levels);
  }
  std::sort(kept.begin(), kept.end(), by_name);
  for (const std::size_t level : kept) {
    code.levels.push_back(levels[level]);
    code.shares.push_back(shares[level]);
  }
  if (!too_many) return {};
  if (2 * std::accumulate(code.shares.begin(), code.shares.end(), 0.0) < 1 - code.missing_share)
    return leave_out("are too many categories");
  return fmt::format("only the {} commonest of its {} categories are told apart", rules.most_levels,
                     seen);
}

// A date has no outliers to speak of, and is scaled even where other numbers are not.
void code_dates(ColumnCode& code, Moments& moments, const Column& times, const RowSet& rows) {
  constexpr double kYear = 366.0 * kDay;
  const Column seconds = on_clock_of("", times);
  moments = moments_alone(seconds, rows);
  code_numbers(code, moments, Scaling::soft);
  if (code.direction == 0) code.periods = calendar_periods(seconds, rows);
  code.notation.zone = times.notation().zone;
  const auto year_of = [](double time) {
    return civil_of(static_cast<Moment>(std::clamp(time, -6e10, 2e11))).year;
  };
  code.first_year = first_year_around(year_of(moments.low), year_of(moments.high));
  // Later rows are what a model is for, so only a date of another age is odd.
  const double reach = std::max(10 * kYear, 3 * (moments.high - moments.low));
  code.profile = {.low = moments.low, .high = moments.high, .reach = reach};
}

// A value that may be a code for a gap gets an indicator of its own. Then the model is as good as
// if it were missing, and can still learn anything about it if it is real.
Column without_gap_code(ColumnCode& code, Moments& moments, const Column& column,
                        const RowSet& rows) {
  code.gap_code = gap_code(column, rows, {moments.low, moments.high});
  if (!code.gap_code) return column;
  const auto uncoded = [&](double value) { return value == code.gap_code ? NAN : value; };
  Column rest =
      Column::numbers(column.name(), numbers_in(column, uncoded)).written_as(column.notation());
  const double missing_share = moments.missing_share;
  moments = moments_alone(rest, rows);
  code.gap_share = moments.missing_share - missing_share;
  moments.missing_share = missing_share;
  return rest;
}

// A column that varies too seldom for the sample to show is scaled as if one of its rows did.
void widen(Moments& moments, const Range& all, std::optional<double> gap_code, Index sampled) {
  if (moments.missing_share > 1 - 1e-9) return;
  if (all.low != gap_code) moments.low = std::min(moments.low, all.low);
  if (all.high != gap_code) moments.high = std::max(moments.high, all.high);
  const double span = moments.high - moments.low;
  if (moments.deviation == 0 && span > 1e-14 * std::abs(moments.mean) + 1e-290)
    moments.deviation = span / std::sqrt(sampled);
}

// The column is the encoder's input at `position`, and the sample has `sampled` rows. Returns what
// the user should know, if anything.
std::string code_column(ColumnCode& code, Moments& moments, const Table& table, Index col,
                        const RowSet& rows, const EncoderRules& rules, Index position,
                        Index sampled) {
  const Column& column = table[col];
  code.name = column.name();
  code.dates = date_reading(table, col, rules.keep_dates);
  code.categorical = column.is_categorical() && !code.dates;
  if (code.categorical && code.direction != 0) {
    fail<UsageError>(
        "{}: it holds categories, which have no order, so it cannot be `monotone`; give it as "
        "numbers in the order that you mean",
        table.place(-1, col));
  }
  if (code.categorical) return code_categories(code, column, rows, rules);
  if (code.dates && !rules.keep_dates) {
    code.used = false;
    return {};
  }
  if (code.dates) {
    code_dates(code, moments, seconds_of(table, col, *code.dates), rows);
    return {};
  }
  if (!rules.keep_constant && code.direction == 0 && is_row_number(table, col)) {
    code.used = false;
    return std::string("left out, because it only numbers the rows; to keep it, ") +
           way_out(table, "list it in `numeric`", "convert it to floats");
  }
  // The user's own weights have a row for each input, and unscaled numbers are meant as they are.
  const bool literal = rules.keep_constant || rules.scaling == Scaling::none || code.direction != 0;
  const Column values = literal ? column : without_gap_code(code, moments, column, rows);
  if (position < std::ssize(rules.ranges))
    widen(moments, rules.ranges[position], code.gap_code, sampled);
  code.notation = column.notation();
  code.profile = profile_of(values, rows, moments);
  const bool soft = rules.scaling == Scaling::soft;
  code_numbers(code, soft ? without_outliers(values, rows, moments) : moments, rules.scaling);
  return {};
}

// A column's entries and one zero, with the weight of all the others, have the column's statistics.
void code_sparse(Encoder& encoder, std::vector<Moments>& moments, const Table& table,
                 const SparseLayout& layout, const RowSet& rows, const EncoderRules& rules) {
  std::vector<std::vector<double>> values(table.cols());
  std::vector<std::vector<double>> weights(table.cols());
  for (Index i = 0; i < rows.count; ++i) {
    layout.for_entries(rows[i], [&](std::int32_t col, double value) {
      if (std::isinf(value)) refuse_infinite(table, rows[i], col);
      values[col].push_back(value);
      weights[col].push_back(rows.weight(i));
    });
  }
  const double total = rows.total_weight();
  ThreadPool serial(1);
  for (Index col = 0; col < table.cols(); ++col) {
    if (std::ssize(values[col]) < rows.count) {
      const double rest = total - std::accumulate(weights[col].begin(), weights[col].end(), 0.0);
      values[col].push_back(0);
      weights[col].push_back(std::max(rest, 1e-16 * total));
    }
    const RowSet entries{std::ssize(values[col]), {}, std::move(weights[col])};
    const Table alone({Column::numbers(table[col].name(), std::move(values[col]))}, table.source());
    moments[col] = column_moments(serial, alone, entries)[0];
    code_column(encoder.columns[col], moments[col], alone, 0, entries, rules, col, rows.count);
    encoder.columns[col].profile.reset();  // which would be of the entries alone
  }
}

void set_directions(Encoder& encoder, const Table& table, const ClassWeights& monotone) {
  const std::vector<std::string> names = vector_of(table.cols(), [&](Index col) {
    return table[col].name().empty() ? std::to_string(col) : table[col].name();
  });
  const NameIndex index(names);
  for (const auto& [name, direction] : monotone) {
    const std::optional<std::size_t> col = index.find(name);
    if (!col) {
      fail<UsageError>("`monotone` names {}, which is not an input; {}", quote(name),
                       suggest(name, names));
    }
    encoder.columns[*col].direction = static_cast<int>(direction);
  }
}

std::string left_out_note(const Table& table, const std::vector<std::string>& constant) {
  const bool one = constant.size() == 1;
  return fmt::format("{}, column{} {}: left out, because {} constant", table.place(),
                     one ? "" : "s", quote_all(constant), one ? "it is" : "they are");
}

std::string constant_note(const Table& table) {
  return table.place() + ": no input varies, so the model is a constant";
}

}  // namespace

void code_without_effects(Encoder& encoder, const Table& table, Index col, const RowSet& rows,
                          const EncoderRules& rules, std::vector<std::string>& warnings) {
  EncoderRules plain = rules;
  plain.effects = false;
  ColumnCode& code = encoder.columns[col];
  code.stand_ins.reset();
  code.missing_share = 0;
  const std::string warning = code_categories(code, table[col], rows, plain);
  if (!warning.empty()) warnings.push_back(table.place(-1, col) + ": " + warning);
  if (std::ranges::none_of(encoder.columns, &ColumnCode::used) && rules.needs_variety)
    warnings.push_back(constant_note(table));
}

Encoder fit_encoder(ThreadPool& pool, const Table& table, const RowSet& rows,
                    const EncoderRules& rules, std::vector<std::string>& warnings) {
  if (rules.series) return fit_series_encoder(pool, table, rows);
  if (has_series(table))
    fail<UsageError>("{}: these are labelled series, which need a `method` of convolution",
                     table.place());
  const std::optional<SparseLayout> sparse = SparseLayout::of(table.columns());
  std::vector<Moments> moments =
      sparse ? std::vector<Moments>(table.cols()) : column_moments(pool, table, rows);
  Encoder encoder{rules.scaling, std::vector<ColumnCode>(table.cols())};
  if (!rules.monotone.empty()) set_directions(encoder, table, rules.monotone);
  if (sparse) code_sparse(encoder, moments, table, *sparse, rows, rules);
  std::vector<std::string> notes(table.cols());
  const Index grain = kCellsForTask / (rows.count + 1) + 1;
  pool.run_ranges(sparse ? 0 : table.cols(), grain, [&](Index first, Index count, int /*worker*/) {
    for (Index col = first; col < first + count; ++col)
      notes[col] =
          code_column(encoder.columns[col], moments[col], table, col, rows, rules, col, rows.count);
  });
  std::vector<std::string> constant;
  for (Index col = 0; col < table.cols(); ++col) {
    ColumnCode& code = encoder.columns[col];
    if (!notes[col].empty()) warnings.push_back(table.place(-1, col) + ": " + notes[col]);
    const bool varies = moments[col].deviation > 0 || code.missing_share > 0 || code.stand_ins ||
                        (!code.shares.empty() && code.shares[0] < 1 - 1e-9);
    if (!code.used || varies || code.levels.size() > 1 || rules.keep_constant) continue;
    code.used = false;
    code.profile.reset();
    if (!code.name.empty() && rules.tidy) constant.push_back(code.name);
  }
  if (std::ranges::none_of(encoder.columns, &ColumnCode::used) && rules.needs_variety) {
    warnings.push_back(constant_note(table));
  } else if (!constant.empty()) {
    warnings.push_back(left_out_note(table, constant));
  }
  return encoder;
}

}  // namespace randlearn
