#pragma once

#include <string>
#include <vector>

#include "randlearn/fit.h"

namespace randlearn {

/// Parses one tree from each text, in brackets or as JSON (docs/data.md), into a table with a row
/// for each node. Nothing recurses, so any depth will do.
Table parse_trees(const std::vector<std::string>& texts);

/// Reads a file of trees; "-" is standard input. The targets have a row for each tree, or no column
/// if the file gives none.
Dataset read_trees(const std::string& path);

}  // namespace randlearn
