#include "methods/recurrent/pooled.h"

#include "methods/recurrent/step_problem.h"

namespace randlearn {
namespace {

std::vector<Index> indices_of(const RowSet& rows) {
  std::vector<Index> indices(rows.count);
  for (Index i = 0; i < rows.count; ++i) indices[i] = rows[i];
  return indices;
}

Matrix targets_of(const Targets& targets, const RowSet& rows) {
  Matrix values(rows.count, targets.outputs());
  for (Index i = 0; i < rows.count; ++i) {
    for (Index k = 0; k < values.cols(); ++k) values(i, k) = targets.standardised(rows[i], k);
  }
  return values;
}

}  // namespace

Pooled::Pooled(Context& context, const SequenceData& data, const RowSet& rows,
               const Reservoir& reservoir, const Mapping& mapping, std::vector<double> shift)
    : features(pool_states(
          context, reservoir, data.groups(), indices_of(rows),
          [&](Index row, double* out) { data.inputs->read(row, out); }, mapping,
          washout_limit(data))),
      problem(features, targets_of(*data.targets, rows), data.targets->scales(), rows.weights,
              std::move(shift)),
      mean_weight(rows.total_weight() / static_cast<double>(rows.count)) {}

}  // namespace randlearn
