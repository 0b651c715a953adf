#pragma once

#include <string>
#include <vector>

#include "randlearn/progress.h"
#include "randlearn/table.h"

namespace randlearn {

struct CsvOptions {
  /// Cells that mean "missing", besides an empty one, NA, N/A, NaN, null and ?.
  std::vector<std::string> missing = {};
  /// Columns to read as categories whatever they hold, by name or by position from 1. Those that
  /// the file lacks are ignored.
  std::vector<std::string> categorical = {};
  /// Columns that must hold numbers, given likewise.
  std::vector<std::string> numeric = {};
  /// Whether a column that neither list names is examined for its type, or read as categories.
  bool infer_types = true;
};

/// Reads a comma-separated UTF-8 file with a header row; "-" is standard input.
/// docs/data.md gives the rules.
Table read_csv(const std::string& path, const CsvOptions& options = {},
               const Monitor& monitor = {});

}  // namespace randlearn
