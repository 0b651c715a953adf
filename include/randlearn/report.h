#pragma once

// HTML pages that need no other file and run no script. A file is replaced whole or not at all.

#include <optional>
#include <string>

#include "randlearn/files.h"
#include "randlearn/tradeoff.h"

namespace randlearn {

/// What a page tells of a fit beyond its model.
struct PageFacts {
  std::string source = "a table";  ///< Names the data in the title.
  std::optional<double> seconds = {};
  bool flags = false;  ///< Whether options are spelt as on the command line.
};

/// For a model of a table: its expected error, and its inputs' importances on these rows. If they
/// have targets, it also shows the errors on them.
void write_report(const std::string& path, const Model& model, const Dataset& rows,
                  const PageFacts& facts = {}, const Options& options = {},
                  const Monitor& monitor = {});

/// The plots and tables of a study of the one file of `data`.
void write_tradeoff(const std::string& path, const RaceResult& result, const DataFiles& data);

}  // namespace randlearn
