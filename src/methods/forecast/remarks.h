// What a fit tells its user.
#pragma once

#include "methods/forecast/state.h"

namespace randlearn::forecasting {

/// Fills in all of the state's `info` that follows from its panel and its models.
void describe(ForecasterState& state);

/// Of a short backtest, of a loss to a naive forecast, and those of `warn_of_ends`.
void add_warnings(ForecasterState& state, Index horizon);

/// Of series whose last value is missing or far from the others, since forecasts build on it.
void warn_of_ends(ForecasterState& state);

}  // namespace randlearn::forecasting
