#include "models/parts.h"

#include "core/option_table.h"
#include "readout/ridge.h"

namespace randlearn {

void describe(ModelInfo& info, const Table& table, const Targets& targets, const Options& options) {
  info.task = targets.task();
  for (const Column& column : table.columns()) info.targets.push_back(column.name());
  info.labels = targets.labels();
  info.label_type = targets.label_type();
  info.options = saved_options(options);
}

void adopt_readout(ModelParts& parts, const Targets& targets, Readout readout) {
  parts.coefficients = std::move(readout.coefficients);
  for (Index k = 0; k < targets.outputs(); ++k) {
    double size = 0;
    for (double& coefficient : parts.coefficients.row(k))
      size += std::abs(coefficient *= targets.scales()[k]);
    parts.intercepts.push_back(readout.intercepts[k] * targets.scales()[k] + targets.means()[k]);
    if (!std::isfinite(size + parts.intercepts.back() + readout.penalty)) refuse_overflow();
  }
}

}  // namespace randlearn
