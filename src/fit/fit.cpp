#include "randlearn/fit.h"

#include <cmath>

#include "core/fail.h"
#include "core/option_access.h"
#include "core/option_table.h"
#include "core/text.h"
#include "data/row_times.h"
#include "fit/internal_fit.h"
#include "fit/memory.h"
#include "fit/networks.h"
#include "fit/outlooks.h"
#include "fit/parts.h"
#include "methods/elm.h"
#include "methods/growing.h"
#include "methods/recurrent/fit_reservoir.h"
#include "model/model_state.h"
#include "model/sequences/step_order.h"

namespace randlearn {
namespace {

// A duration may be called "time" and a car has a "year", so such numbers are taken for the rows'
// times only if the rows follow them, forwards or backwards.
void put_in_time_order(const Table& inputs, RowSet& rows) {
  const std::optional<RowTimes> times = find_times(inputs);
  if (!times) return;
  const std::vector<double>& values = times->values;
  const std::string name = folded(inputs[times->columns[0]].name());
  const bool doubtful = !times->dated && (name == "time" || name == "year") && !(values[0] > 1e8);
  if (!doubtful || std::is_sorted(values.rbegin(), values.rend()))
    rows = rows.subset(time_order(inputs, *times, rows));
}

// An earlier model's neurons mean something only with its own encoder.
void keep_encoder(ModelParts& parts, const ModelState& start, const Table& inputs) {
  const auto same = [](const ColumnCode& a, const ColumnCode& b) {
    return a.levels == b.levels && std::abs(a.centre - b.centre) * a.scale <= 1e-6;
  };
  const std::vector<ColumnCode>& old = start.encoder.columns;
  const std::vector<ColumnCode>& now = parts.encoder.columns;
  if (parts.info.report.rows != start.info.report.rows ||
      !std::is_permutation(old.begin(), old.end(), now.begin(), now.end(), same)) {
    parts.info.report.warnings.push_back(
        fmt::format("{}: these are not the {} rows that the model was fitted on; it keeps its "
                    "encoder and its neurons, but the readout is fitted to these rows alone",
                    inputs.place(), start.info.report.rows));
  }
  parts.encoder = start.encoder;
}

ModelParts fit_parts(Context& context, const Dataset& data, const Options& options,
                     const ModelState* start, Clock::time_point since) {
  RowSet rows = weighted_rows(data.weights, data.inputs.rows());
  ModelParts parts;
  FitReport& report = parts.info.report;
  const Index given = rows.count;
  if (const std::string note = drop_untargeted(data.targets, rows); !note.empty())
    report.warnings.push_back(note);
  report.rows_without_target = given - rows.count;
  check_targets(data.inputs, data.targets, rows);
  if (rows.count < 2) refuse_few_rows(data.inputs, rows);
  const bool in_time = word_option(options, "validation") == "time";
  if (in_time) put_in_time_order(data.inputs, rows);
  const Targets targets(context.pool(), data.targets, options, rows);
  parts.encoder =
      fit_encoder(context.pool(), data.inputs, rows, encoder_rules(options), report.warnings);
  report.rows = rows.count;
  report.weighted = is_weighted(rows);
  if (start != nullptr) keep_encoder(parts, *start, data.inputs);
  require_fit_memory(context, options, {rows.count, parts.encoder.width(), targets.outputs()});

  const EncodedTable table(parts.encoder, data.inputs);
  if (!in_time && data.groups.cols() == 0)
    hold_copies_together(context, table, targets, options, rows, report);
  RowSampler sampler(table, rows);
  const Training training{table, targets, rows, sampler};
  const Outlooks outlooks(training, parts.encoder, options, data.groups.cols() > 0);
  Network network =
      fit_honestly(context, training, outlooks.with_time_to_spare(options),
                   {start != nullptr ? &start->layer : nullptr, data.groups, since}, parts);
  describe(parts.info, data.targets, targets, options);
  adopt_network(parts, training, options, std::move(network));
  outlooks.measure(context, options, since, parts);
  return parts;
}

// The hidden layer alone.
ModelParts draw_parts(Context& context, const Dataset& data, const Options& options) {
  if (word_option(options, "plasticity") == "loo") {
    fail<UsageError>("`plasticity` cannot be loo without targets; give it a mean");
  }
  const RowSet rows = weighted_rows(data.weights, data.inputs.rows());
  if (rows.count < 2) refuse_few_rows(data.inputs, rows);
  ModelParts parts{.info = {.task = Task::none, .options = saved_options(options)}};
  FitReport& report = parts.info.report;
  parts.encoder =
      fit_encoder(context.pool(), data.inputs, rows, encoder_rules(options), report.warnings);
  require_fit_memory(context, options, {rows.count, parts.encoder.width(), 0});
  const EncodedTable table(parts.encoder, data.inputs);
  RowSampler sampler(table, rows);
  Network network = fit_drawn_layer(context, table, sampler, options,
                                    [](Layer layer) { return Network{std::move(layer)}; });
  report.rows = rows.count;
  report.precision = word_option(options, "precision") == "float32" ? "float32" : "float64";
  report.plasticity_mean = network.plasticity_mean;
  parts.layer = std::move(network.layer);
  parts.coefficients = Matrix(0, parts.layer.neurons());
  return parts;
}

void check_groups(const Dataset& data, std::string_view method) {
  if (data.groups.cols() > 0 && method != "auto")
    fail<UsageError>("groups need a `method` of auto, not {}", method);
  if (data.groups.cols() > 1 ||
      (data.groups.cols() == 1 && data.groups.rows() != data.inputs.rows())) {
    fail<UsageError>("expected one group for each of {} rows, but got a {} x {} table",
                     data.inputs.rows(), data.groups.rows(), data.groups.cols());
  }
}

// With all rows at hand, and none of them summed up.
ModelParts parts_for(Context& context, const Dataset& given, const Options& options,
                     const ModelState* start, Clock::time_point since) {
  const std::string_view method = word_option(options, "method");
  const bool recurrent = is_among(method, reservoir_methods());
  const Dataset data = faded(recurrent ? oldest_first(given) : given, options,
                             [&](Index row) { return given.targets.rows() - 1 - row; });
  if (recurrent) return fit_reservoir(context, data, options);
  if (data.inputs.groups() != nullptr) {
    fail<UsageError>("{}: sequences and trees need a `method` of {}", data.inputs.place(),
                     one_of(reservoir_methods()));
  }
  return method == "features" ? draw_parts(context, data, options)
                              : fit_parts(context, data, options, start, since);
}

// A lone sequence cannot be split, and its start would be a poor sample of it.
bool is_worth_summing(const Block& all, const Options& options) {
  const Groups* groups = all.data.inputs.groups();
  return why_not_summed(options).empty() &&
         all.rows() > sample_capacity(options, all.data.inputs) &&
         (word_option(options, "method") != "esn" || (groups != nullptr && groups->count() > 1));
}

ModelParts sum_parts(Context& context, const Block& all, const Options& options,
                     std::optional<Learning>* rest) {
  Survey survey;
  survey.add(all, options, sample_capacity(options, all.data.inputs));
  const auto plan = std::make_shared<const Plan>(make_plan(context, survey, options, false));
  const auto run = [&](const Pass& pass) {
    return std::make_shared<const Tally>(tally_block(context, *plan, pass, all));
  };
  std::optional<Sums> sums;
  ModelParts parts =
      solve_by_passes(context, *plan, survey, options, run, rest != nullptr ? &sums : nullptr);
  if (sums) *rest = {options, std::move(survey), plan, std::move(*sums)};
  return parts;
}

// A copy of so few values costs next to nothing beside their fit.
void keep_rows(const Block& all, const Options& options, std::optional<Learning>& rest) {
  constexpr Index kMostCells = 2'000'000;
  const Table& inputs = all.data.inputs;
  if (!why_not_summed(options).empty() || all.rows() * (inputs.cols() + 1) > kMostCells) return;
  rest = {options};
  rest->survey.add(all, options, std::max(all.rows(), sample_capacity(options, inputs, true)));
}

Model fit_from(const ModelState* start, const Dataset& data, const Options& options,
               const Monitor& monitor, Clock::time_point since = Clock::now(),
               std::optional<Learning>* rest = nullptr) {
  const std::string_view method = word_option(options, "method");
  if (is_among(method, projection_methods())) {
    fail<UsageError>("`method` {} makes a projection, not a model; a model's is {}", method,
                     one_of(learning_methods()));
  }
  if (method == "forecast") fail<UsageError>("`method` forecast belongs to a Forecaster");
  refuse_idle_options(options);
  check_groups(data, method);
  FitSession session(options, monitor);
  try {
    const Block all{data};
    if (is_worth_summing(all, options))
      return model_of(sum_parts(session.context, all, options, rest));
    Model model = model_of(parts_for(session.context, data, options, start, since));
    if (rest != nullptr) keep_rows(all, options, *rest);
    return model;
  } catch (const std::bad_alloc&) {
    fail<Error>(
        "there is not enough memory for this fit; lower `n_neurons` or `cache_mb`, or set "
        "`sketch_size`");
  }
}

}  // namespace

FitSession::FitSession(const Options& options, const Monitor& monitor) : context(options, monitor) {
  context.capacity() = capacity_of(context);
  if (const auto megabytes = integer_option(options, "cache_mb"))
    context.capacity().cache_bytes = *megabytes * 1'000'000;
  backend = make_backend<float>(context);
}

ModelParts fit_surveyed(Context& context, Survey& survey, const Options& options,
                        Clock::time_point since) {
  const Dataset data = survey.sampled_rows();
  check_groups(data, word_option(options, "method"));
  ModelParts parts = parts_for(context, data, options, nullptr, since);
  for (std::string& warning : survey.warnings())
    parts.info.report.warnings.push_back(std::move(warning));
  return parts;
}

Model fit(const Dataset& data, const Options& options, const Monitor& monitor) {
  return fit_from(nullptr, data, options, monitor);
}

Model fit_since(Clock::time_point start, const Dataset& data, const Options& options,
                const Monitor& monitor, std::optional<Learning>* rest) {
  return fit_from(nullptr, data, options, monitor, start, rest);
}

Model grow(const Model& model, const Dataset& data, const Options& changes,
           const Monitor& monitor) {
  const Options& old = model.info().options;
  Options options = old;
  for (const OptionSpec& spec : option_table()) {
    if (changes.is_set(spec.name)) options.set(spec.name, changes[spec.name]);
  }
  for (const std::string_view method :
       {word_option(old, "method"), word_option(options, "method")}) {
    if (!is_growing(method))
      fail<UsageError>("only a `method` of em-elm or eem-elm can grow, not {}", method);
  }
  if (word_option(options, "method") == "em-elm" && !changes.is_set("n_candidates"))
    options.set("n_candidates", 1);
  if (encoder_rules(options).scaling != state_of(model).encoder.scaling) {
    fail<UsageError>("`scaling` cannot change while a model grows; it was {}",
                     to_string(old["scaling"]));
  }
  return fit_from(&state_of(model), data, options, monitor);
}

}  // namespace randlearn
