#include "readout/spectrum.h"

#include <cmath>

namespace randlearn {

std::vector<double> SpectralValues::residual_squares(double penalty) const {
  std::vector<double> squares = centre.target_squares;
  for (Index j = 0; j < std::ssize(values); ++j) {
    const double sum = values[j] + penalty;
    if (sum == 0) continue;
    const double explained = (1 + penalty / sum) * (dual ? values[j] : 1) / sum;
    for (Index k = 0; k < std::ssize(squares); ++k) {
      squares[k] -= explained * std::pow(loads(k, j), 2);
    }
  }
  return squares;
}

Matrix SpectralValues::amounts(double penalty) const {
  Matrix result = loads;
  for (Index j = 0; j < result.cols(); ++j) {
    const double sum = values[j] + penalty;
    for (Index k = 0; k < result.rows(); ++k) result(k, j) = sum > 0 ? result(k, j) / sum : 0;
  }
  return result;
}

double rank_cutoff(const Problem::Facts& facts, double largest) {
  const auto rows = static_cast<double>(facts.rows);
  const double longer_side = std::max(rows, static_cast<double>(facts.features()));
  return std::numeric_limits<double>::epsilon() *
         std::max(longer_side * largest, 8 * std::sqrt(rows * facts.magnitude));
}

}  // namespace randlearn
