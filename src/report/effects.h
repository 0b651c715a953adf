#pragma once

#include <string>
#include <vector>

#include "randlearn/model.h"

namespace randlearn {

/// HTML with a chart for each of the strongest inputs by their `shares`: the mean prediction for
/// some of these rows, as that column alone is changed.
std::string effect_curves(const Model& model, const Table& inputs,
                          const std::vector<double>& shares, const Options& options);

}  // namespace randlearn
