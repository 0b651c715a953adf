#include "core/fail.h"
#include "core/text.h"
#include "data/values.h"
#include "methods/forecast/scores.h"
#include "methods/forecast/state.h"
#include "report/chart.h"
#include "report/page.h"

namespace randlearn {
namespace {

using forecasting::Score;
using forecasting::Scores;

constexpr std::size_t kMostChannels = 12;
constexpr std::size_t kDrawnOfEach = 3;
constexpr std::size_t kListedOfEach = 10;

// The series of a forecast, with the rows that came before.
class Plotter {
 public:
  Plotter(const ForecasterState& state, const Panel& past, const Forecast& forecast)
      : state_(state), past_(past), forecast_(forecast) {
    const Index rows = forecast.values.rows();
    const auto same_series = [&](Index row) {
      return std::ranges::all_of(state.panel.id_columns, [&](const std::string& name) {
        const std::optional<Index> col = forecast.keys.find(name);
        return col && forecast.keys[*col].code(row) == forecast.keys[*col].code(0);
      });
    };
    while (horizon_ < rows && same_series(horizon_)) ++horizon_;
    const auto fits = [&](const Matrix& values) {
      return values.cols() == std::ssize(forecast.channels) && values.rows() == rows;
    };
    if (horizon_ == 0 || rows < horizon_ * std::ssize(state.panel.series) ||
        !fits(forecast.values) || !fits(forecast.lower) || !fits(forecast.upper))
      fail<UsageError>("the forecast is not one of this forecaster's");
  }

  // The last row is at 0.
  [[nodiscard]] Chart chart(Index one, Index channel, std::string title) const {
    const Series& series = state_.panel.series[one];
    const std::string& name = forecast_.channels[channel];
    const ChartSeries seen{"Series", history(series, name, channel), true};
    ChartSeries ahead{fmt::format("Forecast, {:.4g}% interval", 100 * forecast_.level), {}, true};
    if (!seen.points.empty() && seen.points.back().x == 0)
      ahead.points.push_back(seen.points.back());
    for (Index step = 0; step < horizon_; ++step) {
      const Index row = one * horizon_ + step;
      ahead.points.push_back({.x = static_cast<double>(step + 1),
                              .y = forecast_.values(row, channel),
                              .y_low = forecast_.lower(row, channel),
                              .y_high = forecast_.upper(row, channel)});
    }
    const auto tick_text = [timeline = state_.panel.schedule.timeline_of(series.shift),
                            last = series.end() - 1](double step) {
      const std::string text =
          step == std::round(step) ? timeline.text(last + std::lround(step)) : "";
      return text.size() > 12 && std::lround(step) != 0 ? fmt::format("{:+}", step)
                                                        : text.substr(0, 16);
    };
    Chart chart{std::move(title),
                {state_.info.time_column, seen.points.empty() ? 0 : seen.points[0].x,
                 static_cast<double>(horizon_), false, tick_text},
                {name, HUGE_VAL, -HUGE_VAL},
                {seen, std::move(ahead)}};
    for (const ChartSeries& line : chart.series) {
      for (const ChartPoint& point : line.points) {
        chart.y.low = std::min(chart.y.low, point.y_low);
        chart.y.high = std::max(chart.y.high, point.y_high);
      }
    }
    const double margin =
        std::max({(chart.y.high - chart.y.low) / 20, 1e-4 * std::abs(chart.y.high), 1e-100});
    chart.y.low -= margin;
    chart.y.high += margin;
    return chart;
  }

 private:
  [[nodiscard]] std::vector<ChartPoint> history(const Series& series, const std::string& name,
                                                Index channel) const {
    const std::optional<Index> one = past_.find(series.id);
    const Index k = name.empty() ? channel
                                 : std::ranges::find(past_.variables, name, &Variable::name) -
                                       past_.variables.begin();
    if (!one || k >= std::ssize(past_.variables))
      fail<UsageError>("the rows to plot lack {} or its column {}", id_text(series.id),
                       quote(name));
    const auto values = past_.series[*one].cells.row(k);
    const Index shown =
        std::min(std::ssize(values), std::max({4 * horizon_, 3 * state_.info.season, Index{60}}));
    std::vector<ChartPoint> points;
    for (Index back = shown - 1; back >= 0; --back) {
      if (!std::isnan(values.rbegin()[back]))
        points.push_back({static_cast<double>(-back), values.rbegin()[back]});
    }
    return points;
  }

