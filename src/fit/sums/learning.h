#pragma once

#include "fit/sums/summing.h"

namespace randlearn {

/// A fit that sees each row once, and can give a model at any time.
///
/// For as long as the sample has room for all rows, it only keeps them, and the model is that of
/// a plain fit. Then it makes a plan, and goes on with sums.
struct Learning {
  MethodPtr method;
  Survey survey = {};
  std::shared_ptr<const Plan> plan = {};
  Sums sums = {};  ///< Once there is a plan.

  /// For rows that are to be merged with others of the same plan.
  static Learning by_plan(std::shared_ptr<const Plan> plan);

  /// If it throws, nothing has changed.
  void add(Context& context, const Block& block);

  /// Both must come from one plan.
  void merge(Context& context, Learning other);

  /// `changes` may have another `alpha`, and the machine's options.
  [[nodiscard]] ModelParts solve(Context& context, const Options& changes = {});
};

}  // namespace randlearn
