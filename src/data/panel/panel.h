// Series over the steps of one schedule.
#pragma once

#include <optional>

#include "data/panel/schedule.h"
#include "randlearn/forecast.h"

namespace randlearn {

/// A column that is forecast, which is called a channel, or an input.
struct Variable {
  std::string name;
  bool is_channel = false;
  bool categorical = false;
  std::vector<std::string> levels = {};
};

struct Series {
  SeriesId id;
  Index first = 0;   ///< The step of its first cell.
  double shift = 0;  ///< See `Placement`.
  /// Variables × steps, with NaN in the gaps. A category is its position among the levels.
  Matrix cells = {};
  /// For each variable the least value, or 0, in the steps that have been forgotten.
  std::vector<double> least = {};

  [[nodiscard]] Index length() const { return cells.cols(); }
  [[nodiscard]] Index end() const { return first + length(); }

  /// The same series over other steps, which are empty where it has none.
  [[nodiscard]] Series over(Index from, Index to) const;

  /// Up to so many steps `before` that one, and so many from it on.
  [[nodiscard]] Series around(Index step, Index before, Index after) const {
    return over(std::max(first, step - before), step + after);
  }
};

/// The last that is not NaN, if there is one.
double last_value(std::span<const double> values);

/// They are in the order of their ids.
std::optional<Index> find_series(std::span<const Series> series, const SeriesId& id);

struct Panel {
  std::vector<std::string> id_columns;
  std::vector<LabelType> id_types;
  Schedule schedule;
  std::vector<Variable> variables;
  bool zero_gaps = false;      ///< Whether a channel is 0 where it has no value.
  std::vector<Series> series;  ///< In the order of their ids.
  double invented = 0;  ///< The share of the steps of the fit that are such a 0 for want of a row.

  [[nodiscard]] bool has_ids() const { return !id_columns.empty(); }
  [[nodiscard]] std::vector<Index> channels() const;
  [[nodiscard]] std::vector<Index> lengths() const;
  [[nodiscard]] std::optional<Index> find(const SeriesId& id) const {
    return find_series(series, id);
  }

  /// Keeps only the last so many steps of each series.
  void forget(Index kept);
};

/// Refuses channels of text, codes for gaps and faulty times. Leaves out inputs that are remarks.
Panel panel_of(const TimeSeries& whole, bool zero_gaps, std::vector<std::string>& warnings);

/// More rows for a panel, as series with its variables.
struct NewRows {
  /// Finds the panel's columns in `table`, which must have those of the ids and the times.
  NewRows(const Panel& panel, const Table& table);

  /// Whether the series has a row for that step.
  [[nodiscard]] bool has(Index one, Index step) const;

  std::vector<Variable> variables;  ///< With any new levels after the others.
  std::vector<char> given;          ///< For each of those, whether the table has it.
  std::vector<Series> series;
  std::vector<Placement> placements;
};

/// Refuses rows that lack a channel or a `needed` input, and a value for a step that has one.
Panel with_rows(const Panel& panel, const Table& table, const std::vector<Index>& needed);

}  // namespace randlearn