  const ForecasterState& state_;
  const Panel& past_;
  const Forecast& forecast_;
  Index horizon_ = 0;
};

// The series with the highest keys, of those that have one.
std::vector<Index> highest(const std::vector<double>& keys, std::size_t count) {
  std::vector<Index> order = vector_of(std::ssize(keys), std::identity());
  std::erase_if(order, [&](Index i) { return std::isnan(keys[i]); });
  std::ranges::stable_sort(order, std::greater(), [&](Index i) { return keys[i]; });
  order.resize(std::min(order.size(), count));
  return order;
}

// By the mean size of their last values.
std::vector<Index> largest(const ForecasterState& state, std::size_t count) {
  const forecasting::Observer& observer = state.channels[0].shared.observer;
  return highest(vector_of(state.info.series,
                           [&](Index one) {
                             const Series& series = state.panel.series[one];
                             double sum = 0;
                             double values = 0;
                             for (const double value :
                                  series.cells.row(observer.channel)
                                      .last(std::min(series.length(), observer.shape.lags))) {
                               sum += std::isnan(value) ? 0 : std::abs(value);
                               values += std::isnan(value) ? 0 : 1;
                             }
                             return sum / values;
                           }),
                 count);
}

std::vector<Index> worst(const Scores& scores, std::size_t count) {
  return highest(vector_of(std::ssize(scores.by_series),
                           [&](Index one) { return scores.by_series[one].mase(); }),
                 count);
}

std::string name_of(const Series& series) {
  std::string name;
  for (const std::string& part : series.id) name += (name.empty() ? "" : ", ") + part;
  return name;
}

std::vector<Chart> charts_of(const ForecasterState& state, const Panel& past,
                             const Forecast& forecast) {
  const Plotter plotter(state, past, forecast);
  std::vector<Chart> charts;
  if (!state.panel.has_ids()) {
    for (const std::string& name : forecast.channels) {
      if (charts.size() < kMostChannels)
        charts.push_back(plotter.chart(0, std::ssize(charts),
                                       name.empty() ? "Forecast" : "Forecast of " + name));
    }
    return charts;
  }
  const auto title = [&](const char* kind, Index one) {
    return fmt::format("{}: {}", kind, quote(name_of(state.panel.series[one])));
  };
  const std::vector<Index> large = largest(state, kDrawnOfEach);
  for (const Index one : large)
    charts.push_back(plotter.chart(one, 0, title("Among the largest", one)));
  const Scores scores(state.channels[0].runs, state.info.series);
  for (const Index one : worst(scores, kDrawnOfEach)) {
    if (!contains(large, one))
      charts.push_back(plotter.chart(one, 0,
                                     title("Among the worst in the backtest", one) + ", MASE " +
                                         short_number(scores.by_series[one].mase(), 3)));
  }
  return charts;
}

// `rows` has a name for each score.
std::string score_table(const char* heading, const char* first,
                        const std::vector<std::pair<std::string, const Score*>>& rows) {
  std::string html = fmt::format(
      "<h2>{}</h2>\n<div class=\"wide\"><table><tr><th>{}</th><th>Mean absolute error</th><th>Of "
      "seasonal naive</th><th>MASE</th><th>Of seasonal naive</th></tr>\n",
      heading, first);
  for (const auto& [name, score] : rows) {
    html += "<tr><td>" + markup(name) + "</td>";
    for (const double value :
         {score->error(), score->seasonal_error(), score->mase(), score->seasonal_mase()})
      html += "<td>" + (std::isnan(value) ? "" : short_number(value, 4)) + "</td>";
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
}

Chart steps_chart(const Scores& scores, const std::string& name) {
  Chart chart{"Backtest of " + (name.empty() ? "the series" : name),
              {"Steps ahead"},
              {"MASE"},
              {{"Forecast", {}, true}, {"Seasonal naive", {}, true}}};
  for (Index step = 0; step < std::ssize(scores.by_step); ++step) {
    const Score& score = scores.by_step[step];
    if (std::isnan(score.mase())) continue;
    chart.series[0].points.push_back({static_cast<double>(step + 1), score.mase()});
    chart.series[1].points.push_back({static_cast<double>(step + 1), score.seasonal_mase()});
  }
  fit_axes(chart);
  chart.y.low = 0;
  return chart;
}

std::string list_of(const char* lead, const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? lead : ", ") + markup(name);
  return text.empty() ? text : text + ". ";
}

}  // namespace

std::string Forecaster::plot(const Forecast& forecast, const TimeSeries& series) const {
  if (series.channels.cols() == 0) return to_svg(charts_of(*state_, state_->panel, forecast));
  std::vector<std::string> unheard;
  return to_svg(charts_of(*state_, panel_of(series, state_->panel.zero_gaps, unheard), forecast));
}

std::string Forecaster::report(const Forecast& forecast) const {
  const ForecasterState& state = *state_;
  const ForecasterInfo& info = state.info;
  forecasting::require_present_format(state, "a report");
  std::string body =
      fmt::format("<p>{} series with {} rows. ", info.series, info.rows) +
      list_of("Seasons, in steps: ",
              vector_of(std::ssize(info.seasons),
                        [&](Index i) { return short_number(info.seasons[i], 5); })) +
      list_of("The forecast blends ", info.members) + list_of("Known ahead: ", info.known_ahead) +
      list_of("Known up to now: ", info.past_inputs) +
      list_of("Fixed for a series: ", info.fixed_inputs) + "</p>\n" + notes(info.warnings, false) +
      notes(forecast.warnings, false) + "<h2>Forecasts</h2>\n";
  for (const Chart& chart : charts_of(state, state.panel, forecast))
    body += "<div class=\"wide\">" + to_svg(chart) + "</div>\n";
  for (std::size_t k = 0; k < std::min(state.channels.size(), kMostChannels); ++k) {
    const Scores scores(state.channels[k].runs, info.series);
    body += score_table("Backtest", "Column", {{info.channels[k], &scores.all}});
    if (k == 0)
      body +=
          "<p>The backtest forecasts the last rows from earlier ones alone. Seasonal naive repeats "
          "the last season. MASE is the error in units of a series' usual change over a season, so "
          "that large and "
          "small series compare.</p>\n";
    if (const Chart chart = steps_chart(scores, info.channels[k]);
        chart.series[0].points.size() > 1)
      body += "<div class=\"wide\">" + to_svg(chart) + "</div>\n";
    const auto rows_of = [&](const std::vector<Index>& some) {
      return vector_of(std::ssize(some), [&](Index i) {
        return std::pair(name_of(state.panel.series[some[i]]), &scores.by_series[some[i]]);
      });
    };
    if (!state.panel.has_ids()) continue;
    body += score_table("The largest series", "Series", rows_of(largest(state, kListedOfEach)));
    body += score_table("The worst series", "Series", rows_of(worst(scores, kListedOfEach)));
  }
  return html_page("Forecast", body);
}

}  // namespace randlearn
