#include "fit/sums/row_compression.h"

#include "core/fail.h"
#include "readout/conjugate.h"

namespace randlearn {
namespace {

// The exact solver has an exact leave-one-out error, one pass, and sums that can be added to.
constexpr double kLeastGain = 2.5;

std::string_view what_rules_it_out(const RidgeMethod& method) {
  if (method.ridge.scores_all) return "a `loo_rows` of all";
  if (method.ridge.alpha == 0.0) return "an `alpha` of 0";
  if (method.ridge.precision == Precision::int8) return "a `precision` of int8";
  return method.forgetting != 1 ? "`forgetting`" : "";
}

Positions shared_rows(const SampledRows& sample, const RowSet& rows, const RowSample& others) {
  Positions shared;
  auto other = others.marks().begin();
  for (Index i = 0; i < rows.count; ++i) {
    const Index position = sample.positions[rows[i]];
    while (other != others.marks().end() && other->position < position) ++other;
    if (other != others.marks().end() && other->position == position) shared.push_back(i);
  }
  return shared;
}

}  // namespace

bool chooses_row_compression(const Plan& plan, const Survey& survey, const RidgeMethod& method) {
  using enum RidgeMethod::Solver;
  if (method.solver == exact) return false;
  const std::string_view obstacle = what_rules_it_out(method);
  if (method.solver == cg && !obstacle.empty())
    fail<UsageError>("a `solver` of cg cannot have {}; set it to exact", obstacle);
  if (method.solver == cg) return true;
  const PlannedMap& map = plan.maps[0];
  if (!obstacle.empty() || map.basis.rows() > 0 || method.on_gpu ||
      method.ridge.precision == Precision::float64 ||
      survey.sample.size() < preconditioner_rows(map.features()) / 2)
    return false;
  const RidgeShape shape{survey.usable, survey.sample.size(), plan.model.encoder.width(),
                         map.features(), plan.targets.outputs()};
  return conjugate_gain(shape, method.ridge.precision == Precision::float32) > kLeastGain;
}

std::optional<Readout> compress_rows(Context& context, const Plan& plan, const Survey& survey,
                                     const SampledRows& sample, PlannedRows& rows,
                                     const RidgeOptions& ridge, const RunPass& run) {
  const RidgeSettings settings = ridge.settings(rows.training(plan.unit));
  Dataset outlying;
  std::optional<PlannedRows> planned;
  std::shared_ptr<const Problem> outliers;
  const auto multiply = [&](const Matrix& vectors, bool single, const Matrix& probes,
                            Population::Outliers& found) {
    const Job job{
        Job::Kind::multiply, 0, single ? Rung::float32 : Rung::float64, {vectors, probes}};
    const auto tally = run({{job}, plan.unit, survey.rows, rows.rows.count / 2});
    if (tally->outliers.size() > 0) {
      RowSample settled = tally->outliers;
      settled.settle();
      outlying = settled.rows();
      planned.emplace(plan, outlying, nullptr);
      outliers = planned->problem(plan.maps[0], planned->rows.count, plan.unit);
      found = {outliers.get(), shared_rows(sample, rows.rows, settled)};
    }
    return tally->sums.at(0);
  };
  return solve_by_conjugate_gradients(context,
                                      *rows.problem(plan.maps[0], rows.rows.count, plan.unit),
                                      {survey.usable, multiply}, settings);
}

}  // namespace randlearn
