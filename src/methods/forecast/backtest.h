#pragma once

#include "methods/forecast/state.h"

namespace randlearn {

/// Forecasts from origins after the row `first`, where the members stand, and sets the state's
/// backtest, leans and errors. `truth` is the series with its gaps still open.
void backtest(Context& context, ForecasterState& state, std::vector<RunningNetwork> members,
              In<double> series, In<double> truth, Index first, Index horizon);

}  // namespace randlearn
