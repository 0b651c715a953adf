#include "report/effects.h"

#include <fmt/format.h>

#include <cmath>

#include "core/text.h"
#include "data/split.h"
#include "data/values.h"
#include "model/measures.h"
#include "model/model_state.h"
#include "random/stream.h"
#include "report/chart.h"

namespace randlearn {
namespace {

constexpr Index kMostCurves = 4;
constexpr Index kEffectRows = 200;
constexpr Index kCurvePoints = 24;
constexpr Index kMostLevels = 12;
constexpr Index kMostOutputs = 6;

// A value of the column, and a row that has it.
struct Stop {
  double value;
  Index row;
};

// At even ranks, which leave out the extremes.
std::vector<Stop> number_stops(const Column& numbers) {
  std::vector<Stop> all;
  for (Index row = 0; row < numbers.rows(); ++row) {
    if (!numbers.is_missing(row)) all.push_back({numbers.number(row), row});
  }
  std::ranges::sort(all, {}, &Stop::value);
  std::vector<Stop> stops;
  for (Index i = 0; i < kCurvePoints && !all.empty(); ++i) {
    const Stop& stop = all[(2 * i + 1) * all.size() / (2 * kCurvePoints)];
    if (stops.empty() || stop.value > stops.back().value) stops.push_back(stop);
  }
  return stops;
}

// The commonest levels, each with minus its count.
std::vector<Stop> level_stops(const Column& categories) {
  std::vector<Stop> stops(categories.levels().size(), {0, 0});
  for (Index row = 0; row < categories.rows(); ++row) {
    if (categories.is_missing(row)) continue;
    Stop& stop = stops[categories.code(row)];
    stop = {stop.value - 1, row};
  }
  std::erase_if(stops, [](const Stop& stop) { return stop.value == 0; });
  std::ranges::stable_sort(stops, {}, &Stop::value);
  stops.resize(std::min<std::size_t>(stops.size(), kMostLevels));
  return stops;
}

class EffectDrawer {
 public:
  EffectDrawer(const Model& model, const Table& inputs, const Options& options)
      : model_(model),
        info_(model.info()),
        inputs_(inputs),
        base_(take_rows(inputs,
                        spread_sample(inputs.rows(), std::min(inputs.rows(), kEffectRows), 0))),
        context_(options),
        names_(info_.labels.empty() ? output_names(info_) : info_.labels) {
    if (info_.labels.size() == 2) names_.erase(names_.begin());
    names_.resize(std::min<std::size_t>(names_.size(), kMostOutputs));
  }

  std::string draw(const ColumnCode& code, Index col) {
    const std::string name = code.name.empty() ? fmt::format("Column {}", col) : code.name;
    return code.categorical ? table(name, code, col) : curve(name, code, col);
  }

 private:
  // If every row had the value that one has.
  std::vector<double> means(Index col, Index row) {
    std::vector<Column> columns = base_.columns();
    columns[col] = take_rows(Table({inputs_[col]}), std::vector<Index>(base_.rows(), row))[0];
    Matrix outputs = predict(context_, state_of(model_), Table(std::move(columns)));
    if (!info_.labels.empty()) outputs = model_.probabilities(outputs);
    std::vector<double> sums(names_.size());
    for (Index i = 0; i < outputs.rows(); ++i) {
      add_multiple(1 / static_cast<double>(outputs.rows()),
                   &outputs(i, info_.labels.size() == 2 ? 1 : 0), sums.data(), std::ssize(sums));
    }
    return sums;
  }

  std::string table(const std::string& name, const ColumnCode& code, Index col) {
    const Column categories = input_categories(inputs_[col], code);
    std::string text = "<table>\n<tr><th>" + markup(name) + "</th>";
    for (const std::string& output : names_) text += "<th>" + markup(output) + "</th>";
    for (const Stop& stop : level_stops(categories)) {
      text += "</tr>\n<tr><td>" + markup(categories.levels()[categories.code(stop.row)]) + "</td>";
      for (const double mean : means(col, stop.row))
        text += "<td>" + short_number(mean, 4) + "</td>";
    }
    return text + "</tr>\n</table>";
  }

  std::string curve(const std::string& name, const ColumnCode& code, Index col) {
    constexpr double kYear = 365.2425 * 86400;
    Chart chart{.title = "The effect of " + name,
                .x = {code.dates ? name + " (year)" : name},
                .y = {info_.labels.empty() ? "Mean prediction" : "Mean probability"}};
    for (const std::string& output : names_) chart.series.push_back({output, {}, true});
    for (const Stop& stop : number_stops(numbers_for(code, inputs_, col))) {
      const std::vector<double> found = means(col, stop.row);
      for (std::size_t k = 0; k < found.size(); ++k)
        chart.series[k].points.push_back(
            {code.dates ? 1970 + stop.value / kYear : stop.value, found[k]});
    }
    if (chart.series[0].points.size() < 2) return {};
    fit_axes(chart);
    return to_svg(chart);
  }

  const Model& model_;
  const ModelInfo& info_;
  const Table& inputs_;
  Table base_;
  Context context_;
  std::vector<std::string> names_;
};

}  // namespace

std::string effect_curves(const Model& model, const Table& inputs,
                          const std::vector<double>& shares, const Options& options) {
  if (!model.info().report.beats_baseline) return {};
  const Encoder& encoder = state_of(model).encoder;
  const std::vector<Index> positions = match_columns(encoder, inputs);
  std::vector<Index> order = rising_order(shares);
  std::erase_if(order, [&](Index input) { return shares[input] == 0; });
  if (order.empty()) return {};
  EffectDrawer drawer(model, inputs, options);
  std::string text =
      "<h2>Effects</h2>\n<p>What the model predicts on average if one of the strongest columns is "
      "changed, and the others stay as they are.</p>\n";
  for (Index shown = 0; shown < kMostCurves && !order.empty(); ++shown, order.pop_back()) {
    text += fmt::format("<div class=\"wide\">{}</div>\n",
                        drawer.draw(encoder.columns[order.back()], positions[order.back()]));
  }
  return text;
}

}  // namespace randlearn
