#include "fit/sums/plan.h"

#include <limits>

#include "fit/sums/summing.h"

namespace randlearn {

void code_classes(Context& context, Plan& plan, const Survey& survey, const TargetRules& rules,
                  bool per_sequence, bool open) {
  const Column& classes = survey.classes[0];
  if (open) {
    plan.targets.factors = rules.class_weights.value_or(ClassWeights());
    return plan.targets.set_labels(classes.levels(), classes.label_type());
  }
  RowSet rows{classes.rows()};
  rows.reweight([&](Index row) { return survey.class_totals[row][per_sequence ? 1 : 0]; });
  plan.targets = Targets(context.pool(), Table({classes}, survey.sample.rows().targets.source()),
                         rules.with_task(Task::classification), rows)
                     .code();
  plan.targets.set_labels(plan.targets.labels, plan.targets.label_type);
  plan.unit =
      rows.total_weight() / static_cast<double>(per_sequence ? survey.sequences : survey.usable);
}

Plan make_plan(Context& context, Survey& survey, const Method& method, bool open) {
  Plan plan = method.summing()->plan(context, survey, open);
  plan.method = method.shared();
  plan.model.info.options = saved_options(method.given);
  if (survey.complete()) return plan;
  plan.model.info.report.sample_rows = std::min(survey.sample.size(), survey.usable);
  // Rows that are yet to come may lie anywhere.
  for (ColumnCode& code : plan.model.encoder.columns) {
    if (open) code.low = -(code.high = std::numeric_limits<double>::max());
  }
  return plan;
}

SampledRows::SampledRows(Survey& survey) : data(survey.sampled_rows()) {
  for (const RowSample::Mark& mark : survey.sample.marks()) positions.push_back(mark.position);
  age = [positions = positions, last = survey.rows - 1](Index row) {
    return last - positions[row];
  };
}

}  // namespace randlearn
