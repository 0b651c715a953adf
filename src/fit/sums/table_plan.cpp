#include "fit/sums/table_plan.h"

#include "core/machine.h"
#include "core/side_by_side.h"
#include "data/roles.h"
#include "data/sparse.h"
#include "data/split.h"
#include "fit/sums/row_compression.h"
#include "random/stream.h"
#include "readout/byte_sums.h"
#include "readout/conjugate.h"
#include "readout/loss_rows.h"
#include "readout/map_problem.h"
#include "readout/rungs.h"
#include "readout/spectral.h"

namespace randlearn {
namespace {

// A column that numbers all rows has gaps in the sample. Without them, the encoder knows it. One
// that the encoder would keep must keep its values too, since they set its scale.
Table renumbered(const Table& inputs, const std::vector<Index>& positions,
                 const EncoderRules& rules) {
  if (rules.keep_constant || rules.series || SparseLayout::of(inputs.columns())) return inputs;
  std::vector<Column> columns = inputs.columns();
  for (Index col = 0; col < inputs.cols(); ++col) {
    const Column& column = inputs[col];
    if (column.is_categorical()) continue;
    const double start = column.number(0) - static_cast<double>(positions[0]);
    std::vector<double> numbers;
    for (Index row = 0;
         row < column.rows() && column.number(row) == start + static_cast<double>(positions[row]);
         ++row)
      numbers.push_back(start + static_cast<double>(row));
    if (std::ssize(numbers) < column.rows()) continue;
    columns[col] = Column::numbers(column.name(), std::move(numbers)).read_as(column.reading());
    if (!is_row_number(Table(columns), col)) columns[col] = column;
  }
  return with_columns(inputs, std::move(columns));
}

// What is tuned besides the penalty is tuned on the sample alone.
PlannedMap plan_map(Context& context, const Training& training, const RidgeMethod& method) {
  const RidgeOptions& ridge = method.ridge;
  Network network = method.draw(context, training);
  if (ridge.sketch && !ridge.sketch_size && !network.sketch_size)
    network = fit_readout(context, training, ridge, std::move(network));
  const MapProblem problem(training, network.map, training.rows);
  PlannedMap map{.map = network.map,
                 .shift = problem.facts().shift,
                 .magnitude = problem.facts().magnitude,
                 .plasticity_mean = network.plasticity_mean};
  if (!ridge.sketch) return map;
  map.basis = matrix_of(
      compressive_basis(context, problem, ridge.settings(training),
                        sampled_settings(context, training, map.map, ridge),
                        ridge.sketch_size ? *ridge.sketch_size : network.sketch_size.value()));
  return map;
}

template <class T>
Matrix answer(Context& context, const Problem& problem, const Job& job,
              std::vector<double>& scores) {
  const auto backend = make_backend<T>(context);
  const bool rounded = job.kind == Job::Kind::score && job.rung == Rung::int8;
  const DesignPtr<T> design =
      rounded ? RoundedProblem(problem).design(*backend, {}) : problem.design(*backend, {});
  if (job.kind == Job::Kind::reduce) return reduce(problem, *design, job.rung);
  if (job.kind == Job::Kind::multiply)
    return gram_times(*design, job.given.at(0), job.given.at(1), scores);
  const Scoring scoring{job.given.at(0), job.given.at(1), job.given.at(2)};
  return matrix_of(view_of(leave_one_out_sums(design, scoring, problem.facts().scales)));
}

template <class T>
void add_gram(Context& context, const Problem& problem, Rung rung, View<double> gram) {
  const auto backend = make_backend<T>(context);
  add_reduced(problem, *problem.design(*backend, {}), rung, gram);
  backend->wait();
}

RowSample outliers_of(const Block& block, const RowSet& rows, const std::vector<double>& scores,
                      Index most) {
  RowSample outliers(most);
  Index next = 0;
  outliers.offer(block.data, [&](Index row) {
    if (next == rows.count || rows[next] != row) return RowSample::Mark();
    const double score = std::isnan(scores[next]) ? 1e300 : std::min(scores[next], 1e300);
    ++next;
    return score > 1 ? RowSample::Mark{-score, block.first + row} : RowSample::Mark();
  });
  return outliers;
}

}  // namespace

PlannedRows::PlannedRows(const Plan& plan, const Dataset& data, const Age& age)
    : rows(usable_rows(faded(data, plan.method->forgetting, age))),
      targets(data.targets, plan.targets, rows, data.exposure),
      table(plan.model.encoder, data.inputs),
      sampler(table, rows) {}

std::shared_ptr<const Problem> PlannedRows::problem(const PlannedMap& map, Index count,
                                                    double unit) {
  Problem::Facts facts{count,
                       map.shift,
                       map.magnitude,
                       targets.scales(),
                       rows.weights,
                       MapProblem::is_costly(*map.map),
                       map.map->least_values()};
  if (unit != 1) facts.weights.resize(rows.count, 1);
  for (double& weight : facts.weights) weight /= unit;
  const auto whole =
      std::make_shared<const MapProblem>(training(unit), map.map, rows, std::move(facts));
  if (map.basis.rows() == 0) return whole;
  return {projected(*whole, view_of(map.basis)).release(),
          [whole](const Problem* narrow) { delete narrow; }};
}

Plan plan_inputs(Context& context, Survey& survey, const TableMethod& method, bool open) {
  Plan plan{method.shared()};
  const SampledRows sample(survey);
  const Dataset& data = sample.data;
  RowSet rows = usable_rows(faded(data, method.forgetting, sample.age));
  if (rows.count < 2) refuse_few_rows(data.inputs, rows);
  plan.unit = survey.weight / static_cast<double>(survey.usable);
  if (survey.classifies()) {
    refuse_unfit_targets(data.targets, method.targets, rows);
    code_classes(context, plan, survey, method.targets, false, open);
  } else {
    plan.targets =
        Targets(context.pool(), data.targets, method.targets.with_task(Task::regression), rows)
            .code();
  }
  const Targets targets(data.targets, plan.targets, rows, data.exposure);
  method.loss.check_classes(targets);
  if (rows.count < 2) refuse_few_rows(data.inputs, rows);
  describe(plan.model.info, data.targets, targets);

  EncoderRules rules = method.encoder_rules;
  rules.ranges = survey.ranges;
  const Encoder& encoder = plan.model.encoder =
      fit_encoder(context.pool(), renumbered(data.inputs, sample.positions, rules), rows, rules,
                  plan.model.info.report.warnings);
  method.require_room(context, {rows.count, encoder.width(), targets.outputs()});
  return plan;
}

Plan plan_table(Context& context, Survey& survey, const RidgeMethod& method, bool open) {
  Plan plan = plan_inputs(context, survey, method, open);
  const SampledRows sample(survey);
  PlannedRows planned(plan, sample.data, sample.age);
  const std::vector<Entrant> entrants = method.entrants();
  double bytes = 0;
  for (const Entrant& entrant : entrants) {
    plan.maps.push_back(plan_map(
        context, {planned.table, planned.targets, planned.rows, planned.sampler}, *entrant.method));
    bytes += 16 * std::pow(static_cast<double>(plan.cols(plan.maps.back())), 2);
  }
  if (plan.maps.size() > 1)
    require_memory(bytes, "summing all members", "lower `n_members` or `n_neurons`");

  // Rows that come only once cannot be summed again, so they take a coarse rung only on request.
  const bool foretold = !open && method.forgetting == 1 && !method.loss.reweights() &&
                        !chooses_row_compression(plan, survey, method);
  for (std::size_t m = 0; m < entrants.size(); ++m) {
    const auto problem = planned.problem(plan.maps[m], planned.rows.count, plan.unit);
    const RidgeSettings settings = entrants[m].method->ridge.settings(planned.training(plan.unit));
    plan.maps[m].rung =
        foretold ? first_rung(context, *problem, survey.usable, settings)
                 : chosen_rung(problem->facts(), settings.precision).value_or(Rung::float64);
    // New classes can join a Gram matrix, but not a factor.
    if (survey.classifies()) plan.maps[m].rung = std::min(plan.maps[m].rung, Rung::float64);
  }
  return plan;
}

Tally tally_table(Context& context, const Plan& plan, const Pass& pass, const Block& block,
                  std::span<const Array<double>> grams) {
  PlannedRows planned(plan, block.data,
                      [&](Index row) { return pass.now - 1 - block.first - row; });
  const RowSet& rows = planned.rows;
  Tally tally{rows.count, rows.total_weight()};
  if (rows.count == 0) return tally;
  const Index jobs = std::ssize(pass.jobs);
  tally.sums.resize(jobs);
  side_by_side(context, pass.stage(), lanes_for(context, plan), jobs, [&](Context& share, Index j) {
    const Job& job = pass.jobs[j];
    const bool single = is_single(job.rung);
    const auto problem = planned.problem(plan.maps.at(job.map), rows.count, pass.unit);
    if (job.kind == Job::Kind::slope) {
      const LossPtr loss = plan.method->loss.or_squared()->with_width(job.given.at(1)(0, 0));
      LossRows all(share, *problem, {}, responses_of(*loss, planned.targets, rows, pass.unit),
                   single, false);
      tally.sums[j] = all.slope(*loss, job.given.at(0)).packed();
      return;
    }
    if (!grams.empty() && !grams[j].empty())
      return (single ? add_gram<float> : add_gram<double>)(share, *problem, job.rung, grams[j]);
    std::vector<double> scores;  // which only a pass of one job has
    tally.sums[j] = (single ? answer<float> : answer<double>)(share, *problem, job, scores);
    if (!scores.empty()) tally.outliers = outliers_of(block, rows, scores, pass.outliers);
  });
  return tally;
}

}  // namespace randlearn
