#pragma once

#include <nlohmann/json.hpp>

#include "command.h"
#include "randlearn/model.h"

namespace randlearn::cli {

/// A command's result. Its text and its JSON form have the same names.
using Report = nlohmann::ordered_json;

void declare_json(Arguments& arguments, bool& json);

/// On standard output: as one JSON object, or as a line for each field that is set, followed by a
/// table for each list of objects.
void print(const Report& report, bool json);

/// What a fit chose, and how well it did.
Report fit_report(const ModelInfo& info);

}  // namespace randlearn::cli
