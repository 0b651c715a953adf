#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "core/file.h"
#include "core/text.h"
#include "model/measures.h"
#include "randlearn/report.h"
#include "report/chart.h"
#include "report/command_line.h"
#include "report/page.h"

namespace randlearn {
namespace {

constexpr std::array<const char*, kCosts.size()> kCostNames = {"Training time", "Prediction time",
                                                               "Neurons kept"};

std::string cost_text(std::size_t cost, double value) {
  return cost + 1 < kCosts.size() ? duration_text(value) : fmt::format("{:g}", value);
}

class Page {
 public:
  Page(const RaceResult& result, const DataFiles& data)
      : result_(result), data_(data), classes_(result.data.task == Task::classification) {}

  [[nodiscard]] std::string introduction() const {
    const ModelInfo& info = result_.data;
    std::string text = fmt::format("<p>{} of <b>{}</b> from {} columns",
                                   classes_ ? "Classification" : "Regression",
                                   markup(targets_text(info)), info.inputs.size());
    if (classes_) {
      const std::size_t shown = std::min<std::size_t>(info.labels.size(), 12);
      text += fmt::format(", into {} classes: {}{}", info.labels.size(),
                          markup(fmt::format("{}", fmt::join(info.labels.begin(),
                                                             info.labels.begin() + shown, ", "))),
                          shown < info.labels.size() ? ", …" : "");
    }
    text += fmt::format(
        ". Each of {} models was fitted to {} rows and tested on {} others, on {}, with {} "
        "thread{}. Points are medians, and bars span the "
        "middle half of the splits. An arrow stands for a point above the plot.</p>\n",
        result_.standings.size(), result_.train_rows, result_.test_rows,
        result_.splits == 1 ? "one random split"
                            : fmt::format("the same {} random splits", result_.splits),
        result_.threads, result_.threads == 1 ? "" : "s");
    return text + notes(result_.notes, true) + verdict();
  }

  [[nodiscard]] std::string section(std::size_t cost) const {
    return fmt::format("<h2>{}</h2>\n<div class=\"wide\">{}</div>\n{}", kCostNames[cost],
                       to_svg(chart(cost)), table(front_of(result_, cost), true));
  }

  [[nodiscard]] std::string table(const std::vector<const Standing*>& standings,
                                  bool commands) const {
    std::string text = fmt::format(
        "<div class=\"wide\"><table>\n<tr><th>Model</th><th>Test error</th><th>{}</th></tr>\n",
        fmt::join(kCostNames, "</th><th>"));
    for (const Standing* standing : standings) {
      text += fmt::format("<tr><td>{}</td><td>{} <small>{} to {}</small></td>",
                          markup(name(*standing)), error_text(standing->error.median),
                          error_text(standing->error.low), error_text(standing->error.high));
      for (std::size_t cost = 0; cost < kCosts.size(); ++cost)
        text += fmt::format("<td>{}</td>", cost_text(cost, standing->costs[cost].median));
      if (commands)
        text += fmt::format("</tr>\n<tr><td class=\"command\" colspan=\"5\"><code>{}</code></td>",
                            markup(fit_command_line(data_, standing->contestant.options)));
      text += "</tr>\n";
    }
    return text + "</table></div>\n";
  }

 private:
  static std::string name(const Standing& standing) {
    return fmt::format("{}, {} neurons", standing.contestant.series,
                       to_string(standing.contestant.options["n_neurons"]));
  }

  [[nodiscard]] std::string error_text(double error) const {
    return classes_ ? percent_text(error) : fmt::format("{:.4g}", error);
  }

