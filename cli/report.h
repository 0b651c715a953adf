#pragma once

#include <nlohmann/json.hpp>

#include "command.h"
#include "randlearn/forecast.h"
#include "randlearn/model.h"
#include "randlearn/projection.h"

namespace randlearn::cli {

/// A command's result. Its text and its JSON form have the same names.
using Report = nlohmann::ordered_json;

template <class T>
Report or_null(const std::optional<T>& value) {
  return value ? Report(*value) : Report();
}

void declare_json(Arguments& arguments, bool& json);

/// One JSON object, with the warnings so far; or a line for each field that is set and then a table
/// for each list of objects.
std::string printed(const Report& report, bool json);

/// On standard output.
void print(const Report& report, bool json);

/// What a fit chose, and how well it did.
Report fit_report(const ModelInfo& info);

/// What a fit ends with: its warnings, its report, and a note on what a sample decided.
void print_fit(const ModelInfo& info, double seconds, bool json);

Report forecaster_report(const ForecasterInfo& info);

Report projection_report(const ProjectionInfo& info);

}  // namespace randlearn::cli
