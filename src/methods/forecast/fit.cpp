#include "backend/backend.h"
#include "core/fail.h"
#include "core/shared_options.h"
#include "core/text.h"
#include "data/values.h"
#include "methods/forecast/remarks.h"
#include "methods/forecast/state.h"
#include "methods/list.h"

namespace randlearn {
namespace forecasting {
namespace {

constexpr Index kLeastRows = 12;  // of a lone series

std::vector<double> read_seasons(OptionReader& read) {
  OptionSpec spec =
      number_or("auto", "season", "--season", whole(1, 1e6),
                "The steps in a season, or in each of several; 1 for none. auto takes "
                "them from the dates, or else from the autocorrelation.");
  spec.also = OptionSpec::Also::numbers;
  const Setting setting = read(spec);
  if (const auto one = setting.as<Index>()) return {static_cast<double>(*one)};
  const std::string text = setting.text();
  std::vector<double> seasons;
  for (const std::string_view part : split(text, ",")) {
    if (const auto season = parse_number(part)) seasons.push_back(*season);
  }
  return seasons;
}

struct ForecastOptions : Configured {
  explicit ForecastOptions(OptionReader& read)
      : Configured(read),
        neurons(read_neurons(read)),
        horizon(read_horizon(read)),
        seasons(read_seasons(read)),
        zero_gaps(read(choice_of("gaps", "--gaps", {"unknown", "zero"},
                                 "What an absent row or an empty cell of a series stands for."))
                      .text() == "zero") {}

