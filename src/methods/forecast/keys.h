// The columns of ids and times in a forecaster's results.
#pragma once

#include <map>

#include "data/panel/panel.h"

namespace randlearn::forecasting {

/// Gathers the time of each row, and works out each different one once.
class TimeColumn {
 public:
  explicit TimeColumn(const Schedule& schedule) : schedule_(schedule) {}

  void add(double shift, Index step);

  /// As text, or else in the form that the fit got.
  [[nodiscard]] Column finish(const std::string& name, bool spelt) const;

 private:
  const Schedule& schedule_;
  std::map<std::pair<double, Index>, std::int32_t> known_;
  std::vector<std::int32_t> codes_;
};

/// A column for each of the panel's ids. `rows` has each row's place among the `series`.
std::vector<Column> id_columns(const Panel& panel, const std::vector<const Series*>& series,
                               const std::vector<Index>& rows);

/// The series of a panel, as that takes them.
std::vector<const Series*> all_series(const Panel& panel);

inline std::string time_name(const ForecasterInfo& info) {
  return info.time_column.empty() ? "step" : info.time_column;
}

}  // namespace randlearn::forecasting
