#pragma once

#include "data/timeline.h"
#include "methods/forecast/intervals.h"
#include "methods/forecast/lean.h"
#include "methods/forecast/member.h"
#include "randlearn/forecast.h"

namespace randlearn {

class SavedFile;

struct ForecasterState {
  ForecasterInfo info;
  Timeline timeline;
  Waves waves;
  std::vector<RunningNetwork> members;
  Matrix tail;                     ///< The last rows, for differences and naive forecasts.
  std::vector<ErrorModel> errors;  ///< For each channel.
  bool relative = false;           ///< Whether those are errors of the logarithm.
  std::vector<double> floors;      ///< 0 for a channel that was never negative.
  std::vector<Lean> leans;
};

/// The mean of the members' free runs.
Matrix mean_run(const std::vector<RunningNetwork>& members, const Waves& waves, In<double> past,
                Index origin, Index horizon);

/// Forecasts from origins after the row `first`, where the members stand, and sets the state's
/// backtest, leans and errors. `truth` is the series with its gaps still open.
void backtest(Context& context, ForecasterState& state, std::vector<RunningNetwork> members,
              In<double> series, In<double> truth, Index first, Index horizon);

/// For messages.
std::string channel_place(const ForecasterInfo& info, Index channel);

Forecaster decode_forecaster(const SavedFile& saved);

}  // namespace randlearn
