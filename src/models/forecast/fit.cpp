#include "backend/backend.h"
#include "core/fail.h"
#include "core/option_access.h"
#include "core/option_table.h"
#include "core/text.h"
#include "models/forecast/state.h"

namespace randlearn {
namespace {

constexpr Index kLeastRows = 12;
constexpr Index kMostTestRows = 5000;
constexpr Index kMostOrigins = 200;

Matrix values_of(const Table& channels) {
  Matrix values(channels.rows(), channels.cols());
  for (Index i = 0; i < values.rows(); ++i) {
    for (Index k = 0; k < values.cols(); ++k) values(i, k) = channels[k].number(i);
  }
  return values;
}

// Sets the season, and the waves of the cycles that the series goes through twice.
void find_cycles(ForecasterState& state, In<double> series, const Options& options) {
  std::vector<double> cycles = state.timeline.cycles();
  const auto too_long = [&](double cycle) { return 2 * cycle > static_cast<double>(series.rows); };
  if (const auto given = integer_option(options, "season")) {
    cycles = {static_cast<double>(*given)};
    if (*given > 1 && too_long(cycles[0])) {
      fail<UsageError>(
          "`season` is {}, but only {} rows come before the backtest, and two seasons must fit; "
          "lower it",
          *given, series.rows);
    }
  } else if (state.timeline.unit == Timeline::Unit::numbers) {
    cycles = {static_cast<double>(find_season(series))};
  } else if (!cycles.empty() && too_long(cycles[0])) {
    state.info.warnings.push_back(
        fmt::format("the series is too short to show its season of {:.0f} steps", cycles[0]));
  }
  std::erase_if(cycles, too_long);
  state.info.season = cycles.empty() ? 1 : std::lround(cycles[0]);
  state.waves = waves_of(cycles);
}

std::vector<Member> fit_members(Context& context, const std::vector<Recipe>& recipes,
                                In<double> series, const Waves& waves, const Options& options) {
  std::vector<Member> members;
  members.reserve(recipes.size());
  for (const Recipe& recipe : recipes)
    members.push_back(fit_member(context, recipe, series, waves, options));
  return members;
}

// The members stand at the row `first`, and have seen nothing after it.
void backtest(Context& context, ForecasterState& state, std::vector<Member> members,
              In<double> series, Index first, Index horizon) {
  const Index tested = series.rows - first;
  const Index season = state.info.season;
  Backtest& result = state.info.backtest;
  horizon = result.horizon = std::clamp<Index>(2 * tested / 3, 1, horizon);
  const Index places = tested - horizon + 1;
  result.origins = std::min(places, kMostOrigins);
  result.error = result.naive_error = result.seasonal_naive_error =
      std::vector<double>(series.cols);
  std::vector<Matrix> errors(series.cols, Matrix(result.origins, horizon));
  std::vector<Matrix> ratios = errors;
  const double share = 1 / static_cast<double>(result.origins * horizon);
  for (Index i = 0, last = first; i < result.origins; ++i) {
    context.report("backtesting", static_cast<double>(i) / static_cast<double>(result.origins));
    const Index origin = first + i * places / result.origins;
    for (Member& member : members) member.follow(state.waves, series, last, origin);
    last = origin;
    const Matrix values =
        mean_run(members, state.waves, series.row_range(0, origin), origin, horizon);
    for (Index step = 0; step < horizon; ++step) {
      for (Index k = 0; k < series.cols; ++k) {
        const double truth = series(origin + step, k);
        errors[k](i, step) = values(step, k) - truth;
        ratios[k](i, step) = state.relative ? std::log(values(step, k) / truth) : 0;
        result.error[k] += share * std::abs(values(step, k) - truth);
        result.naive_error[k] += share * std::abs(series(origin - 1, k) - truth);
        result.seasonal_naive_error[k] +=
            share * std::abs(series(origin - season + step % season, k) - truth);
      }
    }
  }
  const double independent =
      std::max(2.0, 2 * static_cast<double>(tested) / static_cast<double>(horizon + 1));
  // Large errors of the logarithm would give absurd upper bounds.
  for (const Matrix& channel : ratios) {
    state.relative = state.relative &&
                     share * dot(channel.data(), channel.data(), result.origins * horizon) < 0.25;
  }
  for (const Matrix& channel : state.relative ? ratios : errors)
    state.errors.push_back(ErrorModel::fit(view_of(channel), independent));
}

void warn_of_losses(ForecasterInfo& info, Index horizon) {
  const Backtest& backtest = info.backtest;
  if (backtest.horizon < horizon) {
    info.warnings.push_back(fmt::format(
        "the series leaves room to backtest only {} steps ahead; later intervals are extrapolated",
        backtest.horizon));
  }
  for (std::size_t k = 0; k < info.channels.size(); ++k) {
    if (backtest.error[k] <=
        1.02 * std::min(backtest.naive_error[k], backtest.seasonal_naive_error[k]) + 1e-12)
      continue;
    info.warnings.push_back(fmt::format(
        "column {}: in the backtest, repeating the last {} did better",
        info.channels[k].empty() ? std::to_string(k) : quote(info.channels[k]),
        backtest.naive_error[k] <= backtest.seasonal_naive_error[k] ? "value" : "season"));
  }
}

// A forecast builds on the last rows, so an odd one moves it by more than the intervals allow.
void warn_of_odd_end(ForecasterState& state, In<double> series) {
  const Member& member = state.members.front();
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

Matrix mean_run(const std::vector<Member>& members, const Waves& waves, In<double> past,
                Index origin, Index horizon) {
  Matrix mean(horizon, past.cols);
  for (const Member& member : members) {
    add_multiple(1 / static_cast<double>(members.size()),
                 member.run_free(waves, past, origin, horizon).data(), mean.data(),
                 horizon * past.cols);
  }
  return mean;
}

ForecasterState fit_forecaster(const Table& table, const Options& options, const Monitor& monitor) {
  refuse_idle_options(options);
  if (table.rows() < kLeastRows)
    fail<DataError>("{}: a forecast needs {} rows or more, but there are {}", table.place(),
                    kLeastRows, table.rows());
  ForecasterState state;
  ForecasterInfo& info = state.info;
  const Series series = series_of(table, info.warnings);
  for (const Column& column : series.channels.columns()) info.channels.push_back(column.name());
  info.time_column = series.time_column;
  info.rows = table.rows();
  info.options = saved_options(options);
  state.timeline = series.timeline;

  const Matrix values = values_of(series.channels);
  const In<double> all = view_of(values);
  const In<double> early = all.row_range(0, all.rows - std::min(all.rows / 5, kMostTestRows));
  find_cycles(state, early, options);
  const Index horizon =
      integer_option(options, "horizon").value_or(std::clamp<Index>(info.season, 12, 200));
  Context context(options, monitor);
  const auto session = make_backend<double>(context);
  const bool positive = *std::min_element(all.data, all.row(all.rows)) > 0;
  const std::vector<Recipe> recipes =
      choose_recipes(context, early, state.waves, transforms_for(early.rows, info.season, positive),
                     horizon, options);
  state.relative = std::all_of(recipes.begin(), recipes.end(),
                               [](const Recipe& recipe) { return recipe.transform.logarithm; });
  backtest(context, state, fit_members(context, recipes, early, state.waves, options), all,
           early.rows, horizon);
  warn_of_losses(info, horizon);

  state.members = fit_members(context, recipes, all, state.waves, options);
  warn_of_odd_end(state, all);
  for (Index k = 0; k < all.cols; ++k) {
    bool negative = false;
    for (Index i = 0; i < all.rows; ++i) negative = negative || all(i, k) < 0;
    state.floors.push_back(negative ? -1e300 : 0);
  }
  Index reach = 0;
  for (const Recipe& recipe : recipes) {
    info.members.push_back(recipe.transform.words());
    reach = std::max(reach, recipe.transform.reach());
  }
  state.tail =
      matrix_of(all.row_range(all.rows - std::max<Index>(reach, 1), std::max<Index>(reach, 1)));
  return state;
}

}  // namespace randlearn
