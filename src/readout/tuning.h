#pragma once

#include "readout/solution.h"

namespace randlearn {

/// Ridge regression with the penalty of the lowest leave-one-out error, on the host. It needs no
/// eigenvectors: in the Gram matrix's tridiagonal form, each penalty costs O(features) a row. With
/// many rows, only the sensitive ones are brought to that form, and the rest are probed. Nothing if
/// the headroom is too small.
template <class T>
std::optional<Readout> tune_by_tridiagonal(Backend<T>& backend, const Attempt& attempt);

}  // namespace randlearn
