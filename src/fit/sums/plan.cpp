#include "fit/sums/plan.h"

#include <limits>

#include "core/fail.h"
#include "core/machine.h"
#include "core/option_access.h"
#include "core/option_table.h"
#include "core/text.h"
#include "data/roles.h"
#include "data/sparse.h"
#include "data/split.h"
#include "fit/memory.h"
#include "fit/parts.h"
#include "fit/sums/row_compression.h"
#include "methods/elm.h"
#include "methods/members.h"
#include "methods/recurrent/readouts.h"
#include "methods/recurrent/sums.h"
#include "random/stream.h"
#include "readout/map_problem.h"

namespace randlearn {
namespace {

// A column that numbers all rows has gaps in the sample. Without them, the encoder knows it.
Table renumbered(const Table& inputs, const std::vector<Index>& positions) {
  if (SparseLayout::of(inputs.columns())) return inputs;
  std::vector<Column> columns = inputs.columns();
  for (Column& column : columns) {
    if (column.is_categorical() || column.reading() != Reading::automatic) continue;
    const double start = column.number(0) - static_cast<double>(positions[0]);
    std::vector<double> numbers;
    for (Index row = 0;
         row < column.rows() && column.number(row) == start + static_cast<double>(positions[row]);
         ++row)
      numbers.push_back(start + static_cast<double>(row));
    if (std::ssize(numbers) == column.rows() && (start == 0 || start == 1) &&
        !is_time_name(column.name()))
      column = Column::numbers(column.name(), std::move(numbers)).read_as(Reading::automatic);
  }
  return Table(std::move(columns), inputs.source(), {inputs.lines().begin(), inputs.lines().end()});
}

// What is tuned besides the penalty is tuned on the sample alone.
PlannedMap draw_map(Context& context, const Training& training, const Options& options) {
  const bool sized = !is_compressive(options) || integer_option(options, "sketch_size");
  Network network = sized && word_option(options, "plasticity") != "loo"
                        ? fit_drawn_layer(context, training.table, training.sampler, options,
                                          [](Layer layer) { return Network{std::move(layer)}; })
                        : fit_elm(context, training, options);
  PlannedMap map{.layer = std::move(network.layer), .plasticity_mean = network.plasticity_mean};
  const LayerProblem problem(training, map.layer, training.rows);
  map.shift = problem.facts().shift;
  map.magnitude = problem.facts().magnitude;
  if (!is_compressive(options)) return map;
  const CompressiveSettings settings = sampled_settings(context, training, map.layer, options);
  map.basis =
      matrix_of(compressive_basis(context, problem, ridge_settings(training, options), settings,
                                  sized ? *settings.size : network.sketch_size.value()));
  return map;
}

void choose_rungs(Context& context, Plan& plan, const Dataset& sample, const Survey& survey) {
  const std::vector<Options> options = map_options(plan.options());
  for (std::size_t m = 0; m < options.size(); ++m) {
    const Index count =
        std::min(sample.inputs.rows(), std::max<Index>(2000, 4 * plan.maps[m].features()));
    const Dataset few = take_rows(sample, spread_sample(sample.inputs.rows(), count, 0));
    PlannedRows rows(plan, few, {});
    if (rows.rows().count < 2) return;
    const RidgeSettings settings = ridge_settings(rows.training(plan.unit), options[m]);
    plan.maps[m].rung = first_rung(context, *rows.problem(plan.maps[m], rows.rows().count),
                                   survey.usable, settings);
  }
}

Plan plan_table(Context& context, Survey& survey, const Options& options, bool open) {
  Plan plan;
  const SampledRows sample(survey);
  const Dataset& data = sample.data;
  RowSet rows = usable_rows(faded(data, options, sample.age));
  if (rows.count < 2) refuse_few_rows(data.inputs, rows);
  plan.unit = survey.weight / static_cast<double>(survey.usable);
  if (survey.classifies()) {
    refuse_unfit_targets(data.targets, options, rows);
    code_classes(context, plan, survey, options, false, open);
  } else {
    plan.targets =
        Targets(context.pool(), data.targets, Options(options).set("task", "regression"), rows)
            .code();
  }
  const Targets targets(data.targets, plan.targets, rows);
  if (rows.count < 2) refuse_few_rows(data.inputs, rows);
  describe(plan.model.info, data.targets, targets, options);
  EncoderRules rules = encoder_rules(options);
  rules.ranges = survey.ranges;
  const Encoder& encoder = plan.model.encoder =
      fit_encoder(context.pool(), renumbered(data.inputs, sample.positions), rows, rules,
                  plan.model.info.report.warnings);
  require_fit_memory(context, options, {rows.count, encoder.width(), targets.outputs()});

  const EncodedTable table(encoder, data.inputs);
  RowSampler sampler(table, rows);
  double bytes = 0;
  for (const Options& own : map_options(options)) {
    plan.maps.push_back(draw_map(context, {table, targets, rows, sampler}, own));
    bytes += 16 * std::pow(static_cast<double>(plan.cols(plan.maps.back())), 2);
  }
  if (plan.maps.size() > 1)
    require_memory(bytes, "summing all members", "lower `n_members` or `n_neurons`");
  if (word_option(options, "precision") == "float32") {
    for (PlannedMap& map : plan.maps) map.rung = Rung::float32;
  } else if (!open && real_option(options, "forgetting") == 1.0 &&
             !chooses_row_compression(plan, survey, options)) {
    choose_rungs(context, plan, data, survey);
  }
  return plan;
}

}  // namespace

std::string why_not_summed(const Options& options) {
  const std::string_view method = word_option(options, "method");
  if (!is_among(method, summed_methods()))
    return fmt::format("the `method` must be {}, not {}", one_of(summed_methods()), method);
  if (method == "esn" && has_special_readout(options))
    return "a reservoir must have a plain ridge `readout`, without a `sketch`";
  if (is_compressive(options) && word_option(options, "sketch_basis") == "full")
    return "`sketch_basis` cannot be full";
  return {};
}

void require_summed(const Options& options, std::string_view who) {
  if (const std::string why = why_not_summed(options); !why.empty())
    fail<UsageError>("for {}, {}", who, why);
  refuse_idle_options(options);
}

void require_one_pass(const Options& options, std::string_view who) {
  require_summed(options, who);
  for (const auto& [name, value] : {std::pair("solver", "cg"), std::pair("loo_rows", "all"),
                                    std::pair("class_weight", "balanced")}) {
    if (word_option(options, name) == value)
      fail<UsageError>("`{}` cannot be {} for {}, since that sees each row only once", name, value,
                       who);
  }
}

void code_classes(Context& context, Plan& plan, const Survey& survey, const Options& options,
                  bool per_sequence, bool open) {
  const Column& classes = survey.classes[0];
  if (open) {
    if (const auto* factors = std::get_if<ClassWeights>(&options["class_weight"]))
      plan.targets.factors = *factors;
    return plan.targets.set_labels(classes.levels(), classes.label_type());
  }
  RowSet rows{classes.rows()};
  rows.reweight([&](Index row) { return survey.class_totals[row][per_sequence ? 1 : 0]; });
  plan.targets = Targets(context.pool(), Table({classes}, survey.sample.rows().targets.source()),
                         Options(options).set("task", "classification"), rows)
                     .code();
  plan.targets.set_labels(plan.targets.labels, plan.targets.label_type);
  plan.unit =
      rows.total_weight() / static_cast<double>(per_sequence ? survey.sequences : survey.usable);
}

std::vector<Options> map_options(const Options& options) {
  return word_option(options, "method") == "ensemble" ? plan_members(options)
                                                      : std::vector{options};
}

Plan make_plan(Context& context, Survey& survey, const Options& options, bool open) try {
  const bool recurrent = word_option(options, "method") == "esn";
  if (!recurrent) check_scoring(options);
  Plan plan = recurrent ? plan_reservoir(context, survey, options, open)
                        : plan_table(context, survey, options, open);
  if (survey.complete()) return plan;
  plan.model.info.report.sample_rows = std::min(survey.sample.size(), survey.usable);
  // Rows that are yet to come may lie anywhere.
  for (ColumnCode& code : plan.model.encoder.columns) {
    if (open) code.low = -(code.high = std::numeric_limits<double>::max());
  }
  return plan;
} catch (const DataError& error) {
  const std::string_view message = error.what();
  const bool by_position = message.starts_with("row ") || message.starts_with("sequence ");
  if (!survey.complete() && survey.sequences > 0 &&
      message.find("only one class") != std::string_view::npos) {
    fail<DataError>(
        "{} in the sample of {} steps that tunes the reservoir; mix the classes, or raise "
        "`sample_rows`",
        message, survey.sample.size());
  }
  if (survey.complete() || !by_position) throw;
  fail<DataError>("in a sample of the rows, {}", message);
}

PlannedRows::PlannedRows(const Plan& plan, const Dataset& data, const Age& age)
    : rows_(usable_rows(faded(data, plan.options(), age))),
      targets_(data.targets, plan.targets, rows_),
      table_(plan.model.encoder, data.inputs),
      sampler_(table_, rows_) {}

std::shared_ptr<const Problem> PlannedRows::problem(const PlannedMap& map, Index rows) const {
  const Training& training = training_.value();
  Problem::Facts facts{
      rows, map.shift, map.magnitude, targets_.scales(), rows_.weights, map.layer.inputs() > 48};
  if (training.unit != 1) facts.weights.resize(rows_.count, 1);
  for (double& weight : facts.weights) weight /= training.unit;
  const auto whole =
      std::make_shared<const LayerProblem>(training, map.layer, rows_, std::move(facts));
  if (map.basis.rows() == 0) return whole;
  return {projected(*whole, view_of(map.basis)).release(),
          [whole](const Problem* narrow) { delete narrow; }};
}

SampledRows::SampledRows(Survey& survey) : data(survey.sampled_rows()) {
  for (const RowSample::Mark& mark : survey.sample.marks()) positions.push_back(mark.position);
  age = [positions = positions, last = survey.rows - 1](Index row) {
    return last - positions[row];
  };
}

}  // namespace randlearn
