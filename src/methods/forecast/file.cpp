#include "core/text.h"
#include "features/reservoir/echo.h"
#include "methods/forecast/first_format.h"
#include "methods/forecast/remarks.h"
#include "model/envelope.h"
#include "model/model_file.h"
#include "model/model_json.h"

namespace randlearn {

inline auto enum_names(Timeline::Unit /*tag*/) {
  return std::array{"numbers", "seconds", "months"};
}
inline auto enum_names(Schedule::Form /*tag*/) { return std::array{"numbers", "dates", "texts"}; }

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timeline, unit, last, step, slots, second, weekdays, backwards,
                                   pattern, digits, zone, universal)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Schedule, columns, form, timeline, wavers, staggered)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variable, name, is_channel, categorical, levels)

// The rest of a series is in tensors, which hold many in less room.
inline void to_json(nlohmann::json& out, const Series& series) { out = series.id; }
inline void from_json(const nlohmann::json& in, Series& series) { in.get_to(series.id); }

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Panel, id_columns, id_types, schedule, variables, zero_gaps,
                                   series, invented)

namespace forecasting {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shape, horizon, seasons, memory, lags)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InputCode::Source, variable, centred, logarithm, levels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InputCode, sources, encoder)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inputs, fixed, past, ahead)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InputEffects, weights, multiply, persistence, scale)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Observer, channel, shape, volatility, inputs, effects)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SharedModel, observer, rate, mixture, spreads, mean_cost,
                                   threshold, gains)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Blend, shared)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ErrorModel, scales, quantiles, growth, signed_quantiles, lean)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChannelModel, shared, blend, errors)

