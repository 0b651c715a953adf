#pragma once

#include <span>
#include <vector>

#include "randlearn/model.h"
#include "readout/summary.h"

namespace randlearn {

/// The ridge fits to the first 1, 2, 3, ... of a list of centred features.
///
/// Their Cholesky factors are the corners of one L. So the columns of H · L⁻ᵀ each add a term to
/// every row's fitted value and leverage, and one pass over them scores all the fits.
class NestedFits {
 public:
  NestedFits(Context& context, const Problem::Facts& facts, double penalty);

  [[nodiscard]] Index size() const { return factor_.rows; }
  [[nodiscard]] In<double> factor() const { return factor_; }
  /// size × outputs: L⁻¹ · Hᵀ · targets.
  [[nodiscard]] In<double> loads() const { return loads_; }
  /// A step for each size.
  [[nodiscard]] const std::vector<PathStep>& path() const { return path_; }

  /// Appends the rows [left | corner] to L, of which `corner` is a lower triangle, and their loads.
  void extend(In<double> left, In<double> corner, In<double> loads, const Centre& centre);

  /// Adds the leave-one-out errors of the last extension; all before it must have been scored.
  /// Feature j of the list is `columns[j]` of the design. O(rows · features) for each new one.
  void score(DesignPtr<double> design, const Centre& centre, std::span<const Index> columns);

 private:
  void score_rows(In<double> block, Index first, const Centre& centre, double* sums);

  Context& context_;
  Index rows_;
  double penalty_;
  std::vector<double> units_;  // from an output's sum of squares to its part of the mean error
  Array<double> factor_;
  Array<double> loads_;
  Array<double> inverse_;          // the last extension's rows of L⁻¹
  Matrix coefficients_;            // outputs × size
  std::vector<double> explained_;  // each output's sum of squared loads
  Matrix residuals_;               // rows × outputs, weighted
  std::vector<double> leverages_;
  std::vector<PathStep> path_;
};

}  // namespace randlearn
