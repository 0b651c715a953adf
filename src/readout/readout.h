#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/shared_options.h"
#include "readout/problem.h"

namespace randlearn {

template <class T>
constexpr Precision kPrecisionOf = sizeof(T) == 4 ? Precision::float32 : Precision::float64;

/// How rows fare when each is left out in turn.
struct LeaveOneOut {
  Positions positions;        ///< The rows that were scored.
  Matrix residuals;           ///< Of the fit to all rows, for each standardised target.
  std::vector<double> slack;  ///< 1 − leverage. Left out, a row's residual is divided by this.
  double error = 0;           ///< The weighted mean square, in the user's units.

  [[nodiscard]] Index position(Index i) const { return positions.empty() ? i : positions[i]; }
};

/// A linear map from the features, before their shift, to the standardised targets.
struct Readout {
  Matrix coefficients;  ///< outputs × features
  std::vector<double> intercepts;
  double penalty = 0;  ///< For weights with a mean of 1.
  bool at_edge = false;
  Precision precision = Precision::float64;
  bool predicts_in_float32 = false;  ///< Though its precision is float64.
  std::string_view solver;
  std::optional<LeaveOneOut> loo;
  /// How many times the smallest penalised eigenvalue exceeds the rounding floor, or 0 if rounding
  /// matters for another reason.
  double headroom = 0;
  std::vector<std::string> warnings;

  [[nodiscard]] double loo_error() const { return loo ? loo->error : HUGE_VAL; }
};

}  // namespace randlearn
