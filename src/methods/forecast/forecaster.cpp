#include "core/fail.h"
#include "core/file.h"
#include "data/series.h"
#include "methods/forecast/state.h"
#include "model/envelope.h"

namespace randlearn {

TimeSeries::TimeSeries(const Table& table) { std::tie(times, channels) = split_times(table, true); }

Forecaster Forecaster::load(const std::string& path) {
  return decode_forecaster(SavedFile::load(path));
}

void Forecaster::save(const std::string& path) const { write_file(path, to_bytes()); }

Forecaster Forecaster::from_bytes(std::string_view bytes) {
  return decode_forecaster({bytes, "the forecaster"});
}

const ForecasterInfo& Forecaster::info() const { return state_->info; }

Forecast Forecaster::forecast(Index horizon, double level) const {
  if (horizon < 1 || horizon > 1'000'000)
    fail<UsageError>("`horizon` must be from 1 to 1000000, not {}", horizon);
  if (!(level > 0 && level < 1))
    fail<UsageError>("the level of an interval must be between 0 and 1, such as 0.9, not {}",
                     level);
  const ForecasterState& state = *state_;
  Forecast result{
      .values = mean_run(state.members, state.waves, view_of(state.tail), state.info.rows, horizon),
      .level = level};
  result.lower = result.upper = result.values;
  for (Index step = 0; step < horizon; ++step) {
    result.times.push_back(state.timeline.text(step + 1));
    for (Index k = 0; k < result.values.cols(); ++k) {
      const double value = result.values(step, k) = state.leans[k].blend(
          std::max(result.values(step, k), state.floors[k]), view_of(state.tail), step, k);
      const double width = state.errors[k].half_width(step, level);
      result.lower(step, k) =
          state.relative ? value * std::exp(-width) : std::max(value - width, state.floors[k]);
      result.upper(step, k) = state.relative ? value * std::exp(width) : value + width;
      if (!(std::abs(result.upper(step, k)) < 1e120))
        fail<DataError>("step {}: the forecast diverges; lower `horizon`", step + 1);
    }
  }
  return result;
}

}  // namespace randlearn
