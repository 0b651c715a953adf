#include "report.h"

#include <fmt/core.h>

#include <cmath>

#include "core/file.h"
#include "core/option_access.h"
#include "core/text.h"
#include "output.h"

namespace randlearn::cli {
namespace {

Report members_report(const std::vector<MemberInfo>& members, bool of_auto) {
  Report list;
  for (const MemberInfo& member : members) {
    list.push_back({{"weight", member.weight},
                    {"n_neurons", member.n_neurons},
                    {"activation", member.activation},
                    {"weight_scale", member.weight_scale},
                    {"random_state", member.random_state},
                    {"alpha", member.alpha},
                    {"loo_error", member.loo_error}});
    if (!of_auto) continue;
    list.back().erase("weight_scale");
    list.back().erase("random_state");
  }
  return list;
}

Report outlook_report(const std::optional<Outlook>& outlook) {
  if (!outlook) return {};
  return {{"column", outlook->column},
          {"rows", outlook->rows},
          {"error", outlook->error},
          {"rmse", outlook->accuracy ? Report() : Report(std::sqrt(outlook->error))},
          {"accuracy", or_null(outlook->accuracy)},
          {"standard_error", outlook->standard_error}};
}

void add_reservoir(Report& report, const ModelInfo& info) {
  const FitReport& fit = info.report;
  const bool trees = info.options["method"] == OptionValue("tree-esn");
  const bool has_root = info.task == Task::regression && fit.validation_error;
  if (!fit.loo_error) report["loo_rows"] = nullptr;
  report[trees ? "trees" : "sequences"] = fit.sequences;
  if (!trees) report["per"] = info.per_sequence ? "sequence" : "step";
  report["mapping"] = info.per_sequence ? Report(fit.mapping) : Report();
  if (trees) report["children"] = fit.ordered ? "ordered" : "unordered";
  report["washout"] = or_null(fit.washout);
  report["validation_rows"] = fit.validation_error ? Report(fit.validation_rows) : Report();
  report["validation_error"] = or_null(fit.validation_error);
  report["validation_rmse"] = has_root ? Report(std::sqrt(*fit.validation_error)) : Report();
  report["validation_accuracy"] = or_null(fit.validation_accuracy);
  report["settings"] = fit.settings;
}

std::string scalar_text(const Report& value) {
  if (value.is_number_float()) return fmt::format("{:.6g}", value.get<double>());
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (!value.is_string()) return value.is_null() ? "" : value.dump();
  const auto& text = value.get_ref<const std::string&>();
  const auto is_control = [](unsigned char c) { return c < ' '; };
  return std::any_of(text.begin(), text.end(), is_control) ? quote(text) : text;
}

std::string cell_text(const Report& value) {
  constexpr std::size_t kMostItems = 12;
  if (!value.is_array()) return scalar_text(value);
  std::string text;
  for (std::size_t i = 0; i < std::min(value.size(), kMostItems); ++i) {
    text += (i > 0 ? ", " : "") + scalar_text(value[i]);
  }
  return value.size() > kMostItems ? fmt::format("{}, ... ({} in all)", text, value.size()) : text;
}

using Grid = std::vector<std::vector<std::string>>;

std::string aligned(const Grid& grid) {
  std::vector<std::size_t> widths;
  for (const auto& row : grid) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t col = 0; col < row.size(); ++col) {
      widths[col] = std::max(widths[col], row[col].size());
    }
  }
  std::string text;
  for (const auto& row : grid) {
    std::string line;
    for (std::size_t col = 0; col < row.size(); ++col) {
      line += fmt::format("{:<{}}  ", row[col], widths[col]);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

Grid fields_of(const Report& object) {
  Grid grid;
  for (const auto& [name, value] : object.items()) {
    const bool nested =
        value.is_object() || (value.is_array() && !value.empty() && value[0].is_object());
    if (!nested && !cell_text(value).empty()) grid.push_back({name, cell_text(value)});
  }
  return grid;
}

Grid table_of(const Report& objects) {
  Grid grid(1);
  for (const auto& field : objects[0].items()) grid[0].push_back(field.key());
  for (const Report& object : objects) {
    grid.emplace_back();
    for (const Report& value : object) grid.back().push_back(cell_text(value));
  }
  return grid;
}

std::string text_of(const Report& report) {
  std::string text = aligned(fields_of(report));
  for (const auto& [name, value] : report.items()) {
    if (value.is_object()) text += fmt::format("\n{}:\n{}", name, aligned(fields_of(value)));
    if (value.is_array() && !value.empty() && value[0].is_object()) {
      text += fmt::format("\n{}:\n{}", name, aligned(table_of(value)));
    }
  }
  return text;
}

}  // namespace

void declare_json(Arguments& arguments, bool& json) {
  arguments.flag("--json", json, "Print one JSON object.");
}

std::string printed(const Report& report, bool json) {
  if (!json) return text_of(report);
  Report whole = report;
  if (!whole.contains("warnings")) whole["warnings"] = warnings_so_far();
  return whole.dump(-1, ' ', false, Report::error_handler_t::replace) + '\n';
}

void print(const Report& report, bool json) { write_file("-", printed(report, json)); }

Report projection_report(const ProjectionInfo& info) {
  const bool measured = info.distortion.pairs > 0;
  return {{"method", to_string(info.options["method"])},
          {"rows", info.rows},
          {"columns", info.inputs},
          {"dim", info.outputs},
          {"pairs", info.distortion.pairs},
          {"max_distortion", measured ? Report(info.distortion.largest) : Report()},
          {"rms_distortion", measured ? Report(info.distortion.rms) : Report()}};
}

Report forecaster_report(const ForecasterInfo& info) {
  const Backtest& backtest = info.backtest;
  Report report = {{"method", "forecast"},
                   {"rows", info.rows},
                   {"season", info.season},
                   {"predicts", info.members},
                   {"backtest_origins", backtest.origins},
                   {"backtest_horizon", backtest.horizon}};
  for (std::size_t k = 0; k < info.channels.size(); ++k) {
    report["channels"].push_back(
        {{"name", info.channels[k]},
         {"backtest_mae", backtest.error[k]},
         {"standard_error",
          k < backtest.standard_error.size() ? Report(backtest.standard_error[k]) : Report()},
         {"naive_mae", backtest.naive_error[k]},
         {"seasonal_naive_mae", backtest.seasonal_naive_error[k]},
         {"naive_share", info.naive_shares[k]}});
  }
  return report;
}

Report fit_report(const ModelInfo& info) {
  const FitReport& fit = info.report;
  const bool regression = info.task == Task::regression;
  if (info.task == Task::none) {
    return {{"method", "features"},
            {"rows", fit.rows},
            {"neurons", info.neurons},
            {"precision", fit.precision}};
  }
  Report report = {
      {"task", regression ? "regression" : "classification"},
      {"method", to_string(info.options["method"])},
      {"targets", info.targets},
      {"classes", regression ? Report() : Report(info.labels)},
      {"rows", fit.rows},
      {"rows_without_target",
       fit.rows_without_target > 0 ? Report(fit.rows_without_target) : Report()},
      {"neurons", info.neurons},
      {"stopped_by", fit.stopped_by.empty() ? Report() : Report(fit.stopped_by)},
      {"sketch_size", or_null(fit.sketch_size)},
      {"plasticity_mean", or_null(fit.plasticity_mean)},
      {"alpha", fit.alpha},
      {"alpha_at_edge", fit.alpha_at_edge},
      {"C", or_null(fit.cost)},
      {"epsilon", or_null(fit.epsilon)},
      {"support_vectors", or_null(fit.support_vectors)},
      {"solver", fit.solver},
      {"precision", fit.precision},
      {"sample_rows", fit.sample_rows > 0 ? Report(fit.sample_rows) : Report()},
      {"loo_rows", fit.loo_rows},
      {"loo_error", or_null(fit.loo_error)},
      {"loo_rmse", regression && fit.loo_error ? Report(std::sqrt(*fit.loo_error)) : Report()},
      {"loo_accuracy", or_null(fit.loo_accuracy)},
      {"standard_error", or_null(fit.standard_error)},
      {"baseline_rmse",
       regression && fit.baseline_error ? Report(std::sqrt(*fit.baseline_error)) : Report()},
      {"baseline_accuracy", or_null(fit.baseline_accuracy)},
      {"weighted", fit.weighted},
      {"copies", fit.copies > 0 ? Report(fit.copies) : Report()},
      {"later_rows", outlook_report(fit.later_rows)},
      {"new_entity", outlook_report(fit.new_entity)},
      {"recipe", fit.recipe.empty() ? Report() : Report(fit.recipe)},
      {"members", members_report(fit.members, !fit.recipe.empty())}};
  if (fit.sequences > 0) add_reservoir(report, info);
  return report;
}

void print_fit(const ModelInfo& info, double seconds, bool json) {
  const FitReport& fit = info.report;
  warn(fit.warnings);
  Report report = fit_report(info);
  report["fit_seconds"] = seconds;
  print(report, json);
  if (fit.sample_rows == 0 || fit.loo_rows == fit.rows || !(fit.loo_error || fit.validation_error))
    return;
  const bool could_score = word_option(info.options, "method") == "elm";
  complain("note",
           fmt::format("the model is fitted to all rows, but {} from a sample of {}{}",
                       real_option(info.options, "alpha") ? "its error comes"
                                                          : "the penalty and the error come",
                       fit.sequences > 0 ? fit.sample_rows : fit.loo_rows,
                       could_score ? "; `loo_rows` all scores every row of a file" : ""));
}

}  // namespace randlearn::cli
