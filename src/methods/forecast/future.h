// The table that a forecast is given.
#pragma once

#include "methods/forecast/state.h"

namespace randlearn::forecasting {

/// The inputs of the coming steps, and the series that are new in them.
class Future {
 public:
  /// A table without columns stands for none. Refuses one that lacks a row or a column.
  Future(const ForecasterState& state, const Table& table, Index horizon);

  /// If the fit left open which inputs are known ahead: the forecaster for those that the table
  /// has.
  [[nodiscard]] std::optional<ForecasterState> refit(const Options& machine) const;

  /// Fills in the inputs for the steps of `series` from `first` on. The table has no others.
  void write(Series& series, Index first) const;

  /// Each has a row for every step from its first.
  [[nodiscard]] const std::vector<const Series*>& newcomers() const { return newcomers_; }

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void choose_inputs(const Table& table);
  void require_rows(const Table& table, const Series& series, Index first, Index horizon) const;
  [[nodiscard]] std::optional<Index> find(const SeriesId& id) const;

  const ForecasterState& state_;
  std::optional<NewRows> rows_;
  std::vector<Index> ahead_;
  std::vector<const Series*> newcomers_;
  std::vector<std::string> warnings_;
};

}  // namespace randlearn::forecasting
