#pragma once

#include "fit/ridge_method.h"
#include "fit/sums/pass.h"

namespace randlearn {

/// Rows of a table, as a plan sees them. The plan and the data must outlive it.
struct PlannedRows {
  /// `age` matters only with `forgetting`.
  PlannedRows(const Plan& plan, const Dataset& data, const Age& age);

  /// Readouts see weights in this `unit`. What it refers to lasts as long as this object.
  [[nodiscard]] Training training(double unit) { return {table, targets, rows, sampler, unit}; }

  /// It stands for `count` rows, of which it has these at hand.
  [[nodiscard]] std::shared_ptr<const Problem> problem(const PlannedMap& map, Index count,
                                                       double unit);

  RowSet rows;
  Targets targets;
  EncodedTable table;
  RowSampler sampler;
};

/// The first part of a plan: the targets and the encoder.
Plan plan_inputs(Context& context, Survey& survey, const TableMethod& method, bool open);

/// As `Summing::plan` and `Summing::tally`.
Plan plan_table(Context& context, Survey& survey, const RidgeMethod& method, bool open);
Tally tally_table(Context& context, const Plan& plan, const Pass& pass, const Block& block,
                  std::span<const Array<double>> grams);

}  // namespace randlearn
