#include "methods/recurrent/pooled.h"

#include "methods/recurrent/step_problem.h"

namespace randlearn {
namespace {

std::vector<Index> indices_of(const RowSet& rows) {
  std::vector<Index> indices(rows.count);
  for (Index i = 0; i < rows.count; ++i) indices[i] = rows[i];
  return indices;
}

}  // namespace

Pooled::Pooled(Context& context, const SequenceData& data, const RowSet& rows,
               const Reservoir& reservoir, const Mapping& mapping, std::vector<double> shift)
    : features(pool_states(
          context, reservoir, data.groups(), indices_of(rows),
          [&](Index row, double* out) { data.inputs->read(row, out); }, mapping,
          washout_limit(data))),
      problem(features, standardised_targets(*data.targets, rows), data.targets->scales(),
              rows.weights, std::move(shift)),
      mean_weight(rows.total_weight() / static_cast<double>(rows.count)) {}

}  // namespace randlearn
