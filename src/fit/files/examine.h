#pragma once

// What a model makes of one file of any size.

#include <map>
#include <optional>
#include <string>

#include "randlearn/files.h"
#include "randlearn/reservoir.h"

namespace randlearn::files {

struct FileErrors {
  Index rows = 0;  ///< With a target.
  Index rows_without_target = 0;
  std::optional<Index> sequences = {};
  std::map<std::string, double> metrics = {};  ///< As `evaluate` names them.
};

/// Without a `target`, it takes the model's own by name, or else the last columns.
FileErrors evaluate_file(const Model& model, const DataFiles& data, const Options& options,
                         const Listener& listener);

/// The model's inputs, for an even sample of the rows.
Table sample_for(const Model& model, const DataFiles& data, const Listener& listener);

std::vector<double> importances_on(const Model& model, const DataFiles& data,
                                   const Listener& listener);

/// On the file's first steps, or without a path on random inputs.
Diagnostics diagnose_on(const Model& model, const DataFiles& data, const Listener& listener);

}  // namespace randlearn::files
