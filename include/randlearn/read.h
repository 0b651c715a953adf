#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "randlearn/progress.h"
#include "randlearn/table.h"

namespace randlearn {

/// What a file leaves open. Whatever is not given is found from the file.
struct ReadOptions {
  /// Cells that mean "missing", besides the usual spellings.
  std::vector<std::string> missing = {};
  /// Columns to read as categories, exactly as they are spelt, by name or by position from 1. Those
  /// that the file lacks are ignored.
  std::vector<std::string> categorical = {};
  /// Columns that must hold numbers, and are never taken for row numbers or dates; given likewise.
  std::vector<std::string> numeric = {};
  std::string format = {};             ///< "csv", "arff", "libsvm", "npy", "ts" or "ucr".
  std::string charset = {};            ///< A name that ICU knows, such as "windows-1250".
  std::optional<char> delimiter = {};  ///< A space stands for any run of spaces and tabs.
  std::optional<char> decimal = {};    ///< A point or a comma.
  std::optional<bool> header = {};     ///< Whether the first row holds the columns' names.
  std::optional<Index> skip = {};      ///< Lines above the table.
  std::string date_order = {};         ///< "dmy", "mdy" or "ymd".
  bool all_rows = false;  ///< Whether even totals, units and repeated headers are taken for data.
  /// Factors on columns of numbers, by name. A model takes such a column's unit on trust.
  std::map<std::string, double> multiply = {};
  std::string sheet = {};  ///< Of a workbook, by name or by position from 1.
  /// Columns whose cells the report should have as they are written; given like `categorical`.
  std::vector<std::string> verbatim = {};
};

/// How a file was understood.
struct ReadReport {
  std::string format;
  bool compressed = false;
  std::string charset;            ///< Empty for a binary format.
  std::optional<char> delimiter;  ///< These three are for the format "csv".
  std::optional<char> decimal;
  std::optional<Index> skip;
  bool header = false;  ///< Whether the file names its columns.
  std::string target;   ///< The column that the format takes as its target, if it has one.
  /// The lines among the rows that are not data: totals, units, notes or the header again.
  std::vector<Index> left_out;
  /// Each guess that could be wrong, with the option that settles it.
  std::vector<std::string> warnings;
  Table verbatim;  ///< Those of `ReadOptions::verbatim`, with a cell for each row of the table.
};

/// Reads delimited text, ARFF, LIBSVM, .ts or NumPy's .npy, plain or in gzip; "-" is standard
/// input. docs/data.md gives the rules.
Table read_table(const std::string& path, const ReadOptions& options = {},
                 ReadReport* report = nullptr, const Monitor& monitor = {});

}  // namespace randlearn
