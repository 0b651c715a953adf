#pragma once

#include "readout/solution.h"

namespace randlearn {

/// Ridge regression with a fixed penalty: rows · features² for the Gram matrix, and as much again
/// for the leverages of the rows that are scored. Nothing if the headroom is too small.
template <class T>
std::optional<Readout> solve_by_cholesky(Backend<T>& backend, const Attempt& attempt);

}  // namespace randlearn
