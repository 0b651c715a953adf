#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "readout/solution.h"

namespace randlearn {

/// The centred features H = U · diag(√values) · Vᵀ, from which the solution and the leave-one-out
/// error follow cheaply for any penalty.
///
/// The primal form works in the coordinates H · V. The dual form, for no more rows than features,
/// works in U, which is then complete: residuals and slacks come as sums, and nothing cancels.
struct SpectralValues {
  std::string_view solver;
  bool dual = false;
  bool squared = true;  ///< Whether it came from a Gram matrix.
  double floor = 0;     ///< See `gram_floor`.
  double smallest = 0;  ///< Of all the values, of which those far below the floor may be left out.
  std::vector<double> values;
  Centre centre;
  Matrix loads;  ///< outputs × values: the centred targets times the coordinates.

  /// loads / (values + penalty): the solution in the coordinates.
  [[nodiscard]] Matrix amounts(double penalty) const;

  /// Each output's sum of squared residuals on the training rows.
  [[nodiscard]] std::vector<double> residual_squares(double penalty) const;
};

/// The values, with the vectors in the form that each use needs.
template <class T>
struct Spectrum : SpectralValues {
  /// From `amounts` to the coefficients.
  std::function<Matrix(const Matrix&)> to_coefficients;
  std::shared_ptr<Array<T>> basis;  ///< In the primal form, from the design to the coordinates.
  DesignPtr<T> coordinates;         ///< Of the rows that are scored.
};

/// Sets the values from the eigenvalues of a Gram matrix that was divided by `norm`.
template <class T>
void set_values(SpectralValues& spectrum, const linalg::Eigen<T>& eigen, double norm) {
  spectrum.smallest = std::max(0.0, eigen.values.front() * norm);
  spectrum.floor = std::max(spectrum.floor, -kFloorPerDeficit * eigen.values.front() * norm);
  for (const T value : std::span(eigen.values).last(eigen.vectors.rows)) {
    spectrum.values.push_back(std::max(0.0, value * norm));
  }
}

// Each gives nothing if the features do not fit the precision's range.

/// By the eigenvectors of HᵀH: 3 · rows · features², with the coordinates.
template <class T>
std::optional<Spectrum<T>> gram_spectrum(Backend<T>& backend, const Attempt& attempt);

/// By a QR factorisation in blocks and the SVD of R, which does not square the condition number.
std::optional<Spectrum<double>> qr_spectrum(Backend<double>& backend, const Attempt& attempt);

/// By the eigenvectors of H · Hᵀ: rows² · features.
template <class T>
std::optional<Spectrum<T>> kernel_spectrum(Backend<T>& backend, const Attempt& attempt);

/// The dual form by the SVD of H.
std::optional<Spectrum<double>> svd_spectrum(Backend<double>& backend, const Attempt& attempt);

/// The singular value up to which a pseudo-inverse sees zero. It is NumPy's `lstsq` rule, unless
/// the rounding of the features is larger.
double rank_cutoff(const Problem::Facts& facts, double largest);

}  // namespace randlearn
