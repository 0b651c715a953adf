#include "data/fading.h"

#include <cmath>

#include "data/row_set.h"

namespace randlearn {

double fading(double forgetting, Index age) {
  const double factor = std::pow(forgetting, static_cast<double>(age));
  return factor < 1e-30 ? 0 : factor;  // or products would turn subnormal
}

Dataset faded(Dataset data, double forgetting, const Age& age) {
  const Index count = data.targets.rows();
  if (forgetting == 1 || (data.inputs.cols() > 0 && data.inputs.rows() != count)) return data;
  const RowSet rows = weighted_rows(data.weights, count, true);
  std::vector<double> weights(count);
  for (Index i = 0; i < rows.count; ++i)
    weights[rows[i]] = rows.weight(i) * fading(forgetting, age(rows[i]));
  data.weights = Table({Column::numbers("", std::move(weights))});
  return data;
}

}  // namespace randlearn