namespace {

using Json = nlohmann::json;

constexpr Index kFarthestStep = Index{1} << 50;

// Calls `visit(name, matrix)` for those of a channel, whether it is written or read.
template <class Channel, class Visit>
void for_matrices(Channel& channel, const Visit& visit) {
  visit("layer.weights", channel.shared.observer.layer.weights);
  visit("effects.weights", channel.shared.observer.effects.layer.weights);
  visit("gram", channel.shared.gram);
  visit("products", channel.shared.products);
  visit("coefficients", channel.shared.coefficients);
  visit("blend", channel.blend.own);
  visit("runs.places", channel.runs.places);
  visit("runs.forecasts", channel.runs.forecasts);
  visit("runs.seasonal_naive", channel.runs.seasonal_naive);
  visit("runs.actual", channel.runs.actual);
  visit("runs.naive", channel.runs.naive);
}

std::string prefix_of(std::size_t channel) { return fmt::format("channels.{}.", channel); }

void write_channel(Safetensors& file, const std::string& prefix, const ChannelModel& channel) {
  const Observer& observer = channel.shared.observer;
  for_matrices(channel, [&](const char* name, const Matrix& matrix) {
    file.tensors[prefix + name] = matrix;
  });
  file.tensors[prefix + "layer.biases"] = matrix_of(view_of(observer.layer.biases));
  file.tensors[prefix + "effects.biases"] = matrix_of(view_of(observer.effects.layer.biases));
  for (auto& [name, matrix] : observer.reservoir->tensors())
    file.tensors[fmt::format("{}reservoir.{}", prefix, name)] = std::move(matrix);
}

// The steps of all series, end to end.
void write_cells(Safetensors& file, const Panel& panel) {
  Matrix places(std::ssize(panel.series), 3);
  Matrix least(places.rows(), std::ssize(panel.variables));
  Index steps = 0;
  for (Index i = 0; i < places.rows(); ++i) {
    const Series& series = panel.series[i];
    set_row(places, i, series.length(), series.first, series.shift);
    std::ranges::copy(series.least, least.row(i).begin());
    steps += series.length();
  }
  Matrix cells(std::ssize(panel.variables), steps);
  steps = 0;
  for (const Series& series : panel.series) {
    convert(view_of(series.cells), view_of(cells).col_range(steps, series.length()));
    steps += series.length();
  }
  file.tensors["series.places"] = std::move(places);
  file.tensors["series.least"] = std::move(least);
  file.tensors["series.cells"] = std::move(cells);
}

void read_cells(const Safetensors& file, Panel& panel) {
  const Matrix& places = tensor_of(file.tensors, "series.places", 3);
  const Matrix& least = tensor_of(file.tensors, "series.least", std::ssize(panel.variables));
  const Matrix& cells = file.tensors.at("series.cells");
  const Timeline& timeline = panel.schedule.timeline;
  require_agreement(places.rows() == std::ssize(panel.series) && places.rows() > 0 &&
                        least.rows() == places.rows() &&
                        cells.rows() == std::ssize(panel.variables) &&
                        panel.id_types.size() == panel.id_columns.size(),
                    "the series and their cells");
  require_agreement(!timeline.slots.empty() && (timeline.weekdays & Timeline::kEveryDay) != 0 &&
                        timeline.digits >= 0 && timeline.digits <= 9 && timeline.step > 0,
                    "the times and the calendar");
  for (Index i = 0, steps = 0; i < places.rows(); ++i) {
    Series& series = panel.series[i];
    const Index length = position_below(places(i, 0) - 1, cells.cols() - steps) + 1;
    series.cells = matrix_of(view_of(cells).col_range(steps, length));
    steps += length;
    require_agreement(series.id.size() == panel.id_columns.size() &&
                          std::abs(places(i, 1)) < kFarthestStep && std::isfinite(places(i, 2)),
                      "a series and its times");
    series.first = static_cast<Index>(places(i, 1));
    series.shift = places(i, 2);
    series.least.assign(least.row(i).begin(), least.row(i).end());
    for (Index k = 0; k < cells.rows(); ++k) {
      const Variable& variable = panel.variables[k];
      for (const double value : series.cells.row(k)) {
        if (variable.categorical && !std::isnan(value))
          position_below(value, std::ssize(variable.levels));
      }
    }
  }
  for (const Index k : panel.channels()) {
    const auto has_value = [&](const Series& series) {
      return !std::isnan(last_value(series.cells.row(k)));
    };
    require_agreement(std::ranges::any_of(panel.series, has_value),
                      "the channels and their values");
  }
}

void check_code(const InputCode& code, const Panel& panel) {
  require_agreement(
      code.sources.size() == code.encoder.columns.size() && !code.encoder.takes_series(),
      "the inputs and their encoder");
  if (!code.sources.empty()) check_encoder(code.encoder);
  for (std::size_t col = 0; col < code.sources.size(); ++col) {
    const Index k = position_below(static_cast<double>(code.sources[col].variable),
                                   std::ssize(panel.variables));
    const ColumnCode& column = code.encoder.columns[col];
    require_agreement(column.categorical == panel.variables[k].categorical,
                      "the inputs and their encoder");
  }
}

void finish_layer(Layer& layer, std::vector<double> biases) {
  layer.biases = std::move(biases);
  layer.groups = {{Activation::tanh, layer.neurons()}};
  require_agreement(std::ssize(layer.biases) == layer.neurons(), "the counts of neurons");
}

void read_observer(const Safetensors& file, const std::string& prefix, const Panel& panel,
                   Observer& observer) {
  const Shape& shape = observer.shape;
  const auto is_season = [](double season) { return season >= 2 && season <= 1e9; };
  require_agreement(shape.horizon > 0 && shape.seasons.size() < 100 &&
                        std::ranges::all_of(shape.seasons, is_season) &&
                        shape == shape_of(shape.seasons, shape.horizon) &&
                        contains(panel.channels(), observer.channel),
                    "the seasons and the windows");
  for (const InputCode* code :
       {&observer.inputs.fixed, &observer.inputs.past, &observer.inputs.ahead})
    check_code(*code, panel);
  const std::string start = prefix + "reservoir.";
  Tensors own;
  for (const auto& [name, matrix] : file.tensors) {
    if (name.starts_with(start)) own[name.substr(start.size())] = matrix;
  }
  observer.reservoir = std::make_shared<const EchoReservoir>(EchoReservoir::read(own, 1), true);
  InputEffects& effects = observer.effects;
  finish_layer(observer.layer, file.values(prefix + "layer.biases"));
  finish_layer(effects.layer, file.values(prefix + "effects.biases"));
  require_agreement(
      observer.layer.neurons() > 0 && observer.layer.inputs() == std::ssize(observer.importances()),
      "the windows and the layer");
  require_agreement(
      effects.weights.empty() ||
          (effects.layer.neurons() > 0 &&
           effects.layer.inputs() == InputEffects::kViews * observer.inputs.ahead.width() &&
           std::ssize(effects.weights) == effects.layer.neurons() + effects.layer.inputs()),
      "the inputs and their effects");
}

void read_channel(const Safetensors& file, const std::string& prefix, const Panel& panel,
                  ChannelModel& channel) {
  for_matrices(channel,
               [&](const char* name, Matrix& matrix) { matrix = file.tensors.at(prefix + name); });
  const SharedModel& shared = channel.shared;
  read_observer(file, prefix, panel, channel.shared.observer);
  const Index steps = shared.observer.shape.horizon;
  const Index width = shared.observer.width();
  const Runs& runs = channel.runs;
  const Index origins = runs.places.rows();
  const auto has = [](const Matrix& matrix, Index rows, Index cols) {
    return matrix.rows() == rows && matrix.cols() == cols;
  };
  require_agreement(has(shared.gram, width, width) && has(shared.products, steps, width) &&
                        has(shared.coefficients, std::ssize(kPenalties) * steps, width) &&
                        shared.mixture.size() == kLocals && std::ssize(shared.spreads) == steps &&
                        std::ssize(shared.gains) == steps && shared.rate > 1e-12,
                    "the layer and the readout");
  require_agreement(has(channel.blend.own, std::ssize(panel.series), kCandidates) &&
                        channel.blend.shared.size() == kCandidates,
                    "the series and their blends");
  require_agreement(has(runs.places, origins, Runs::kPlaces) &&
                        has(runs.forecasts, origins, steps) && has(runs.actual, origins, steps) &&
                        has(runs.seasonal_naive, origins, steps) && has(runs.naive, origins, 1) &&
                        !channel.errors.scales.empty() && !channel.errors.quantiles.empty() &&
                        (channel.errors.lean == 0 || !channel.errors.signed_quantiles.empty()),
                    "the intervals and the backtest");
  for (Index run = 0; run < origins; ++run) {
    position_below(runs.places(run, Runs::kSeries), std::ssize(panel.series));
    require_agreement(std::abs(runs.places(run, Runs::kStep)) < kFarthestStep,
                      "the series and the backtest");
  }
}

void read_state(const Safetensors& file, ForecasterState& state) {
  const Json fields = Json::parse(file.metadata.at("forecaster"));
  fields.at("rows").get_to(state.info.rows);
  fields.at("warnings").get_to(state.info.warnings);
  fields.at("panel").get_to(state.panel);
  fields.at("ahead").get_to(state.ahead);
  fields.at("channels").get_to(state.channels);
  read_cells(file, state.panel);
  require_agreement(
      !state.channels.empty() && state.info.rows > 0 && state.info.rows < kFarthestStep,
      "the series and their models");
  for (const Index k : state.ahead.value_or(std::vector<Index>()))
    position_below(static_cast<double>(k), std::ssize(state.panel.variables));
  for (std::size_t i = 0; i < state.channels.size(); ++i)
    read_channel(file, prefix_of(i), state.panel, state.channels[i]);
  describe(state);
}

}  // namespace
}  // namespace forecasting

std::string Forecaster::to_bytes() const {
  const ForecasterState& state = *state_;
  if (state.first_format) return seal(state.first_format->file, state.info.options);
  const nlohmann::json fields = {{"rows", state.info.rows},
                                 {"warnings", state.info.warnings},
                                 {"panel", state.panel},
                                 {"ahead", state.ahead},
                                 {"channels", state.channels}};
  Safetensors file{{{"forecaster", json_text(fields)}}};
  forecasting::write_cells(file, state.panel);
  for (std::size_t i = 0; i < state.channels.size(); ++i)
    forecasting::write_channel(file, forecasting::prefix_of(i), state.channels[i]);
  return seal(std::move(file), state.info.options);
}

Forecaster decode_forecaster(const SavedFile& saved) {
  ForecasterState state;
  saved.read(FileKind::forecaster, [&](const Safetensors& file, const Options& options) {
    state.info.options = options;
    if (!forecasting::FirstFormat::holds(file)) return forecasting::read_state(file, state);
    state.first_format = std::make_shared<const forecasting::FirstFormat>(file, state);
  });
  return Forecaster(std::make_shared<const ForecasterState>(std::move(state)));
}

}  // namespace randlearn
