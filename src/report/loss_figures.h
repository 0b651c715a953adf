#pragma once

#include <map>
#include <string>
#include <vector>

#include "randlearn/model.h"

namespace randlearn {

/// HTML: a table of the `measures` that go with the model's loss or its classes, and for these rows
/// a lift chart or a calibration plot. `name` says which rows they are.
std::string loss_figures(const ModelInfo& info, const std::map<std::string, double>& measures,
                         const std::vector<LeftOutRow>& rows, const char* name);

}  // namespace randlearn
