#pragma once

// What is said of a model, a table or a study, by the names that the command and Python show.

#include <nlohmann/json.hpp>

#include "randlearn/files.h"
#include "randlearn/forecast.h"
#include "randlearn/projection.h"
#include "randlearn/reservoir.h"
#include "randlearn/tradeoff.h"

namespace randlearn {

using Report = nlohmann::ordered_json;

template <class T>
Report or_null(const std::optional<T>& value) {
  return value ? Report(*value) : Report();
}

inline Report or_null(const std::string& text) { return text.empty() ? Report() : Report(text); }

/// What a fit chose, and how well it did. What does not apply is null or absent.
Report fit_report(const ModelInfo& info);

/// The same for a program: every method has every field, and the steps of the fit are there too.
Report full_fit_report(const ModelInfo& info);

/// `fit_report`, with the warnings, the inputs and the options.
Report model_report(const ModelInfo& info);

/// What a sample decided in a fit of many rows. Empty if it decided nothing.
std::string sample_note(const ModelInfo& info);

Report diagnostics_report(const Diagnostics& found);
Report forecaster_report(const ForecasterInfo& info);
Report projection_report(const ProjectionInfo& info);
Report race_report(const RaceResult& result, const DataFiles& data);

/// How one file of any size is read, and what a fit would make of each of its columns.
Report table_report(const DataFiles& data, const Listener& listener);

}  // namespace randlearn
