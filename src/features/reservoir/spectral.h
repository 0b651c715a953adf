#pragma once

// Measures of a sparse square matrix, which is given by its rows.

#include "backend/wiring.h"

namespace randlearn {

using SparseSquare = std::vector<std::vector<Wiring::Link>>;

/// The largest size of an eigenvalue of (1 − leak) · I + leak · W, to about six digits.
double spectral_radius(const SparseSquare& matrix, double leak = 1);

/// The largest singular value.
double spectral_norm(const SparseSquare& matrix);

/// The least ‖D · W · D⁻¹‖₂ that a descent over positive diagonal D finds (Buehner and Young).
double scaled_norm(const SparseSquare& matrix);

}  // namespace randlearn