  Index neurons;
  std::optional<Index> horizon;
  std::vector<double> seasons;
  bool zero_gaps;
};

std::shared_ptr<const ForecastOptions> typed(const Options& options) {
  return std::dynamic_pointer_cast<const ForecastOptions>(configure(options));
}

// An input that is absent just where nothing was sold would give the answer away.
void require_rows_for_zeros(const Panel& panel, const std::vector<Index>& ahead) {
  if (ahead.empty() || panel.invented <= 0.01) return;
  fail<DataError>(
      "with `gaps` as zero, {:.0f}% of the steps have no row and so no {}, whose effect cannot be "
      "learnt from the others alone; add those rows with their inputs, or forecast without inputs "
      "that are known ahead",
      100 * panel.invented, quote(panel.variables[ahead[0]].name));
}

// All that a forecast and an update look back on.
void forget_early_rows(ForecasterState& state) {
  if (!state.ahead) return;
  Index kept = 0;
  for (const ChannelModel& channel : state.channels) {
    const Shape& shape = channel.shared.observer.shape;
    kept = std::max(kept, shape.memory + shape.horizon);
  }
  state.panel.forget(kept);
}

// New series have come between the others.
void renumber(ChannelModel& channel, const std::vector<Index>& places, Index series) {
  Matrix own(series, kCandidates);
  for (Index i = 0; i < series; ++i) std::ranges::copy(channel.blend.shared, own.row(i).begin());
  for (Index i = 0; i < std::ssize(places); ++i)
    std::ranges::copy(channel.blend.own.row(i), own.row(places[i]).begin());
  channel.blend.own = std::move(own);
  for (Index run = 0; run < channel.runs.places.rows(); ++run) {
    double& one = channel.runs.places(run, Runs::kSeries);
    one = static_cast<double>(places[static_cast<Index>(one)]);
  }
}

}  // namespace

std::vector<Index> possibly_ahead(const Panel& panel) {
  const Cutoffs lengths = panel.lengths();
  const bool spare_channels = panel.channels().size() > 1;
  std::vector<Index> found;
  for (Index k = 0; k < std::ssize(panel.variables); ++k) {
    const Variable& variable = panel.variables[k];
    if (!variable.name.empty() &&
        (variable.is_channel ? spare_channels : varies(panel, k, lengths)))
      found.push_back(k);
  }
  return found;
}

void require_present_format(const ForecasterState& state, std::string_view work) {
  if (state.first_format)
    fail<UsageError>("a forecaster of format version 1 has too few rows for {}; fit it again",
                     work);
}

ForecasterState fit_state(Panel rows, std::optional<std::vector<Index>> ahead,
                          const Options& options, const Monitor& monitor,
                          std::vector<std::string> warnings) {
  const auto own = typed(options);
  ForecasterState state{{.warnings = std::move(warnings), .options = saved_options(own->given)},
                        std::move(rows),
                        std::move(ahead)};
  const Panel& panel = state.panel;
  if (!state.ahead && possibly_ahead(panel).empty()) state.ahead.emplace();
  if (state.ahead) require_rows_for_zeros(panel, *state.ahead);
  Context context(own->given, monitor);
  const auto session = make_backend<double>(context);
  std::optional<Index> horizon = own->horizon;
  for (const Index channel : panel.channels()) {
    std::vector<double> seasons = find_seasons(panel, channel, own->seasons, state.info.warnings);
    horizon =
        horizon.value_or(std::clamp<Index>(seasons.empty() ? 1 : std::lround(seasons[0]), 12, 200));
    const Shape shape = shape_of(std::move(seasons), *horizon);
    const auto fit = [&](const Cutoffs& cutoffs, double effort) {
      return SharedModel::fit(
          context, panel,
          Observer::fit(context, panel, channel, shape, state.ahead.value_or(std::vector<Index>()),
                        cutoffs, own->neurons, own->seed),
          cutoffs, effort, own->seed);
    };
    state.channels.push_back(fit_and_backtest(context, panel, fit, shape.horizon));
  }
  for (const Series& series : panel.series) state.info.rows += series.length();
  describe(state);
  add_warnings(state, horizon.value_or(1));
  forget_early_rows(state);
  return state;
}

}  // namespace forecasting

MethodKind forecast_method() {
  return {"forecast",
          maker<forecasting::ForecastOptions>(),
          {{"n_neurons", 150}},
          {},
          Product::forecaster};
}

MethodKind panel_method() {
  return {"panel",
          maker<forecasting::ForecastOptions>(),
          {{"n_neurons", 400}},
          {},
          Product::forecaster};
}

Forecaster Forecaster::fit(const TimeSeries& series, const Options& options,
                           const Monitor& monitor) {
  const bool many = series.ids.cols() > 0;
  const Options own = Options(options).set("method", many ? "panel" : "forecast");
  const Index rows = std::max(series.times.rows(), series.channels.rows());
  if (!many && rows < forecasting::kLeastRows)
    fail<DataError>("{}: a forecast needs {} rows or more, but there are {}",
                    series.channels.place(), forecasting::kLeastRows, rows);
  std::vector<std::string> warnings;
  TimeSeries used = series;
  if (!many && series.known_ahead) used.inputs = series.inputs.select(*series.known_ahead);
  Panel panel = panel_of(used, forecasting::typed(own)->zero_gaps, warnings);
  std::optional<std::vector<Index>> ahead;
  if (series.known_ahead) {
    ahead.emplace();
    for (Index k = 0; k < std::ssize(panel.variables); ++k) {
      if (!panel.variables[k].is_channel && contains(*series.known_ahead, panel.variables[k].name))
        ahead->push_back(k);
    }
  }
  return Forecaster(std::make_shared<const ForecasterState>(forecasting::fit_state(
      std::move(panel), std::move(ahead), own, monitor, std::move(warnings))));
}

Forecaster Forecaster::update(const Table& rows, const Options& machine) const {
  using namespace forecasting;
  const ForecasterState& old = *state_;
  require_present_format(old, "an update");
  ForecasterState state{old.info,
                        with_rows(old.panel, rows, old.ahead.value_or(std::vector<Index>())),
                        old.ahead, old.channels};
  const std::vector<Series>& series = state.panel.series;
  std::vector<Index> places;
  Cutoffs before(series.size());
  for (Index i = 0; i < std::ssize(series); ++i) {
    const std::size_t next = places.size();
    if (next < old.panel.series.size() && old.panel.series[next].id == series[i].id) {
      before[i] = old.panel.series[next].length();
      places.push_back(i);
    }
    state.info.rows += series[i].length() - before[i];
  }
  state.info.series = std::ssize(series);
  const auto options = typed(with_machine(old.info.options, machine));
  Context context(options->given);
  for (ChannelModel& channel : state.channels) {
    renumber(channel, places, std::ssize(series));
    channel.shared.update(context, state.panel, before, options->seed);
  }
  state.info.warnings.clear();
  warn_of_ends(state);
  forget_early_rows(state);
  return Forecaster(std::make_shared<const ForecasterState>(std::move(state)));
}

}  // namespace randlearn
