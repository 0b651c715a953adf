#include "report/loss_figures.h"

#include <fmt/format.h>

#include <cmath>

#include "core/text.h"
#include "model/measures.h"
#include "report/chart.h"
#include "report/page.h"

namespace randlearn {
namespace {

constexpr Index kTenths = 10;

std::string measure_table(const ModelInfo& info, const std::map<std::string, double>& measures) {
  std::string rows;
  for (const auto& [key, label] : {std::pair("deviance", "Mean deviance"),
                                   {"baseline_deviance", "Mean deviance of a constant"},
                                   {"gini", "Gini coefficient"},
                                   {"pinball_loss", "Pinball loss"},
                                   {"baseline_pinball_loss", "Pinball loss of a constant"},
                                   {"auc", "AUC"},
                                   {"average_precision", "Average precision"},
                                   {"log_loss", "Log loss"}}) {
    if (measures.contains(key))
      rows += fmt::format("<tr><td>{}</td><td>{}</td></tr>\n", label,
                          short_number(measures.at(key), 4));
  }
  for (const double quantile : info.loss.quantiles) {
    const auto found = measures.find("coverage_" + format_number(quantile));
    if (found == measures.end()) continue;
    rows += fmt::format("<tr><td>Rows at or below the quantile {}</td><td>{}</td></tr>\n", quantile,
                        percent_text(found->second));
  }
  return rows.empty() ? rows : "<div class=\"wide\"><table>\n" + rows + "</table></div>\n";
}

std::string lift_chart(const ModelInfo& info, const std::vector<LeftOutRow>& rows) {
  Ranking ranking;
  for (const LeftOutRow& row : rows)
    ranking.add({row.predicted / row.exposure, row.weight * row.exposure, row.weight * row.actual});
  const std::string target = info.targets[0].empty() ? "Target" : info.targets[0];
  Chart chart{.title = "Lift",
              .x = {"Tenth, from the lowest predictions up"},
              .y = {target + (info.exposure ? " for a unit of exposure" : "")},
              .series = {{"Predicted"}, {"Actual"}}};
  double place = 0;
  for (const Ranking::Tier& tenth : ranking.groups(kTenths)) {
    chart.series[0].points.push_back({++place, tenth.rate});
    chart.series[1].points.push_back({place, tenth.actual / tenth.size});
  }
  fit_axes(chart);
  chart.y.low = 0;
  return to_svg(chart);
}

// The bars are two standard errors.
std::string calibration_plot(const ModelInfo& info, const std::vector<LeftOutRow>& rows) {
  const bool two = info.labels.size() == 2;
  Ranking ranking;
  double weight = 0;
  for (const LeftOutRow& row : rows) {
    const bool came = row.actual == (two ? 1 : row.predicted);
    ranking.add({row.probability, row.weight, came ? row.weight : 0});
    weight += row.weight;
  }
  ChartSeries tenths{"Tenths of the rows"};
  double top = 0.01;
  for (const Ranking::Tier& tenth : ranking.groups(kTenths)) {
    ChartPoint point{tenth.rate, tenth.actual / tenth.size};
    const double count = tenth.size / weight * static_cast<double>(rows.size());
    const double doubt = 2 * std::sqrt(std::max(0.0, point.y * (1 - point.y)) / count);
    point.y_low -= doubt;
    point.y_high += doubt;
    tenths.points.push_back(point);
    top = std::min(1.0, std::max({top, 1.05 * point.x, 1.05 * point.y_high}));
  }
  return to_svg(
      Chart{.title = "Calibration",
            .x = {"Probability of " + (two ? info.labels[1] : "the predicted class"), 0, top},
            .y = {"Share of the rows that are of it", 0, top},
            .series = {tenths, {"No error", {{0, 0}, {top, top}}, true}}});
}

}  // namespace

std::string loss_figures(const ModelInfo& info, const std::map<std::string, double>& measures,
                         const std::vector<LeftOutRow>& rows, const char* name) {
  std::string text = measure_table(info, measures);
  if (text.empty()) return text;
  text = fmt::format("<h2>Measures of the {}</h2>\n", lower_case(name)) + text;
  const bool classes = info.task == Task::classification;
  if (rows.empty() || (!classes && info.loss.power == 0)) return text;
  return text + fmt::format("<div class=\"wide\">{}</div>\n",
                            classes ? calibration_plot(info, rows) : lift_chart(info, rows));
}

}  // namespace randlearn
