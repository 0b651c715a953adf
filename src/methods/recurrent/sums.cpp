// How an echo state network learns from sums. A whole fit to the sample settles everything, the
// penalty too, and its errors are the ones that are reported.

#include <limits>

#include "core/fail.h"
#include "core/text.h"
#include "fit/network.h"
#include "fit/sums/summing.h"
#include "methods/recurrent/pooled.h"
#include "methods/recurrent/reservoir_method.h"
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
          *model.map_as<Recurrence>()->reservoir,
          Mapping(model.info.report.mapping),
          std::move(shift)};
}

template <class T>
Matrix reduce_in(Context& context, const Problem& problem, Rung rung) {
  const auto backend = make_backend<T>(context);
  return reduce(problem, *problem.design(*backend, {}), rung);
}

Tally tally_of(Context& context, const Pass& pass, const Problem& problem, double mean_weight) {
  const Index rows = problem.facts().rows;
  Tally tally{rows, mean_weight * static_cast<double>(rows)};
  const Rung rung = pass.jobs[0].rung;
  tally.sums.push_back(
      (is_single(rung) ? reduce_in<float> : reduce_in<double>)(context, problem, rung));
  reweigh_reduced(rung, view_of(tally.sums[0]), mean_weight / pass.unit);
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
  Candidate candidate(*plan.model.map_as<Recurrence>(), plan.model.info.report.washout.value_or(0),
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

void require_two_classes(const Dataset& sample) {
  const Column classes = sample.targets[0].to_categories();
  const RowSet rows = weighted_rows(sample.weights, classes.rows(), true);
  for (Index i = 1; i < rows.count; ++i) {
    if (classes.code(rows[i]) != classes.code(rows[0])) return;
  }
  fail<DataError>(
      "{}: there is only one class in the sample of {} steps that tunes the reservoir; mix the "
      "classes, or raise `sample_rows`",
      sample.targets.place(-1, 0), classes.rows());
}

// The features of a reservoir, of which no row is at hand.
class AbsentProblem final : public Problem {
 public:
  using Problem::Problem;
  DesignPtr<float> design(Backend<float>& backend, const Positions& /*positions*/) const override {
    return std::make_shared<Design<float>>(backend, Design<float>::Shape{}, nullptr);
  }
  DesignPtr<double> design(Backend<double>& backend,
                           const Positions& /*positions*/) const override {
    return std::make_shared<Design<double>>(backend, Design<double>::Shape{}, nullptr);
  }
};

class ReservoirSumming final : public Summing {
 public:
  explicit ReservoirSumming(const ReservoirMethod& method) : method_(method) {}

  [[nodiscard]] std::string obstacle() const override {
    return method_.options.has_special_readout()
               ? "a reservoir must have a plain ridge `readout`, without a `sketch`"
               : "";
  }

  // Seen once, it takes fewer, since it is tuned anew for as long as all rows are in the sample.
  [[nodiscard]] Index sample_capacity(const Table& inputs, bool once) const override {
    constexpr Index kLeast = 20'000;
    return method_.sample_rows.value_or(
        once ? kLeast : std::clamp(affordable_rows(inputs), kLeast, 10 * kLeast));
  }

  Plan plan(Context& context, Survey& survey, bool open) const override {
    const SampledRows sample(survey);
    // The sample of a long series is its start, so ages count from the sample's own end.
    const Index last = std::ssize(sample.positions) - 1;
    const Dataset data =
        faded(sample.data, method_.forgetting, [&](Index row) { return last - row; });
    if (survey.classifies() && !survey.complete()) require_two_classes(data);
    ReservoirOptions pilot = method_.options;
    // A target with more values than the sample shows is still no class.
    if (!survey.classifies() && survey.class_totals.size() != 1)
      pilot.targets.task = Task::regression;
    if (survey.classifies()) pilot.targets = {pilot.targets.task};
    std::vector<std::string> said;
    const SequenceData prepared(context, data, pilot, said);
    Plan plan{.targets = prepared.targets->code(),
              .unit = prepared.rows.total_weight() / static_cast<double>(prepared.rows.count)};
    const bool classifies = !plan.targets.labels.empty();
    if (classifies) {
      code_classes(context, plan, survey, method_.targets, !prepared.per_step, open);
      ClassWeights factors = plan.targets.factors;
      std::erase_if(factors, [&](const auto& entry) {
        return !contains(prepared.targets->labels(), entry.first);
      });
      if (!factors.empty()) pilot.targets.class_weights = factors;
    }
    plan.model = fit_reservoir(context, data, pilot);

    FitReport& report = plan.model.info.report;
    for (std::string& warning : survey.warnings()) report.warnings.push_back(std::move(warning));

    PlannedMap& map = plan.maps.emplace_back();
    const Recurrence& recurrence = *plan.model.map_as<Recurrence>();
    if (prepared.per_step) {
      map.shift = Candidate(prepared, recurrence.reservoir).typical;
      map.shift.resize(recurrence.step_features());
      map.magnitude = 1 + dot(map.shift.data(), map.shift.data(), recurrence.step_features());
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

  // A carry has the reservoir's state, the outputs to feed back, and the number of steps that the
  // sequence has had.
  Tally tally(Context& context, const Plan& plan, const Pass& pass, const Block& block,
              const std::vector<double>& carry,
              std::span<const Array<double>> /*grams*/) const override {
    const Dataset rows = faded(oldest_first(plan.model, block.data), method_.forgetting,
                               [&](Index row) { return pass.now - 1 - block.first - row; });
    SequenceData data(rows, method_.options, plan.model, plan.targets);
    data.first_row = block.first;
    if (data.per_step)
      return tally_steps(context, plan, pass, data,
                         block.continues ? carry : std::vector<double>());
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

  void solve(Context& context, const Plan& plan, Survey& survey, const Passes& passes,
             ModelParts& parts) const override {
    FitReport& report = parts.info.report;
    report.alpha = method_.options.ridge.alpha.value_or(report.alpha);
    std::optional<Readout> readout;
    const auto solve = [&](Context& share, const Job& /*job*/, const Totals& totals,
                           Summed summed) {
      const PlannedMap& map = plan.maps[0];
      const AbsentProblem problem({summed.rows, map.shift, map.magnitude, plan.targets.scales});
      readout = fit_totals(share, problem, 0, totals,
                           {.penalty = std::min(report.alpha / summed.unit, 1e300)}, passes.once);
      return readout.has_value();
    };
    const Summed summed = climb(context, plan, passes, solve);

    if (report.sample_rows == 0) report.sample_rows = report.rows;
    report.rows = parts.info.per_sequence ? summed.rows : survey.usable;
    report.sequences = survey.sequences;
    report.solver = readout.value().solver;
    report.warnings.insert(report.warnings.end(), readout.value().warnings.begin(),
                           readout.value().warnings.end());
    auto recurrence = std::make_shared<Recurrence>(*parts.map_as<Recurrence>());
    if (parts.info.labels != plan.model.info.labels) recurrence->opening = {};
    adopt_readout(parts, plan.targets, recurrence, std::move(readout.value()));
  }

 private:
  const ReservoirMethod& method_;
};

}  // namespace

std::shared_ptr<const Summing> ReservoirMethod::summing() const {
  return summed_ ? std::make_shared<const ReservoirSumming>(*this) : nullptr;
}

}  // namespace randlearn
