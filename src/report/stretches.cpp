#include "report/stretches.h"

#include <fmt/format.h>

#include "core/text.h"
#include "data/cases.h"
#include "data/split.h"
#include "data/values.h"
#include "randlearn/cases.h"
#include "random/stream.h"
#include "report/chart.h"

namespace randlearn {
namespace {

constexpr Index kShownCases = 4;
constexpr Index kConsideredCases = 200;
constexpr Index kShownChannels = 3;
constexpr Index kShownSteps = 600;
constexpr Index kStretches = 10;

// One of each predicted class as far as they go, or from the lowest prediction to the highest.
std::vector<std::pair<Index, std::string>> shown_cases(const Model& model, const Table& cases,
                                                       const Options& options) {
  const std::vector<Index> rows =
      spread_sample(cases.rows(), std::min(cases.rows(), kConsideredCases), 0);
  const Matrix outputs = model.predict(take_rows(cases, rows), options);
  const bool classes = model.info().task == Task::classification;
  const std::vector<std::int32_t> chosen =
      classes ? model.classify(outputs) : std::vector<std::int32_t>();
  std::map<double, std::pair<Index, std::string>> distinct;
  for (Index i = 0; i < outputs.rows(); ++i) {
    distinct.try_emplace(classes ? chosen[i] : outputs(i, 0), rows[i],
                         classes ? model.info().labels[chosen[i]] : short_number(outputs(i, 0), 4));
  }
  const Index count = std::min(kShownCases, std::ssize(distinct));
  return vector_of(count, [&](Index i) {
    const Index place = i * (std::ssize(distinct) - 1) / std::max<Index>(1, count - 1);
    return std::next(distinct.begin(), place)->second;
  });
}

Chart chart_of(const Table& one, std::span<const double> shares, bool classes) {
  Index length = 0;
  for (const Column& column : one.columns()) length = std::max(length, std::ssize(column.steps(0)));
  const Index best =
      std::ranges::max_element(shares, {},
                               [&](double share) { return classes ? share : std::abs(share); }) -
      shares.begin();
  const Index first = best * length / std::ssize(shares);
  const Index end = (best + 1) * length / std::ssize(shares);
  Chart chart{.x = {"Step"}, .y = {"Value"}};
  ChartSeries marked{fmt::format("Steps {} to {}", first + 1, end), {}};
  for (Index c = 0; c < std::min(one.cols(), kShownChannels); ++c) {
    const std::span<const double> steps = one[c].steps(0);
    ChartSeries& line = chart.series.emplace_back(
        ChartSeries{one[c].name().empty() ? channel_name(c) : one[c].name(), {}, true});
    for (Index t = 0; t < std::ssize(steps); t += length / kShownSteps + 1) {
      if (std::isnan(steps[t])) continue;
      line.points.push_back({static_cast<double>(t + 1), steps[t]});
      if (c == 0 && t >= first && t < end) marked.points.push_back(line.points.back());
    }
  }
  chart.series.push_back(std::move(marked));
  fit_axes(chart);
  return chart;
}

}  // namespace

std::string stretch_figures(const Model& model, const Table& all, const Options& options) {
  const bool classes = model.info().task == Task::classification;
  std::string text = fmt::format(
      "<h2>Which stretch decided</h2>\n<p>Each tenth of a case was replaced in turn by that of "
      "other cases. The marked one is that without which {}.</p>\n",
      classes ? "the predicted class loses most" : "the prediction moves most");
  for (const auto& [row, said] : shown_cases(model, all, options)) {
    const Table one = take_rows(all, std::array{row});
    Chart chart =
        chart_of(one, stretch_shares(model, one, kStretches, all, options).row(0), classes);
    chart.title = all.lines().empty()
                      ? fmt::format("Case {}, predicted as {}", row, said)
                      : fmt::format("The case on line {}, predicted as {}", all.lines()[row], said);
    text += fmt::format("<div class=\"wide\">{}</div>\n", to_svg(chart));
  }
  return text;
}

}  // namespace randlearn
