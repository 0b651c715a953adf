#include "data/cases.h"

#include "core/fail.h"
#include "data/values.h"

namespace randlearn {
namespace {

constexpr Index kMostScaledCases = 2000;
constexpr double kFarthestValue = 1e6;  // in deviations, so that sums of them fit in a float

// Of the values of some cases. A case with a wild value must not set the scale of all others.
void scale_series(ColumnCode& code, const Column& column, const RowSet& rows) {
  std::vector<double> means;
  std::vector<double> deviations;
  const Index count = std::min(rows.count, kMostScaledCases);
  for (Index i = 0; i < count; ++i) {
    const Index row = rows[i * rows.count / count];
    if (!std::isfinite(column.number(row))) continue;
    double squares = 0;
    for (const double value : column.steps(row))
      squares +=
          std::isnan(value) ? 0 : (value - column.number(row)) * (value - column.number(row));
    means.push_back(column.number(row));
    deviations.push_back(std::sqrt(squares / static_cast<double>(column.steps(row).size())));
  }
  if (means.empty()) return void(code.scale = 0);
  code.centre = value_at_share(means, 0.5);
  for (std::size_t i = 0; i < means.size(); ++i)
    deviations[i] = std::hypot(deviations[i], means[i] - code.centre);
  std::erase_if(deviations, [&](double one) { return one <= 1e-13 * std::abs(code.centre); });
  code.scale = deviations.empty() ? 0 : 1 / value_at_share(std::move(deviations), 0.5);
}

template <class T>
bool write_steps(const ColumnCode& code, std::span<const double> series, T* out) {
  Index known = -1;
  for (Index t = 0; t < std::ssize(series); ++t) {
    if (std::isnan(series[t])) continue;
    if (std::isinf(series[t])) return false;
    out[t] = static_cast<T>(
        std::clamp((series[t] - code.centre) * code.scale, -kFarthestValue, kFarthestValue));
    for (Index gap = known + 1; gap < t; ++gap) {
      const T share = static_cast<T>(gap - known) / static_cast<T>(t - known);
      out[gap] = known < 0 ? out[t] : out[known] + share * (out[t] - out[known]);
    }
    known = t;
  }
  return true;
}

}  // namespace

std::string channel_name(Index channel) { return fmt::format("channel {}", channel + 1); }

// Where the lengths differ, new cases may be longer still.
Encoder fit_series_encoder(ThreadPool& pool, const Table& table, const RowSet& rows) {
  Index shortest = kMostSteps;
  Index longest = 1;
  for (Index col = 0; col < table.cols(); ++col) {
    if (!table[col].is_series()) {
      fail<DataError>("{}: it holds no series, but this `method` takes only those",
                      table.place(-1, col));
    }
    for (Index i = 0; i < rows.count; ++i) {
      const Index length = std::ssize(table[col].steps(rows[i]));
      if (length > kMostSteps) {
        fail<DataError>("{}: the series has {} steps, but the limit is {}; cut it into windows",
                        table.place(rows[i], col), length, kMostSteps);
      }
      std::tie(shortest, longest) =
          std::pair(std::min(shortest, length), std::max(longest, length));
    }
  }
  Encoder encoder{Scaling::standard, std::vector<ColumnCode>(table.cols())};
  pool.run(table.cols(), [&](Index col, int /*worker*/) {
    encoder.columns[col].name = table[col].name();
    encoder.columns[col].steps = std::min(longest + (longest - shortest) / 2, kMostSteps);
    scale_series(encoder.columns[col], table[col], rows);
  });
  return encoder;
}

void check_cases(const Encoder& encoder, const Table& table) {
  const Index channels = std::ranges::count_if(table.columns(), &Column::is_series);
  const Index wanted = encoder.takes_series() ? std::ssize(encoder.columns) : 0;
  if (channels != wanted) {
    if (wanted == 0)
      fail<DataError>("{}: these are series, but the model takes a table", table.place());
    fail<DataError>("{}: the case has {} channel{}, but the model takes {}", table.place(0),
                    channels, channels == 1 ? "" : "s", wanted);
  }
  for (Index row = 0; row < table.rows() && wanted > 0; ++row) {
    const auto has_values = [&](const Column& one) {
      return one.is_series() && !one.steps(row).empty();
    };
    if (std::ranges::none_of(table.columns(), has_values))
      fail<DataError>("{}: the case has no values; remove it", table.place(row));
  }
}

template <class T>
bool encode_series(const ColumnCode& code, std::span<const double> series, T* out) {
  series = series.first(length_before_gap(series));
  const Index length = std::min(std::ssize(series), code.steps);
  *out++ = static_cast<T>(length) / static_cast<T>(code.steps);
  std::fill(out + length, out + code.steps, T{0});
  if (length == std::ssize(series)) return write_steps(code, series, out);
  std::vector<T> whole(series.size());
  if (!write_steps(code, series, whole.data())) return false;
  resample<T>(whole, {out, out + length});
  return true;
}

template bool encode_series(const ColumnCode&, std::span<const double>, float*);
template bool encode_series(const ColumnCode&, std::span<const double>, double*);

}  // namespace randlearn
