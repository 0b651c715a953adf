#pragma once

#include "fit/sums/summing.h"
#include "methods/recurrent/reservoir_method.h"

namespace randlearn {

/// A whole fit to the sample settles everything, the penalty too, and its errors are the ones that
/// are reported. The method must outlive the result.
std::shared_ptr<const Summing> reservoir_summing(const ReservoirMethod& method);

}  // namespace randlearn
