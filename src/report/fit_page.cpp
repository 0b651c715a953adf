#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fail.h"
#include "core/file.h"
#include "core/text.h"
#include "data/encoder.h"
#include "data/split.h"
#include "fit/method.h"
#include "model/measures.h"
#include "randlearn/evaluate.h"
#include "randlearn/insight.h"
#include "randlearn/report.h"
#include "random/stream.h"
#include "report/chart.h"
#include "report/command_line.h"
#include "report/effects.h"
#include "report/loss_figures.h"
#include "report/page.h"
#include "report/stretches.h"

namespace randlearn {
namespace {

constexpr std::size_t kMostRows = 25;  // of a table
constexpr std::size_t kMostPoints = 1500;
constexpr Index kMostOutcomes = 20'000;

std::string size_text(const ModelInfo& info, double error, std::optional<double> accuracy) {
  if (accuracy) return percent_text(1 - *accuracy);
  return has_own_error(info) ? short_number(error, 4) : short_number(std::sqrt(error), 3);
}

std::string figure(const ModelInfo& info, double error, std::optional<double> accuracy,
                   double standard_error) {
  const std::string size = size_text(info, error, accuracy);
  if (accuracy)
    return fmt::format("<b>{}</b> wrong classes (± {})", size, percent_text(standard_error));
  const std::string own =
      info.loss.quantiles.empty() ? "mean " + info.loss.name + " deviance" : "pinball loss";
  return fmt::format("a {} of <b>{}</b> (± {})",
                     has_own_error(info) ? own : "root mean squared error", size,
                     short_number(standard_error, 2));
}

std::string summary(const ModelInfo& info, const PageFacts& facts) {
  const FitReport& fit = info.report;
  const bool series = !info.inputs.empty() && info.inputs[0].series;
  const char* channels = info.inputs.size() > 1 ? "channels" : "channel";
  std::string text =
      fmt::format("<p>{} of <b>{}</b> from {} {} and {} {}, by the method {}: {} {}{}.</p>\n",
                  info.task == Task::classification ? "Classification" : "Regression",
                  markup(targets_text(info)), info.inputs.size(), series ? channels : "columns",
                  fit.rows, series ? "cases" : "rows", method_kind(info.options).name, info.neurons,
                  series ? "features" : "neurons",
                  facts.seconds ? ", in " + duration_text(*facts.seconds) : "");
  const char* constant = has_own_error(info) ? "best constant" : "mean";
  if (fit.loo_error) {
    text += fmt::format(
        "<p>Expect {} on new rows like these, where always answering with the {} gives {}. That is "
        "from {} rows that were held out{}.</p>\n",
        figure(info, *fit.loo_error, fit.loo_accuracy, fit.standard_error.value_or(0)),
        fit.loo_accuracy ? "commonest class" : constant,
        size_text(info, fit.baseline_error.value_or(0), fit.baseline_accuracy), fit.loo_rows,
        fit.weighted ? ", and is weighted" : "");
  }
  if (const auto& later = fit.later_rows) {
    text +=
        fmt::format("<p>For rows with a later <b>{}</b>, expect {}.</p>\n", markup(later->column),
                    figure(info, later->error, later->accuracy, later->standard_error));
  }
  if (const auto& entity = fit.new_entity) {
    text += fmt::format("<p>For rows of a new <b>{}</b>, expect {}.</p>\n", markup(entity->column),
                        figure(info, entity->error, entity->accuracy, entity->standard_error));
  }
  return text + notes(fit.warnings, facts.flags);
}

std::string scatter(const ModelInfo& info, const std::vector<LeftOutRow>& rows, const char* name) {
  ChartSeries dots{.name = name, .dots = true};
  double low = std::ranges::min(rows, {}, &LeftOutRow::actual).actual;
  double high = std::ranges::max(rows, {}, &LeftOutRow::actual).actual;
  const double margin = 0.05 * (high - low) + 1e-9 * std::abs(high) + 1e-300;
  low -= margin;
  high += margin;
  for (std::size_t i = 0; i < rows.size(); i += rows.size() / kMostPoints + 1)
    dots.points.push_back({rows[i].actual, std::clamp(rows[i].predicted, low, high)});
  const Chart chart{.title = info.targets[0],
                    .x = {"Actual", low, high},
                    .y = {"Predicted", low, high},
                    .series = {dots, {"No error", {{low, low}, {high, high}}, true}}};
  return fmt::format("<h2>Predicted against actual</h2>\n<div class=\"wide\">{}</div>\n",
                     to_svg(chart));
}

// With many classes, only the commonest are shown.
std::string confusion(const ModelInfo& info, const std::vector<LeftOutRow>& rows,
                      const char* name) {
  std::vector<Index> totals(info.labels.size());
  for (const LeftOutRow& row : rows) ++totals[static_cast<std::size_t>(row.actual)];
  std::vector<std::size_t> shown(totals.size());
  std::iota(shown.begin(), shown.end(), 0);
  std::ranges::stable_sort(shown, [&](auto a, auto b) { return totals[a] > totals[b]; });
  shown.resize(std::min(shown.size(), kMostRows));
  std::sort(shown.begin(), shown.end());
  std::map<std::pair<std::size_t, std::size_t>, Index> counts;
  for (const LeftOutRow& row : rows) ++counts[{row.actual, row.predicted}];

  std::string text = fmt::format(
      "<h2>Confusion matrix</h2>\n<p>{}, by their actual class (down) and the predicted one "
      "(across){}.</p>\n<div class=\"wide\"><table>\n<tr><th></th>",
      name,
      shown.size() < totals.size() ? fmt::format(", for the {} commonest classes", shown.size())
                                   : "");
  for (const std::size_t label : shown)
    text += fmt::format("<th style=\"white-space:normal\">{}</th>", markup(info.labels[label]));
  for (const std::size_t actual : shown) {
    text += fmt::format("</tr>\n<tr><th>{}</th>", markup(info.labels[actual]));
    for (const std::size_t predicted : shown) {
      const Index count = counts[{actual, predicted}];
      const double share =
          static_cast<double>(count) / static_cast<double>(std::max<Index>(totals[actual], 1));
      text += fmt::format("<td style=\"background:rgba({},{:.2f})\">{}</td>",
                          actual == predicted ? "0,119,187" : "204,51,17", 0.45 * std::sqrt(share),
                          count);
    }
  }
  return text + "</tr>\n</table></div>\n";
}

// Neither a quantile nor a rate is meant to lie near each row's target.
std::string errors(const ModelInfo& info, const std::map<std::string, double>& measures,
                   const std::vector<LeftOutRow>& rows, const char* name) {
  std::string figures = loss_figures(info, measures, rows, name);
  if (rows.empty() || !info.loss.quantiles.empty() || info.loss.power > 0) return figures;
  return figures + (info.task == Task::classification ? confusion(info, rows, name)
                                                      : scatter(info, rows, name));
}

// The first target or the class of some of the rows, beside its prediction.
std::vector<LeftOutRow> outcomes(const Model& model, const Dataset& all, const Options& options) {
  const ModelInfo& info = model.info();
  const Index rows = all.targets.rows();
  const Dataset some = take_rows(all, spread_sample(rows, std::min(rows, kMostOutcomes), 0));
  const Column& truth = some.targets[some.targets.find(info.targets[0]).value_or(0)];
  const Matrix outputs = model.predict(some.inputs, options);
  std::vector<LeftOutRow> found;
  if (info.task == Task::regression) {
    for (Index row = 0; row < truth.rows(); ++row) {
      if (truth.is_missing(row)) continue;
      const double exposure = some.exposure.cols() > 0 ? some.exposure[0].number(row) : 1;
      found.push_back({truth.number(row), exposure * outputs(row, 0), 0, 1, exposure});
    }
    return found;
  }
  const Column classes = truth.to_categories();
  const std::vector<std::int32_t> labels = match_levels(classes, info.labels);
  const std::vector<std::int32_t> chosen = model.classify(outputs);
  const Matrix probabilities = model.probabilities(outputs);
  for (Index row = 0; row < truth.rows(); ++row) {
    const std::int32_t label = classes.is_missing(row) ? -1 : labels[classes.code(row)];
    if (label < 0) continue;
    found.push_back({static_cast<double>(label), static_cast<double>(chosen[row]),
                     probabilities(row, probabilities.cols() == 2 ? 1 : chosen[row])});
  }
  return found;
}

std::string given_rows(const Model& model, const Dataset& rows, const PageFacts& facts,
                       const Options& options, const Monitor& monitor) {
  std::vector<std::string> warnings;
  std::map<std::string, double> found = evaluate(model, rows, options, monitor, &warnings);
  const bool classes = model.info().task == Task::classification;
  return fmt::format(
             "<h2>The given rows</h2>\n<p>On these {} rows the model has {}. If it was fitted on "
             "them, new rows will do worse.</p>\n",
             rows.targets.rows(),
             figure(model.info(),
                    found[has_own_error(model.info()) ? error_name(model.info().loss) : "mse"],
                    classes ? std::optional(found["accuracy"]) : std::nullopt,
                    found["standard_error"])) +
         notes(warnings, facts.flags) +
         errors(model.info(), found, outcomes(model, rows, options), "Given rows");
}

std::string importance_table(const ModelInfo& info, const std::vector<double>& shares) {
  std::vector<std::size_t> order(shares.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](auto a, auto b) { return shares[a] > shares[b]; });
  std::string text = fmt::format(
      "<h2>Importances</h2>\n<p>Each input's share of how much the predictions change when it is "
      "shuffled{}.</p>\n<div class=\"wide\"><table>\n",
      order.size() > kMostRows ? fmt::format(", for the first {} of {}", kMostRows, order.size())
                               : "");
  order.resize(std::min(order.size(), kMostRows));
  for (const std::size_t input : order) {
    text += fmt::format(
        "<tr><td>{}</td><td>{}</td><td style=\"width:65%\"><div "
        "style=\"background:#07b;height:1.3em;width:{:.1f}%\"></div></td></tr>\n",
        markup(info.inputs[input].name),
        info.inputs[input].used ? fmt::format("{:.1f}%", 100 * shares[input]) : "left out",
        100 * shares[input] / (shares[order[0]] + 1e-300));
  }
  return text + "</table></div>\n";
}

std::string progress(const ModelInfo& info, const PageFacts& facts) {
  const FitReport& fit = info.report;
  const bool classes = info.task == Task::classification;
  std::vector<SearchPoint> points = fit.search;
  if (points.empty() && facts.seconds) points = {{*facts.seconds, fit.loo_error.value_or(0)}};
  if (points.empty() || fit.left_out.empty()) return {};
  ChartSeries best{"Best model so far"};
  Axis axis{classes ? "Root mean squared error of the class scores" : "Root mean squared error", 0,
            1e-300};
  const bool own = has_own_error(info);
  if (own) axis.label = "Loss";
  for (const SearchPoint& point : points) {
    best.points.push_back(
        {std::max(point.seconds, 1e-6), own ? point.error : std::sqrt(point.error)});
    axis.high = std::max(axis.high, 1.1 * best.points.back().y);
  }
  const Chart chart{
      .title = "Left-out error",
      .x = {"Time spent", best.points.front().x / 2, best.points.back().x * 2, true, duration_text},
      .y = axis,
      .series = {best}};
  std::string text =
      fmt::format("<h2>Error against time</h2>\n<div class=\"wide\">{}</div>\n", to_svg(chart));
  if (fit.recipe.empty()) return text;
  return text + fmt::format("<p>To fit the same model again, add <code>{}</code></p>\n",
                            markup(facts.flags ? "--recipe " + fit.recipe
                                               : "recipe=\"" + fit.recipe + '"'));
}

}  // namespace

void write_report(const std::string& path, const Model& model, const Dataset& rows,
                  const PageFacts& facts, const Options& options, const Monitor& monitor) {
  const ModelInfo& info = model.info();
  if (method_of(info.options)->takes != Takes::rows)
    fail<UsageError>("a report is for models of tables, not for reservoirs");
  const bool series = !info.inputs.empty() && info.inputs[0].series;
  const std::vector<double> shares = importances(model, rows.inputs, options, monitor);
  std::string body = summary(info, facts) +
                     errors(info, info.report.measures, info.report.left_out, "Left-out rows");
  if (rows.targets.cols() > 0) body += given_rows(model, rows, facts, options, monitor);
  if (!series || shares.size() > 1) body += importance_table(info, shares);
  body += series ? stretch_figures(model, rows.inputs, options)
                 : effect_curves(model, rows.inputs, shares, options) + progress(info, facts);
  write_file(path, html_page("A model of " + facts.source, body));
}

}  // namespace randlearn
