#include "report/summaries.h"

#include <fmt/core.h>

#include <cmath>

#include "core/option_table.h"
#include "fit/method.h"
#include "model/measures.h"
#include "report/command_line.h"

namespace randlearn {
namespace {

const char* task_name(Task task) {
  return std::array{"regression", "classification", "none"}[static_cast<int>(task)];
}

Report members_report(const std::vector<MemberInfo>& members) {
  Report list = Report::array();
  for (const MemberInfo& member : members) {
    list.push_back({{"weight", member.weight},
                    {"n_neurons", member.n_neurons},
                    {"activation", member.activation},
                    {"weight_scale", member.weight_scale},
                    {"random_state", member.random_state},
                    {"alpha", member.alpha},
                    {"loo_error", member.loo_error}});
  }
  return list;
}

Report outlook_report(const std::optional<Outlook>& outlook, bool squares) {
  if (!outlook) return {};
  return {{"column", outlook->column},
          {"rows", outlook->rows},
          {"error", outlook->error},
          {"rmse", squares ? Report(std::sqrt(outlook->error)) : Report()},
          {"accuracy", or_null(outlook->accuracy)},
          {"standard_error", outlook->standard_error}};
}

template <class... Types>
Report report_of(const std::variant<Types...>& value) {
  const auto convert = [&]<class T>(const T& held) -> Report {
    if constexpr (std::is_same_v<T, std::monostate>) {
      return nullptr;
    } else if constexpr (std::is_same_v<T, Matrix>) {
      return to_string(held);
    } else {
      return held;
    }
  };
  return std::visit(convert, value);
}

void add_figures(Report& report, const ModelInfo& info) {
  for (const auto& [name, figure] : method_of(info.options)->figures(info))
    report[name] = report_of(figure);
}

const char* use_of(const InputInfo& input) {
  if (!input.used) return "left_out";
  if (input.series) return "series";
  if (input.text) return "text";
  if (input.frequency) return input.effects ? "effects" : "frequency";
  if (input.categorical) return "category";
  return input.date ? "date" : "number";
}

// For each use that is made of any, the names of the columns, or else their positions.
Report uses_report(const ModelInfo& info) {
  const auto name_at = [&](Index col) {
    return info.inputs[col].name.empty() ? std::to_string(col) : info.inputs[col].name;
  };
  Report uses = Report::object();
  for (Index col = 0; col < std::ssize(info.inputs); ++col)
    uses[use_of(info.inputs[col])].push_back(name_at(col));
  for (Index col = 0; col < std::ssize(info.inputs); ++col) {
    for (const Index other : info.inputs[col].partners)
      uses["pairs"].push_back(name_at(col) + " & " + name_at(other));
  }
  return uses;
}

Report common_fields(const ModelInfo& info) {
  const FitReport& fit = info.report;
  const bool regression = info.task == Task::regression;
  const bool squares = regression && !has_own_error(info);
  Report fields = {
      {"task", task_name(info.task)},
      {"method", method_kind(info.options).name},
      {"loss", info.loss.name},
      {"exposure", or_null(info.exposure)},
      {"targets", info.targets},
      {"classes", regression ? Report() : Report(info.labels)},
      {"rows", fit.rows},
      {"rows_without_target", fit.rows_without_target},
      {"neurons", info.neurons},

      {"sketch_size", or_null(fit.sketch_size)},
      {"plasticity_mean", or_null(fit.plasticity_mean)},
      {"alpha", fit.alpha},
      {"alpha_at_edge", fit.alpha_at_edge},

      {"solver", fit.solver},
      {"precision", fit.precision},
      {"sample_rows", fit.sample_rows},
      {"loo_rows", fit.loo_rows},
      {"loo_error", or_null(fit.loo_error)},
      {"loo_rmse", squares && fit.loo_error ? Report(std::sqrt(*fit.loo_error)) : Report()},
      {"loo_accuracy", or_null(fit.loo_accuracy)},
      {"standard_error", or_null(fit.standard_error)},
      {"baseline_rmse",
       squares && fit.baseline_error ? Report(std::sqrt(*fit.baseline_error)) : Report()},
      {"baseline_accuracy", or_null(fit.baseline_accuracy)},
      {"weighted", fit.weighted},
      {"copies", fit.copies},
      {"later_rows", outlook_report(fit.later_rows, squares)},
      {"new_entity", outlook_report(fit.new_entity, squares)},

      {"members", members_report(fit.members)}};
  if (!fit.recipe.empty()) fields["used_as"] = uses_report(info);
  if (info.loss.name == "huber") fields["huber_width"] = info.loss.width;
  for (const auto& [name, value] : fit.measures)
    fields[name.starts_with("baseline_") ? name : "loo_" + name] = value;
  return fields;
}

void add_spread(Report& row, const std::string& name, const Quartiles& spread) {
  row[name] = spread.median;
  row[name + "_q1"] = spread.low;
  row[name + "_q3"] = spread.high;
  row[name + "_mean"] = spread.mean;
}

Report numbers_of(const Standing& standing, const DataFiles& data) {
  const Options& options = standing.contestant.options;
  Report row = {{"model", standing.contestant.series},
                {"method", method_kind(options).name},
                {"neurons", std::get<Index>(options["n_neurons"])},
                {"sketch", report_of(options["sketch"])},
                {"sketch_size", report_of(options["sketch_size"])}};
  add_spread(row, "test_error", standing.error);
  for (std::size_t cost = 0; cost < kCosts.size(); ++cost)
    add_spread(row, kCosts[cost], standing.costs[cost]);
  for (std::size_t cost = 0; cost < kCosts.size(); ++cost)
    row[std::string(kCosts[cost]) + "_front"] = standing.on_front[cost];
  row["command"] = fit_command_line(data, options);
  return row;
}

}  // namespace

Report projection_report(const ProjectionInfo& info) {
  const bool measured = info.distortion.pairs > 0;
  return {{"method", method_kind(info.options).name},
          {"rows", info.rows},
          {"columns", info.inputs},
          {"dim", info.outputs},
          {"pairs", info.distortion.pairs},
          {"max_distortion", measured ? Report(info.distortion.largest) : Report()},
          {"rms_distortion", measured ? Report(info.distortion.rms) : Report()}};
}

Report forecaster_report(const ForecasterInfo& info) {
  const Backtest& backtest = info.backtest;
  Report report = {{"method", method_kind(info.options).name},
                   {"series", info.id_columns.empty() ? Report() : Report(info.series)},
                   {"rows", info.rows},
                   {"season", info.season},
                   {"seasons", info.seasons.size() > 1 ? Report(info.seasons) : Report()},
                   {"known_ahead", info.known_ahead},
                   {"past_inputs", info.past_inputs},
                   {"fixed_inputs", info.fixed_inputs},
                   {"predicts", info.members},
                   {"backtest_origins", backtest.origins},
                   {"backtest_horizon", backtest.horizon}};
  for (std::size_t k = 0; k < info.channels.size(); ++k) {
    const auto figure = [k](const std::vector<double>& all) {
      return k < all.size() && !std::isnan(all[k]) ? Report(all[k]) : Report();
    };
    report["channels"].push_back({{"name", info.channels[k]},
                                  {"backtest_mae", figure(backtest.error)},
                                  {"standard_error", figure(backtest.standard_error)},
                                  {"naive_mae", figure(backtest.naive_error)},
                                  {"seasonal_naive_mae", figure(backtest.seasonal_naive_error)},
                                  {"mase", figure(backtest.mase)},
                                  {"seasonal_naive_mase", figure(backtest.seasonal_naive_mase)}});
  }
  return report;
}

Report fit_report(const ModelInfo& info) {
  const FitReport& fit = info.report;
  if (info.task == Task::none) {
    return {{"method", method_kind(info.options).name},
            {"rows", fit.rows},
            {"neurons", info.neurons},
            {"precision", fit.precision}};
  }
  Report report = common_fields(info);
  for (const char* count : {"rows_without_target", "sample_rows", "copies"}) {
    if (report[count] == 0) report[count] = nullptr;
  }
  for (Report& member : report["members"]) {
    if (fit.recipe.empty()) break;
    member.erase("weight_scale");
    member.erase("random_state");
  }
  if (fit.members.empty()) report["members"] = nullptr;
  add_figures(report, info);
  return report;
}

Report full_fit_report(const ModelInfo& info) {
  const FitReport& fit = info.report;
  Report report = common_fields(info);
  add_figures(report, info);
  report.update({{"loo_rows", fit.loo_rows},
                 {"baseline_error", or_null(fit.baseline_error)},
                 {"dropped_members", members_report(fit.dropped_members)},
                 {"path", Report::object()},
                 {"settings", fit.settings},
                 {"ordered", fit.ordered},
                 {"washout", or_null(fit.washout)},
                 {"sequences", fit.sequences},
                 {"validation_error", or_null(fit.validation_error)},
                 {"validation_accuracy", or_null(fit.validation_accuracy)},
                 {"validation_rows", fit.validation_rows},
                 {"mapping", or_null(fit.mapping)}});
  Report& path = report["path"];
  for (const PathStep& step : fit.path) {
    path["neurons"].push_back(step.neurons);
    path["training_error"].push_back(step.training_error);
    path["loo_error"].push_back(or_null(step.loo_error));
  }
  return report;
}

std::string sample_note(const ModelInfo& info) {
  const FitReport& fit = info.report;
  if (fit.sample_rows == 0 || fit.loo_rows == fit.rows || !(fit.loo_error || fit.validation_error))
    return {};
  const bool tuned =
      info.options.is_set("alpha") && !std::holds_alternative<double>(info.options["alpha"]);
  return fmt::format("the model is fitted to all rows, but {} from a sample of {}{}",
                     tuned ? "the penalty and the error come" : "its error comes",
                     fit.sequences > 0 ? fit.sample_rows : fit.loo_rows,
                     info.options.is_set("loo_rows") && fit.solver != "l-bfgs"
                         ? "; `loo_rows` all scores every row of a file"
                         : "");
}

Report model_report(const ModelInfo& info) {
  Report report = fit_report(info);
  report["warnings"] = info.report.warnings;
  for (const InputInfo& input : info.inputs) {
    const char* type = input.date ? "date" : "number";
    if (input.series) type = "series";
    report["inputs"].push_back({{"name", input.name},
                                {"type", input.categorical ? "category" : type},
                                {"used", input.used},
                                {"used_as", use_of(input)},
                                {"levels", input.levels}});
  }
  for (const KnownOption& spec : option_table()) {
    const OptionValue& value = info.options[spec.name];
    if (!spec.saved || !spec.applies_to(method_kind(info.options).name)) continue;
    report["options"][std::string(spec.name)] =
        std::holds_alternative<ClassWeights>(value) ? Report(to_string(value)) : report_of(value);
  }
  return report;
}

Report diagnostics_report(const Diagnostics& found) {
  Report report;
  if (const auto& conditions = found.conditions) {
    report = {{"spectral_radius", conditions->spectral_radius},
              {"leaky_radius", conditions->leaky_radius},
              {"spectral_norm", conditions->spectral_norm},
              {"absolute_radius", conditions->absolute_radius},
              {"scaled_norm", conditions->scaled_norm},
              {"echo_states", conditions->verdict}};
  }
  report["suggested_washout"] = or_null(found.washout);
  report["memory_capacity"] = or_null(found.memory_capacity);
  report["effective_dimension"] = found.effective_dimension;
  report["variance_shares"] = found.variance_shares;
  return report;
}

Report race_report(const RaceResult& result, const DataFiles& data) {
  Report report = {{"task", task_name(result.data.task)},
                   {"targets", result.data.targets},
                   {"metric", result.data.task == Task::regression ? "mse" : "error_rate"},
                   {"train_rows", result.train_rows},
                   {"test_rows", result.test_rows},
                   {"splits", result.splits},
                   {"threads", result.threads},
                   {"notes", Report::array()}};
  for (const std::string& note : result.notes) report["notes"].push_back(with_flags(note));
  for (const Standing& standing : result.standings)
    report["models"].push_back(numbers_of(standing, data));
  return report;
}

}  // namespace randlearn
