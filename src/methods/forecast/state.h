#pragma once

#include "methods/forecast/backtest.h"
#include "randlearn/forecast.h"

namespace randlearn {

class SavedFile;

namespace forecasting {
class FirstFormat;
}

struct ForecasterState {
  ForecasterInfo info;
  Panel panel;
  /// The variables that are known ahead. Nothing if a forecast's `future` is to decide; the panel
  /// then has all its rows.
  std::optional<std::vector<Index>> ahead;
  std::vector<forecasting::ChannelModel> channels;
  /// In place of those, for a file of format version 1.
  std::shared_ptr<const forecasting::FirstFormat> first_format = {};
};

Forecaster decode_forecaster(const SavedFile& saved);

namespace forecasting {

/// Fits each channel of the panel by itself, so that none can spoil another.
ForecasterState fit_state(Panel rows, std::optional<std::vector<Index>> ahead,
                          const Options& options, const Monitor& monitor,
                          std::vector<std::string> warnings);

/// The variables that a `future` may hold if the fit has left that open.
std::vector<Index> possibly_ahead(const Panel& panel);

/// Refuses a file of format version 1, which has neither the rows nor the sums for this `work`.
void require_present_format(const ForecasterState& state, std::string_view work);

}  // namespace forecasting
}  // namespace randlearn
