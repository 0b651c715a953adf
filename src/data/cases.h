// Columns whose cells are series, and how they are encoded.
#pragma once

#include "data/encoder.h"

namespace randlearn {

inline constexpr Index kMostSteps = 1'000'000;

inline bool has_series(const Table& table) {
  return std::ranges::any_of(table.columns(), &Column::is_series);
}

/// Builds such a column a cell at a time.
struct SeriesCells {
  std::vector<double> values;
  std::vector<Index> starts = {0};

  void end_cell() { starts.push_back(std::ssize(values)); }
  void add(std::span<const double> cell) {
    values.insert(values.end(), cell.begin(), cell.end());
    end_cell();
  }
  Column finish(std::string name) && {
    return Column::series(std::move(name), std::move(values), std::move(starts));
  }
};

/// "channel 1" and so on.
std::string channel_name(Index channel);

/// For a table that has such columns alone.
Encoder fit_series_encoder(ThreadPool& pool, const Table& table, const RowSet& rows);

/// Refuses another number of channels than the encoder's, and a case without any value.
void check_cases(const Encoder& encoder, const Table& table);

/// Writes the series' length as a share of `code.steps`, its scaled values and then zeros. Straight
/// lines bridge its gaps, and one that is too long is squeezed. False if a value is infinite.
template <class T>
bool encode_series(const ColumnCode& code, std::span<const double> series, T* out);

/// Fills `to` with values at even places along `from`, which is not empty.
template <class T>
void resample(std::span<const T> from, std::span<T> to) {
  const double pace =
      static_cast<double>(from.size() - 1) / std::max(1.0, static_cast<double>(to.size()) - 1);
  for (std::size_t t = 0; t < to.size(); ++t) {
    const double place = pace * static_cast<double>(t);
    const std::size_t before = std::min(static_cast<std::size_t>(place), from.size() - 1);
    const auto share = static_cast<T>(place - static_cast<double>(before));
    to[t] = from[before] + share * (from[std::min(before + 1, from.size() - 1)] - from[before]);
  }
}

}  // namespace randlearn