  [[nodiscard]] std::string verdict() const {
    const std::vector<const Standing*> front = front_of(result_, 0);
    const auto sentence = [&](const char* start, const Standing& standing) {
      return fmt::format("{} <b>{}</b>: {} after {}.", start, markup(name(standing)),
                         error_text(standing.error.median),
                         duration_text(standing.costs[0].median));
    };
    const Standing* near = *std::find_if(front.begin(), front.end(), [&](const Standing* one) {
      return one->error.median <= 1.05 * front.back()->error.median;
    });
    return fmt::format(
        "<p>{}{}</p>\n<p>The tables list each Pareto front: the models that no other beats on both "
        "axes, each with the command that fits it to all rows. They were picked by "
        "these very errors, so a small lead may be luck.</p>\n",
        sentence("The lowest error is that of", *front.back()),
        near != front.back() ? sentence(" The first to come within 5% of it is", *near) : "");
  }

  // The scale is set by the better models, so that a few failures do not flatten them.
  [[nodiscard]] Axis error_axis() const {
    std::vector<Quartiles> errors;
    errors.reserve(result_.standings.size());
    for (const Standing& standing : result_.standings) errors.push_back(standing.error);
    std::ranges::sort(errors, {}, &Quartiles::median);
    const double best = errors.front().median;
    const double limit = best + std::max(5 * (errors[errors.size() / 2].median - best), best / 4);
    double low = best;
    double high = best;
    for (const Quartiles& error : errors) {
      if (error.median > limit) break;
      low = std::min(low, error.low);
      high = std::max(high, std::min(error.high, limit));
    }
    const double margin = std::max({0.05 * (high - low), 1e-3 * high, high > 0 ? 1e-300 : 0.01});
    return {classes_ ? "Test error: wrong classes" : "Test error: mean square", low - margin,
            high + margin, false, classes_ ? percent_text : nullptr};
  }

  [[nodiscard]] ChartPoint point(const Standing& standing, std::size_t cost) const {
    const Quartiles& x = standing.costs[cost];
    const Quartiles& y = standing.error;
    return {x.median,
            y.median,
            x.low,
            x.high,
            y.low,
            y.high,
            fmt::format("{}: {} at {}", name(standing), error_text(y.median),
                        cost_text(cost, x.median))};
  }

  [[nodiscard]] Chart chart(std::size_t cost) const {
    const std::array<std::string, kCosts.size()> labels = {
        fmt::format("Time to fit {} rows", result_.train_rows),
        fmt::format("Time to predict {} rows", result_.test_rows), "Neurons in the fitted model"};
    Chart chart{
        .title = fmt::format("Test error against {}",
                             std::array{"training time", "prediction time", "neurons"}[cost]),
        .x = {labels[cost], HUGE_VAL, 0, true, cost + 1 < kCosts.size() ? duration_text : nullptr},
        .y = error_axis()};
    for (const Standing& standing : result_.standings) {
      if (chart.series.empty() || chart.series.back().name != standing.contestant.series)
        chart.series.push_back({standing.contestant.series});
      chart.series.back().points.push_back(point(standing, cost));
      chart.x.low = std::min(chart.x.low, std::max(standing.costs[cost].low, 1e-9) / 1.6);
      chart.x.high = std::max(chart.x.high, std::max(standing.costs[cost].high, 1e-9) * 1.6);
    }
    for (const Standing* standing : front_of(result_, cost))
      chart.front.push_back(point(*standing, cost));
    return chart;
  }

  const RaceResult& result_;
  const DataFiles& data_;
  bool classes_;
};

}  // namespace

void write_tradeoff(const std::string& path, const RaceResult& result, const DataFiles& data) {
  const Page page(result, data);
  std::string html = page.introduction();
  for (std::size_t cost = 0; cost < kCosts.size(); ++cost) html += page.section(cost);
  std::vector<const Standing*> all(result.standings.size());
  std::ranges::transform(result.standings, all.begin(),
                         [](const Standing& standing) { return &standing; });
  html += fmt::format("<details><summary>All {} models</summary>\n{}</details>\n", all.size(),
                      page.table(all, false));
  const std::string source = std::filesystem::path(input_name(data.paths.at(0))).filename();
  write_file(path, html_page("Time and accuracy: " + source, html));
}

}  // namespace randlearn
