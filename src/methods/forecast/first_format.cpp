#include "methods/forecast/first_format.h"

#include <nlohmann/json.hpp>
#include <numbers>

#include "model/model_file.h"
#include "randlearn/reservoir.h"

namespace randlearn::forecasting {
namespace {

using Json = nlohmann::json;

// It has a unit for each rule, and counts them all from a time in seconds.
Timeline first_timeline(const Json& old) {
  const std::string unit = old.at("unit");
  Timeline timeline{.last = old.at("last"), .step = old.at("step"), .pattern = old.at("pattern")};
  if (unit == "numbers") return timeline;
  require_agreement(std::abs(timeline.last) < 1e12, "the times and the calendar");
  const auto last = static_cast<Moment>(timeline.last);
  timeline.unit = Timeline::Unit::seconds;
  if (unit == "seconds") return timeline;
  if (unit == "weekdays") {
    timeline.step = 7 * kDay;
    for (Moment ahead = kDay; ahead < 7 * kDay; ahead += kDay) {
      if (weekday_of(last + ahead) < 5) timeline.slots.push_back(static_cast<double>(ahead));
    }
    return timeline;
  }
  CivilTime time = civil_of(last);
  timeline.backwards = unit == "last-weekdays";
  time.day = timeline.backwards ? Timeline::kMonth : 1;
  if (unit == "months") time.day = std::clamp(old.at("day").get<int>(), 1, Timeline::kMonth);
  timeline.unit = Timeline::Unit::months;
  timeline.last = month_day_of(time);
  timeline.step *= Timeline::kMonth;
  timeline.second = time.second;
  timeline.weekdays = unit == "months" ? Timeline::kEveryDay : Timeline::kWorkingDays;
  return timeline;
}

void read_info(const Json& old, ForecasterInfo& info) {
  old.at("channels").get_to(info.channels);
  old.at("time_column").get_to(info.time_column);
  old.at("rows").get_to(info.rows);
  old.at("season").get_to(info.season);
  old.at("members").get_to(info.members);
  old.at("warnings").get_to(info.warnings);
  const Json& backtest = old.at("backtest");
  info.backtest = {backtest.at("origins"),     backtest.at("horizon"),
                   backtest.at("error"),       {},
                   backtest.at("naive_error"), backtest.at("seasonal_naive_error")};
  if (info.season > 1) info.seasons = {static_cast<double>(info.season)};
}

}  // namespace

FirstFormat::FirstFormat(Safetensors content, ForecasterState& state)
    : file(std::move(content)), tail_(file.tensors.at("tail")) {
  const Json old = Json::parse(file.metadata.at("forecaster"));
  const ForecasterInfo& info = state.info;
  read_info(old.at("info"), state.info);
  rows_ = info.rows;
  old.at("waves").get_to(periods_);
  old.at("floors").get_to(floors_);
  old.at("relative").get_to(relative_);
  for (const Json& each : old.at("errors")) {
    const ErrorModel& errors = errors_.emplace_back(
        ErrorModel{each.at("scales"), each.at("quantiles"), each.at("growth")});
    require_agreement(!errors.scales.empty() && !errors.quantiles.empty(),
                      "the intervals and the backtest");
  }
  for (const std::size_t count :
       {info.channels.size(), errors_.size(), floors_.size(), info.backtest.error.size(),
        info.backtest.naive_error.size(), info.backtest.seasonal_naive_error.size()})
    require_agreement(static_cast<Index>(count) == tail_.cols(), "the counts of channels");
  const auto is_count = [](Index count) { return count > 0 && count < Index{1} << 53; };
  require_agreement(
      tail_.rows() > 0 && !info.members.empty() && is_count(rows_) && is_count(info.season),
      "the series and its networks");
  for (std::size_t i = 0; i < info.members.size(); ++i)
    networks_.push_back(read_network(fmt::format("members.{}.", i)));

  state.ahead.emplace();
  state.panel.schedule = {
      {info.time_column}, Schedule::Form::texts, first_timeline(old.at("timeline"))};
  for (const std::string& name : info.channels) state.panel.variables.push_back({name, true});
  Series& series = state.panel.series.emplace_back(
      Series{{}, 1 - tail_.rows(), 0, Matrix(tail_.cols(), tail_.rows())});
  transpose(view_of(tail_), view_of(series.cells));
}

FirstFormat::Network FirstFormat::read_network(const std::string& prefix) const {
  const Json transform = Json::parse(file.metadata.at(prefix + "transform"));
  Network network{transform.at("logarithm"),
                  transform.at("lags"),
                  model_of(read_parts(file, prefix, {})),
                  file.values(prefix + "state"),
                  file.values(prefix + "low"),
                  file.values(prefix + "high")};
  const std::vector<Index>& lags = network.lags;
  const auto within = [&](Index lag) { return lag > 0 && lag <= tail_.rows(); };
  require_agreement(lags.size() <= 2 && std::ranges::all_of(lags, within) &&
                        std::accumulate(lags.begin(), lags.end(), Index{0}) <= tail_.rows(),
                    "the lags and the last rows");
  require_agreement(network.model.coefficients().rows() == tail_.cols() &&
                        std::ssize(network.low) == tail_.cols() &&
                        std::ranges::equal(network.low, network.high, std::less_equal()),
                    "a network and the channels");
  return network;
}

Matrix FirstFormat::run_free(const Network& network, Index horizon) const {
  // An output is the value, plus these weights times the values so many rows back.
  std::vector<std::pair<Index, double>> terms = {{0, 1}};
  for (const Index lag : network.lags) {
    for (const auto& [back, weight] : std::vector(terms)) terms.emplace_back(back + lag, -weight);
  }
  Stepper stepper(network.model, network.state);
  Matrix values(horizon, tail_.cols());
  for (Index i = 0; i < horizon; ++i) {
    std::vector<double> waves;
    for (const double period : periods_) {
      const double angle =
          2 * std::numbers::pi * std::fmod(static_cast<double>(rows_ + i) / period, 1) + 1;
      waves.insert(waves.end(), {std::cos(angle), std::sin(angle)});
    }
    const std::span<const double> next = stepper.step(waves);
    for (Index k = 0; k < values.cols(); ++k)
      values(i, k) = std::clamp(next[k], network.low[k], network.high[k]);
    stepper.teach(values.row(i));
    for (const auto& [back, weight] : std::span(terms).subspan(1)) {
      for (Index k = 0; k < values.cols(); ++k) {
        const double earlier = back <= i ? values(i - back, k) : tail_(tail_.rows() + i - back, k);
        values(i, k) -= weight * (back > i && network.logarithm ? std::log(earlier) : earlier);
      }
    }
  }
  for (double& value : std::span(values.data(), network.logarithm ? horizon * values.cols() : 0))
    value = std::exp(std::min(value, 300.0));
  return values;
}

void FirstFormat::forecast(Forecast& out) const {
  const Index horizon = out.values.rows();
  for (const Network& network : networks_) {
    add_multiple(1 / static_cast<double>(networks_.size()), run_free(network, horizon).data(),
                 out.values.data(), horizon * tail_.cols());
  }
  for (Index step = 0; step < horizon; ++step) {
    for (Index k = 0; k < tail_.cols(); ++k) {
      const double value = out.values(step, k) = std::max(out.values(step, k), floors_[k]);
      const double width = errors_[k].scale(step) * errors_[k].reaches(out.level).first;
      out.lower(step, k) =
          relative_ ? value * std::exp(-width) : std::max(value - width, floors_[k]);
      out.upper(step, k) = relative_ ? value * std::exp(width) : value + width;
      if (!(std::abs(out.upper(step, k)) < 1e120))
        fail<DataError>("step {}: the forecast diverges; lower `horizon`", step + 1);
    }
  }
}

}  // namespace randlearn::forecasting
