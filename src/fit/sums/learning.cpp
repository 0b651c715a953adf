#include "fit/sums/learning.h"

#include "core/fail.h"
#include "core/text.h"
#include "data/join.h"
#include "fit/row_source.h"
#include "readout/ridge.h"

namespace randlearn {
namespace {

using PlanPtr = std::shared_ptr<const Plan>;

PlanPtr with_all_classes(PlanPtr plan, const Survey& survey) {
  if (plan->targets.labels.empty() || !survey.named_classes || survey.classes.cols() == 0)
    return plan;
  const Column known = Column::categories("", {}, plan->targets.labels, plan->targets.label_type);
  const Column all = join_columns(std::array{known, survey.classes[0]});
  if (all.levels() == known.levels()) return plan;
  auto wider = std::make_shared<Plan>(*plan);
  wider->targets.set_labels(all.levels(), all.label_type());
  return wider;
}

// An output is +1 for its class and −1 for the others. So for more classes, each is an old output,
// its negative, or for a new class the negative of the ones.
Matrix recoded(const Matrix& sums, const TargetCode& from, const TargetCode& to) {
  const Index ones = sums.rows() - from.outputs() - 1;
  std::vector<std::pair<Index, double>> sources;
  for (Index j = 0; j <= ones; ++j) sources.emplace_back(j, 1);
  for (Index k = 0; k < to.outputs(); ++k) {
    const std::string& label = to.labels[to.labels.size() == 2 ? 1 : k];
    const Index old = std::ranges::find(from.labels, label) - from.labels.begin();
    if (old == std::ssize(from.labels)) {
      sources.emplace_back(ones, -1);
    } else {
      sources.emplace_back(ones + 1 + (from.outputs() == 1 ? 0 : old),
                           from.outputs() == 1 && old == 0 ? -1 : 1);
    }
  }
  Matrix result(std::ssize(sources), std::ssize(sources));
  for (Index i = 0; i < result.rows(); ++i) {
    for (Index j = 0; j <= i; ++j) {
      const auto [low, high] = std::minmax(sources[i].first, sources[j].first);
      result(i, j) = sources[i].second * sources[j].second * sums(high, low);
    }
  }
  return result;
}

void recode(Tally& tally, const Plan& from, const Plan& to) {
  if (from.targets.labels == to.targets.labels) return;
  for (Matrix& sums : tally.sums) sums = recoded(sums, from.targets, to.targets);
}

void fade(Sums& sums, double factor) {
  sums.tally.weight *= factor;
  for (std::size_t j = 0; j < sums.tally.sums.size(); ++j)
    reweigh_reduced(sums.pass.jobs[j].rung, view_of(sums.tally.sums[j]), factor);
}

// One row beyond the range would spoil the sums for good.
Tally finite(const Pass& pass, Tally tally) {
  for (std::size_t j = 0; j < tally.sums.size(); ++j) {
    for (Index i = 0; i < tally.sums[j].rows(); ++i) {
      if (std::isfinite(tally.sums[j](i, i))) continue;
      if (pass.jobs[j].rung != Rung::int8) refuse_overflow();
      fail<DataError>(
          "a target or an input is so far from the first rows' that the int8 sums cannot hold it; "
          "correct it, or start with a `precision` of float64");
    }
  }
  return tally;
}

// Later rows cannot be summed again, so a coarser rung than float64 is only for those who ask for
// it.
Pass only_pass(const Plan& plan) {
  Pass pass = first_pass(plan, 0);
  for (Job& job : pass.jobs) {
    if (!plan.method->summing()->wants_coarse_sums()) job.rung = std::max(job.rung, Rung::float64);
  }
  return pass;
}

// A plain fit would leave out a class without rows, and refuse a weight for one yet to come.
bool suits_plain_fit(const Survey& survey, const TargetRules& rules) {
  if (!survey.has_classes || !survey.named_classes || survey.sequences > 0) return true;
  return !rules.weighs_classes() && !contains(survey.class_totals, ClassTotal{});
}

}  // namespace

Learning Learning::by_plan(PlanPtr plan) {
  const Pass pass = only_pass(*plan);
  MethodPtr method = plan->method;
  return {std::move(method), {}, std::move(plan), {pass, {}}};
}

void Learning::add(Context& context, const Block& block) {
  if (block.rows() == 0) return;
  const bool needs_sample = !plan || method->takes == Takes::rows;
  Survey next = survey;
  next.add(block, *method,
           needs_sample ? method->summing()->sample_capacity(block.data.inputs, true) : 0);
  if (!plan && next.complete()) {
    survey = std::move(next);
    return;
  }
  const PlanPtr current =
      plan ? with_all_classes(plan, next)
           : std::make_shared<const Plan>(make_plan(context, next, *method, true));
  Pass pass = plan ? sums.pass : only_pass(*current);
  pass.now = block.first + block.rows();
  Tally fresh;
  if (!plan && survey.rows > 0)
    fresh = tally_block(context, *current, pass, {survey.sampled_rows()});
  fresh.merge(context, pass,
              tally_block(context, *current, pass, block, plan ? sums.tally.carry : fresh.carry));
  fresh = finite(pass, std::move(fresh));

  if (plan) recode(sums.tally, *plan, *current);
  sums.pass = std::move(pass);
  fade(sums, fading(method->forgetting, block.rows()));
  sums.tally.merge(context, sums.pass, std::move(fresh));
  plan = current;
  survey = std::move(next);
}

void Learning::merge(Context& context, Learning other) {
  survey.merge(other.survey);
  const PlanPtr wider = with_all_classes(plan, survey);
  recode(sums.tally, *plan, *wider);
  recode(other.sums.tally, *other.plan, *wider);
  sums.tally.merge(context, sums.pass, std::move(other.sums.tally));
  plan = wider;
}

ModelParts Learning::solve(Context& context, const Options& changes) {
  const MethodPtr now =
      changes.is_set("alpha") ? method->with({{"alpha", changes["alpha"]}}) : method;
  const Passes known{[&](const Pass& /*pass*/) {
                       return std::shared_ptr<const Tally>(std::shared_ptr<void>(), &sums.tally);
                     },
                     sums.pass, true};
  if (plan) return solve_plan(context, *now, *plan, survey, known);
  if (survey.rows == 1 && survey.usable == 1 && survey.sequences == 0) {
    // So that a loop can predict from its second row on. The model is a constant.
    Learning twice = *this;
    twice.add(context, {survey.sampled_rows(), 1});
    ModelParts parts = twice.solve(context, changes);
    const FitReport& report = parts.info.report;
    parts.info.report = {
        .rows = 1, .alpha = report.alpha, .precision = report.precision, .solver = report.solver};
    return parts;
  }
  if (suits_plain_fit(survey, now->targets)) return fit_surveyed(context, *now, survey);
  return solve_plan(context, *now, make_plan(context, survey, *now, true), survey, known);
}

}  // namespace randlearn
