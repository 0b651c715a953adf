#pragma once

// All of a model but its readout, settled on a sample, so that any rows can be summed alike.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/fading.h"
#include "fit/sums/survey.h"
#include "readout/totals.h"

namespace randlearn {

/// One set of features with a readout of its own: an ELM, a member of an ensemble or a reservoir.
struct PlannedMap {
  RowMapPtr map;              ///< Null for a reservoir, which the plan's model has.
  Matrix basis;               ///< Of a sketch. Empty without one.
  std::vector<double> shift;  ///< See `Problem::Facts`, as for the next.
  double magnitude = 0;
  Rung rung = Rung::float64;  ///< To start on.
  std::optional<double> plasticity_mean = {};

  [[nodiscard]] Index features() const {
    return basis.rows() > 0 ? basis.rows() : std::ssize(shift);
  }
};

struct Plan {
  MethodPtr method;
  /// The encoder and the info. Of a reservoir or a search, the whole fit to the sample.
  ModelParts model;
  TargetCode targets;
  std::vector<PlannedMap> maps;
  double unit = 1;  ///< The mean weight of a row.

  [[nodiscard]] Index cols(const PlannedMap& map) const {
    return map.features() + 1 + targets.outputs();
  }
};

/// Sets the plan's targets, and unless it is `open` its unit. The classes and their weights come
/// from all rows, since the sample may lack a rare one.
void code_classes(Context& context, Plan& plan, const Survey& survey, const TargetRules& rules,
                  bool per_sequence, bool open);

/// The survey has seen all rows, or with `open` the first of any number.
Plan make_plan(Context& context, Survey& survey, const Method& method, bool open);

/// The survey's sample, and the `age` of its rows.
struct SampledRows {
  explicit SampledRows(Survey& survey);

  Dataset data;
  std::vector<Index> positions;
  Age age;
};

}  // namespace randlearn
