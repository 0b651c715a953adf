#include "fit/sums/summing.h"

#include "core/fail.h"
#include "core/side_by_side.h"
#include "core/text.h"

namespace randlearn {
namespace {

void keep(const Pass& pass, const Tally& tally, std::optional<Sums>& kept) {
  if (!kept) {
    kept = {pass, tally};
    return;
  }
  for (std::size_t j = 0; j < pass.jobs.size(); ++j) {
    const Job& job = pass.jobs[j];
    if (job.rung == Rung::factor) continue;  // which takes no new class
    kept->pass.jobs[job.map] = job;
    kept->tally.sums[job.map] = tally.sums[j];
  }
}

std::string needs_method(const Method& method, bool once) {
  return fmt::format("the `method` must be {}, not {}", one_of(summed_methods(once)),
                     method.name());
}

}  // namespace

Pass first_pass(const Plan& plan, Index now) {
  Pass pass{.unit = plan.unit, .now = now};
  for (Index m = 0; m < std::ssize(plan.maps); ++m)
    pass.jobs.push_back({.map = m, .rung = plan.maps[m].rung});
  return pass;
}

Methods summed_methods(bool once) {
  return methods_that([&](const Method& method) {
    return method.summing() != nullptr && !(once && method.summing()->second_pass());
  });
}

std::string why_not_summed(const Method& method, bool grouped) {
  if (const auto summing = method.summing())
    return grouped ? "there can be no groups" : summing->obstacle();
  return needs_method(method, false);
}

void require_summed(const Method& method, std::string_view who) {
  if (const std::string why = why_not_summed(method); !why.empty())
    fail<UsageError>("for {}, {}", who, why);
}

void require_one_pass(const Method& method, std::string_view who) {
  if (!contains(summed_methods(true), method.name()))
    fail<UsageError>("for {}, {}", who, needs_method(method, true));
  require_summed(method, who);
  auto option = method.summing()->second_pass();
  if (!option && method.targets.balanced) option = {"class_weight", "balanced"};
  if (option)
    fail<UsageError>("`{}` cannot be {} for {}, since that sees each row only once", option->first,
                     option->second, who);
}

ModelParts solve_plan(Context& context, const Method& method, const Plan& plan, Survey& survey,
                      const Passes& passes) {
  ModelParts parts = plan.model;
  parts.info.options = saved_options(method.given);
  parts.info.labels = plan.targets.labels;
  parts.info.label_type = plan.targets.label_type;
  if (parts.info.labels.size() == 1) refuse_one_class("the rows so far", parts.info.labels);
  parts.info.report.rows_without_target = survey.untargeted;
  method.summing()->solve(context, plan, survey, passes, parts);
  parts.floors = survey.true_floors(parts.floors);
  return parts;
}

Summed climb(Context& context, const Plan& plan, const Passes& passes,
             const std::function<bool(Context&, const Job&, const Totals&, Summed)>& solve) {
  Summed summed;
  for (Pass pass = passes.first; !pass.jobs.empty();) {
    const std::shared_ptr<const Tally> tally = passes.run(pass);
    if (tally->rows < 2 || !(tally->weight > 0))
      fail<DataError>("a fit needs 2 rows or more with a weight, but there are {}", tally->rows);
    if (passes.kept != nullptr) keep(pass, *tally, *passes.kept);
    summed = {tally->rows, tally->weight / static_cast<double>(tally->rows)};
    std::vector<char> solved(pass.jobs.size());
    side_by_side(
        context, "solving members", lanes_for(context, plan), std::ssize(solved),
        [&](Context& share, Index j) {
          const Job& job = pass.jobs[j];
          solved[j] = static_cast<char>(solve(
              share, job, {job.rung, view_of(tally->sums[j]), pass.unit / summed.unit}, summed));
        });
    std::vector<Job> again;
    for (std::size_t j = 0; j < pass.jobs.size(); ++j) {
      if (solved[j] != 0) continue;
      Job& job = again.emplace_back(pass.jobs[j]);
      job.rung = next_rung(job.rung);
    }
    pass.jobs = std::move(again);
  }
  return summed;
}

}  // namespace randlearn
