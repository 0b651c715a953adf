#pragma once

#include <string>
#include <vector>

#include "randlearn/model.h"

namespace randlearn::cli {

/// The page of `fit --report`. `source` names the data.
std::string fit_page(const ModelInfo& info, const std::string& source,
                     const std::vector<double>& importances, double seconds);

}  // namespace randlearn::cli
