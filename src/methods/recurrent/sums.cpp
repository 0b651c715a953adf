#include "methods/recurrent/sums.h"

#include <limits>

#include "core/fail.h"
#include "core/option_access.h"
#include "core/option_table.h"
#include "methods/recurrent/fit_reservoir.h"
#include "methods/recurrent/pooled.h"
#include "methods/recurrent/validation.h"
#include "model/sequences/step_order.h"

namespace randlearn {
namespace {

// One pass cannot step up later, so it leaves room for this many times the sample's rows.
constexpr double kGrowth = 1e3;

Pooled pooled_of(Context& context, const SequenceData& data, const ModelParts& model,
                 std::vector<double> shift = {}) {
  return {context,
          data,
          data.rows,
          *model.recurrence->reservoir,
          Mapping(model.info.report.mapping),
          std::move(shift)};
}

Tally tally_of(Context& context, const Pass& pass, const Problem& problem, double mean_weight) {
  const Index rows = problem.facts().rows;
  Tally tally{rows, mean_weight * static_cast<double>(rows)};
  tally.sums.push_back(reduce(context, problem, pass.jobs[0].rung));
  reweigh_reduced(pass.jobs[0].rung, view_of(tally.sums[0]), mean_weight / pass.unit);
  return tally;
}

void run_to_end(Context& context, const SequenceData& data, const Reservoir& reservoir, Piece piece,
                double* state) {
  piece.first = piece.end - 1;
  Sweep(context, reservoir, {piece}, data.feed(reservoir, true))
      .finish("running",
              [&](const Step& step, Index /*position*/) { step.engine->store(step.lane, state); });
}

Tally tally_steps(Context& context, const Plan& plan, const Pass& pass, SequenceData& data,
                  const std::vector<double>& before) {
  Candidate candidate(*plan.model.recurrence, plan.model.info.report.washout.value_or(0),
                      plan.maps[0].shift);
  const Recurrence& recurrence = candidate.recurrence;
  const Index size = recurrence.reservoir->state_size();
  std::vector<Piece> pieces = whole_sequences(data.groups().starts);
  for (Piece& piece : pieces) piece.first += candidate.washout;
  double age = 0;
  if (!before.empty()) {
    pieces[0].state = before.data();
    pieces[0].first = std::max<Index>(0, candidate.washout - std::lround(before.back()));
    data.fed_before = {before.begin() + size, before.end() - 1};
    if (pieces.size() == 1) age = before.back();
  }
  const Piece last = pieces.back();
  pieces = washed(std::move(pieces), 0);

  std::vector<double> carry(recurrence.state_size());
  Tally tally;
  for (bool done = !has_weight(data, pieces); !done; candidate.recurrence.overlap = 0) {
    StepProblem problem(context, data, candidate, pieces);
    problem.store_state(last.end - 1, carry.data());
    tally = tally_of(context, pass, problem, problem.mean_weight());
    done = problem.agreed();
  }
  if (tally.rows == 0 || last.first >= last.end)
    run_to_end(context, data, *recurrence.reservoir, last, carry.data());
  for (Index k = 0; k < recurrence.fed(); ++k)
    carry[size + k] = recurrence.feedback[k].encode(data.target_table[k].number(last.end - 1));
  carry.back() = age + static_cast<double>(last.end - last.begin);
  tally.carry = std::move(carry);
  return tally;
}

}  // namespace

Plan plan_reservoir(Context& context, Survey& survey, const Options& options, bool open) {
  const SampledRows sample(survey);
  // The sample of a long series is its start, so ages count from the sample's own end.
  const Index last = std::ssize(sample.positions) - 1;
  const Dataset data = faded(sample.data, options, [&](Index row) { return last - row; });
  Options pilot = options;
  // A target with more values than the sample shows is still no class.
  if (!survey.classifies() && survey.class_totals.size() != 1) pilot.set("task", "regression");
  if (survey.classifies()) pilot.set("class_weight", {});
  std::vector<std::string> said;
  const SequenceData prepared(context, data, pilot, said);
  Plan plan{.targets = prepared.targets->code(),
            .unit = prepared.rows.total_weight() / static_cast<double>(prepared.rows.count)};
  const bool classifies = !plan.targets.labels.empty();
  if (classifies) {
    code_classes(context, plan, survey, options, !prepared.per_step, open);
    ClassWeights factors = plan.targets.factors;
    std::erase_if(factors, [&](const auto& entry) {
      return !is_among(entry.first, prepared.targets->labels());
    });
    if (!factors.empty()) pilot.set("class_weight", factors);
  }
  plan.model = fit_reservoir(context, data, pilot);
  plan.model.info.options = saved_options(options);
  FitReport& report = plan.model.info.report;
  for (std::string& warning : survey.warnings()) report.warnings.push_back(std::move(warning));

  PlannedMap& map = plan.maps.emplace_back();
  const Recurrence& recurrence = *plan.model.recurrence;
  if (prepared.per_step) {
    map.shift = Candidate(prepared, recurrence.reservoir).typical;
    map.shift.resize(recurrence.features());
    map.magnitude = 1 + dot(map.shift.data(), map.shift.data(), recurrence.features());
  } else {
    const Pooled pooled = pooled_of(context, prepared, plan.model);
    map.shift = pooled.problem.facts().shift;
    map.magnitude = pooled.problem.facts().magnitude;
  }
  const double weight = open ? kGrowth * prepared.rows.total_weight() : survey.weight;
  const double floor = std::numeric_limits<double>::epsilon() * map.magnitude * weight;
  // New classes can join a Gram matrix, and classes need no fine penalty.
  if (!classifies && (report.solver == "qr" || (open && report.alpha < 10 * floor)))
    map.rung = Rung::factor;
  return plan;
}

Tally tally_sequences(Context& context, const Plan& plan, const Pass& pass, const Block& block,
                      const std::vector<double>& carry) {
  const Dataset rows = faded(oldest_first(plan.model, block.data), plan.options(),
                             [&](Index row) { return pass.now - 1 - block.first - row; });
  SequenceData data(rows, plan.model, plan.targets);
  data.first_row = block.first;
  if (data.per_step)
    return tally_steps(context, plan, pass, data, block.continues ? carry : std::vector<double>());
  if (block.continues && block.first > 0) {
    fail<DataError>(
        "{}: a sequence with a single target must come whole, but this one goes on "
        "from earlier rows",
        block.data.inputs.place(0));
  }
  if (data.rows.count == 0) return {};
  const Pooled pooled = pooled_of(context, data, plan.model, plan.maps[0].shift);
  return tally_of(context, pass, pooled.problem, pooled.mean_weight);
}

}  // namespace randlearn
