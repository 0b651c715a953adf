#pragma once

#include "fit/ridge_method.h"
#include "fit/sums/summing.h"

namespace randlearn {

/// The method must outlive it.
std::shared_ptr<const Summing> table_summing(const RidgeMethod& method);

}  // namespace randlearn
