#pragma once

// The option `forgetting`.

#include <functional>

#include "randlearn/fit.h"

namespace randlearn {

/// The number of rows after a row.
using Age = std::function<Index(Index row)>;

/// What is left of a weight at that age.
double fading(double forgetting, Index age);

/// The data with those factors on its weights, if it has a target for each row.
Dataset faded(Dataset data, double forgetting, const Age& age);

}  // namespace randlearn
