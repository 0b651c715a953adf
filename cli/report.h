#pragma once

// Prints a command's result. Its text and its JSON form have the same names.

#include "report/summaries.h"

namespace randlearn::cli {

/// One JSON object, with the warnings so far; or a line for each field that is set and then a table
/// for each list of objects.
std::string printed(const Report& report, bool json);

/// On standard output.
void print(const Report& report, bool json);

/// What a fit ends with: its warnings, its report, and a note on what a sample decided.
void print_fit(const ModelInfo& info, double seconds, bool json);

}  // namespace randlearn::cli
