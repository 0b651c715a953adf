#include "methods/forecast/inputs.h"

#include "core/text.h"
#include "data/values.h"

namespace randlearn::forecasting {
namespace {

using Source = InputCode::Source;

constexpr Index kSampleRows = 30'000;
constexpr std::size_t kMostLevels = 32;

double warped(const Source& source, double value) {
  if (!source.logarithm) return value;
  return value > 0 ? std::log(value) : NAN;
}

double centre_of(const Source& source, std::span<const double> values) {
  double mean = 0;
  double count = 0;
  for (const double value : source.centred ? values : values.first(0)) {
    if (!std::isnan(warped(source, value))) mean += (warped(source, value) - mean) / ++count;
  }
  return mean;
}

double centre_in(const Source& source, const Series& series, Index known, Index memory) {
  return centre_of(source,
                   series.cells.row(source.variable).first(known).last(std::min(known, memory)));
}

// As `Encoder::encode` takes it.
double cell_for(const Source& source, const ColumnCode& code, double value, double centre) {
  if (!code.categorical) return warped(source, value) - centre;
  if (std::isnan(value)) return value;
  const auto level = static_cast<std::size_t>(value);
  return level < source.levels.size() ? source.levels[level] : -1;
}

// The last rows of some series, which stand for all.
std::vector<std::span<const double>> sample_of(const Panel& panel, Index variable,
                                               const Cutoffs& cutoffs) {
  constexpr Index kMostSeries = 1000;
  const Index count = std::ssize(cutoffs);
  const Index rows = kSampleRows / std::min(count, kMostSeries);
  std::vector<std::span<const double>> sample;
  for (Index i = 0; i < count; i += ceil_div(count, kMostSeries))
    sample.push_back(
        panel.series[i].cells.row(variable).first(cutoffs[i]).last(std::min(rows, cutoffs[i])));
  return sample;
}

// Centred if the series differ in it by more than each changes.
Source source_for(Index variable, const std::vector<std::span<const double>>& sample) {
  const Source plain{variable, true};
  double count = 0;
  double within = 0;
  double sum = 0;
  double squares = 0;
  bool positive = true;
  for (const std::span<const double> values : sample) {
    const double mean = centre_of(plain, values);
    for (const double value : values) {
      if (std::isnan(value)) continue;
      ++count;
      within += (value - mean) * (value - mean);
      sum += mean;
      squares += mean * mean;
      positive = positive && value > 0;
    }
  }
  const bool centred = sample.size() > 1 && squares - sum * sum / count > within / 2;
  return {variable, centred, centred && positive};
}

InputCode fit_code(const Panel& panel, const std::vector<Index>& variables, const Cutoffs& cutoffs,
                   bool fixed) {
  InputCode code;
  if (variables.empty()) return code;
  std::vector<Column> columns;
  for (const Index k : variables) {
    const Variable& variable = panel.variables[k];
    const auto sample = sample_of(panel, k, cutoffs);
    const Source& source = code.sources.emplace_back(
        fixed || variable.categorical ? Source{k} : source_for(k, sample));
    std::vector<double> values;
    for (const std::span<const double> some : sample) {
      const double centre = centre_of(source, some);
      if (fixed) values.push_back(last_value(some));
      for (const double value : fixed ? some.first(0) : some)
        values.push_back(warped(source, value) - centre);
    }
    const auto level = [&](Index i) {
      return std::isnan(values[i]) ? -1 : static_cast<std::int32_t>(values[i]);
    };
    columns.push_back(variable.categorical
                          ? Column::categories(variable.name, vector_of(std::ssize(values), level),
                                               variable.levels)
                          : Column::numbers(variable.name, std::move(values)));
  }
  const Table table(std::move(columns));
  ThreadPool serial(1);
  std::vector<std::string> unheard;
  code.encoder = fit_encoder(
      serial, table, {table.rows()},
      {.most_levels = kMostLevels, .needs_variety = false, .keep_dates = false}, unheard);
  for (Index col = 0; col < table.cols(); ++col) {
    if (table[col].is_categorical())
      code.sources[col].levels = code.encoder.columns[col].match(table[col]);
  }
  return code;
}

}  // namespace

std::vector<std::string> InputCode::names() const {
  std::vector<std::string> used;
  for (const ColumnCode& code : encoder.columns) {
    if (code.used) used.push_back(code.name);
  }
  return used;
}

Array<float> InputCode::encode(const Series& series, Index known, Index memory) const {
  const Index count = std::ssize(sources);
  const auto centres =
      vector_of(count, [&](Index col) { return centre_in(sources[col], series, known, memory); });
  Array<float> out(series.length(), width());
  std::vector<double> row(count);
  for (Index i = 0; i < out.rows; ++i) {
    for (Index col = 0; col < count; ++col) {
      row[col] = cell_for(sources[col], encoder.columns[col],
                          series.cells(sources[col].variable, i), centres[col]);
    }
    encoder.encode<float>(row, out.row(i));
  }
  return out;
}

std::optional<Index> InputCode::first_oddity(Index col, const Series& series, Index known,
                                             Index memory) const {
  const Source& source = sources[col];
  const ColumnCode& code = encoder.columns[col];
  const double centre = centre_in(source, series, known, memory);
  const double margin = (code.high - code.low) / 10;
  for (Index row = known; row < series.length(); ++row) {
    const double value = series.cells(source.variable, row);
    const double cell = cell_for(source, code, value, centre);
    if (code.categorical ? value >= static_cast<double>(source.levels.size())
                         : code.used && (cell < code.low - margin || cell > code.high + margin))
      return row;
  }
  return std::nullopt;
}

std::vector<float> InputCode::encode_fixed(const Series& series, Index known) const {
  const auto row = vector_of(std::ssize(sources), [&](Index col) {
    const double value = last_value(series.cells.row(sources[col].variable).first(known));
    return cell_for(sources[col], encoder.columns[col], value, 0);
  });
  std::vector<float> out(width());
  if (!out.empty()) encoder.encode<float>(row, out.data());
  return out;
}

bool varies(const Panel& panel, Index variable, const Cutoffs& cutoffs) {
  for (std::size_t i = 0; i < cutoffs.size(); ++i) {
    const auto values = panel.series[i].cells.row(variable).first(cutoffs[i]);
    const double last = last_value(values);
    // An event may be named on its days, and left empty on the others.
    const auto target = panel.series[i].cells.row(panel.channels()[0]);
    const bool marks =
        panel.variables[variable].categorical && !panel.zero_gaps && !std::isnan(last);
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (std::isnan(values[row]) ? marks && !std::isnan(target[row]) : values[row] != last)
        return true;
    }
  }
  return false;
}

Inputs fit_inputs(const Panel& panel, const std::vector<Index>& ahead, const Cutoffs& cutoffs) {
  std::vector<Index> fixed;
  std::vector<Index> past;
  for (Index k = 0; k < std::ssize(panel.variables) && panel.has_ids(); ++k) {
    if (panel.variables[k].is_channel || contains(ahead, k)) continue;
    (varies(panel, k, cutoffs) ? past : fixed).push_back(k);
  }
  return {fit_code(panel, fixed, cutoffs, true), fit_code(panel, past, cutoffs, false),
          fit_code(panel, ahead, cutoffs, false)};
}

}  // namespace randlearn::forecasting
