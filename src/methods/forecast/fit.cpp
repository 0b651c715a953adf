#include "backend/backend.h"
#include "core/fail.h"
#include "core/shared_options.h"
#include "core/text.h"
#include "data/series.h"
#include "methods/forecast/gaps.h"
#include "methods/forecast/state.h"
#include "methods/list.h"

namespace randlearn {
namespace {

constexpr Index kLeastRows = 12;
constexpr Index kMostTestRows = 5000;
constexpr double kLongestExpected = 400;  // steps of a season whose absence is worth a word

// Sets the season, and the waves of the cycles that the series goes through twice.
void find_cycles(ForecasterState& state, In<double> series, const ForecastOptions& options) {
  std::vector<double> cycles = state.timeline.cycles();
  const auto too_long = [&](double cycle) { return 2 * cycle > static_cast<double>(series.rows); };
  if (const auto given = options.season) {
    cycles = {static_cast<double>(*given)};
    if (*given > 1 && too_long(cycles[0])) {
      fail<UsageError>(
          "`season` is {}, but only {} rows come before the backtest, and two seasons must fit; "
          "lower it",
          *given, series.rows);
    }
  } else if (cycles.empty() ? state.timeline.unit == Timeline::Unit::numbers
                            : too_long(cycles[0])) {
    const Index found = find_season(series);
    if (found == 1 && !cycles.empty() && cycles[0] <= kLongestExpected)
      state.info.warnings.push_back(
          fmt::format("the series is too short to show its season of {:.0f} steps", cycles[0]));
    cycles = {static_cast<double>(found)};
  }
  std::erase_if(cycles, too_long);
  state.info.season = cycles.empty() ? 1 : std::lround(cycles[0]);
  state.waves = waves_of(cycles);
}

std::vector<RunningNetwork> fit_members(Context& context, const std::vector<NetworkPlan>& plans,
                                        In<double> series, const Waves& waves,
                                        const ForecastOptions& options) {
  std::vector<RunningNetwork> members;
  members.reserve(plans.size());
  for (const NetworkPlan& plan : plans)
    members.push_back(fit_member(context, plan, series, waves, options));
  return members;
}

void warn_of_losses(ForecasterState& state, Index horizon) {
  ForecasterInfo& info = state.info;
  const Backtest& backtest = info.backtest;
  if (backtest.horizon < horizon) {
    info.warnings.push_back(fmt::format(
        "the series leaves room to backtest only {} steps ahead; later intervals are extrapolated",
        backtest.horizon));
  }
  for (Index k = 0; k < std::ssize(info.channels); ++k) {
    const Lean& lean = state.leans[k];
    const double naive = std::min(backtest.naive_error[k], backtest.seasonal_naive_error[k]);
    if (backtest.error[k] <= 1.02 * naive + 1e-12) continue;
    std::string text = fmt::format("{}: in the backtest, repeating the last {} did better",
                                   channel_place(info, k), lean.lag == 1 ? "value" : "season");
    if (lean.share > 0.01)
      text += fmt::format(", so that makes up {:.0f}% of the forecast", 100 * lean.share);
    info.warnings.push_back(std::move(text));
  }
}

// A forecast builds on the last rows, so an odd one moves it by more than the intervals allow.
void warn_of_odd_end(ForecasterState& state, In<double> series) {
  const RunningNetwork& member = state.members.front();
  const Index rows = std::min(std::max<Index>(member.transform.reach(), 3),
                              series.rows - member.transform.reach());
  const Matrix last = member.transform.apply(series.row_range(
      series.rows - rows - member.transform.reach(), rows + member.transform.reach()));
  for (Index i = 0; i < rows; ++i) {
    for (Index k = 0; k < series.cols; ++k) {
      const double margin =
          (member.high[k] - member.low[k]) / 4 + 1e-9 * std::abs(series(series.rows - 1, k));
      if (last(i, k) >= member.low[k] - margin && last(i, k) <= member.high[k] + margin) continue;
      state.info.warnings.push_back(
          fmt::format("the value {} at {} is far from what came before, and the forecast builds on "
                      "it; check it",
                      series(series.rows - rows + i, k), state.timeline.text(i + 1 - rows)));
      return;
    }
  }
}

}  // namespace

Matrix mean_run(const std::vector<RunningNetwork>& members, const Waves& waves, In<double> past,
                Index origin, Index horizon) {
  Matrix mean(horizon, past.cols);
  for (const RunningNetwork& member : members) {
    add_multiple(1 / static_cast<double>(members.size()),
                 member.run_free(waves, past, origin, horizon).data(), mean.data(),
                 horizon * past.cols);
  }
  return mean;
}

ForecastOptions::ForecastOptions(OptionReader& read)
    : Configured(read),
      neurons(read_neurons(read)),
      horizon(read_horizon(read)),
      season(read(number_or("auto", "season", "--season", whole(1, 1e6),
                            "The steps in a season; 1 for none. auto takes it from the dates, or "
                            "else from the autocorrelation."))
                 .as<Index>()) {}

MethodKind forecast_method() {
  return {"forecast", maker<ForecastOptions>(), {{"n_neurons", 150}}, {}, Product::forecaster};
}

std::string channel_place(const ForecasterInfo& info, Index channel) {
  const std::string& name = info.channels[channel];
  return "column " + (name.empty() ? std::to_string(channel) : quote(name));
}

Forecaster Forecaster::fit(const TimeSeries& series, const Options& options,
                           const Monitor& monitor) {
  const auto typed = configure(Options(options).set("method", "forecast"));
  const auto& own = dynamic_cast<const ForecastOptions&>(*typed);
  const auto require_rows = [&](Index rows) {
    if (rows < kLeastRows)
      fail<DataError>("{}: a forecast needs {} rows or more, but there are {}",
                      series.channels.place(), kLeastRows, rows);
  };
  require_rows(std::max(series.times.rows(), series.channels.rows()));
  ForecasterState state;
  ForecasterInfo& info = state.info;
  const Series regular = series_of(series.times, series.channels, info.warnings);
  info.channels = regular.names;
  info.time_column = regular.time_column;
  info.rows = regular.values.rows();
  info.options = saved_options(own.given);
  state.timeline = regular.timeline;
  require_rows(info.rows);

  const Index early_rows = info.rows - std::min(info.rows / 5, kMostTestRows);
  Matrix values = without_gaps(regular.values, 1);
  find_cycles(state, view_of(std::as_const(values)).row_range(0, early_rows), own);
  values = without_gaps(regular.values, info.season);
  const In<double> all = view_of(values);
  const In<double> early = all.row_range(0, early_rows);
  for (Index k = 0; k < all.cols; ++k) {
    bool negative = false;
    for (Index i = 0; i < all.rows; ++i) negative = negative || all(i, k) < 0;
    state.floors.push_back(negative ? -1e300 : 0);
  }
  const Index horizon = own.horizon.value_or(std::clamp<Index>(info.season, 12, 200));
  Context context(own.given, monitor);
  const auto session = make_backend<double>(context);
  const bool positive = *std::min_element(all.data, all.row(all.rows)) > 0;
  const std::vector<NetworkPlan> plans = choose_plans(
      context, early, state.waves, transforms_for(early.rows, info.season, positive), horizon, own);
  state.relative = std::all_of(plans.begin(), plans.end(),
                               [](const NetworkPlan& plan) { return plan.transform.logarithm; });
  backtest(context, state, fit_members(context, plans, early, state.waves, own), all,
           view_of(regular.values), early.rows, horizon);
  for (const Lean& lean : state.leans) info.naive_shares.push_back(lean.share);
  warn_of_losses(state, horizon);

  state.members = fit_members(context, plans, all, state.waves, own);
  warn_of_odd_end(state, all);
  Index reach = 1;
  for (const Lean& lean : state.leans) reach = std::max(reach, lean.lag);
  for (const NetworkPlan& plan : plans) {
    info.members.push_back(plan.transform.words());
    reach = std::max(reach, plan.transform.reach());
  }
  state.tail = matrix_of(all.row_range(all.rows - reach, reach));
  return Forecaster(std::make_shared<const ForecasterState>(std::move(state)));
}

}  // namespace randlearn
