#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/converter.h"
#include "core/file.h"
#include "randlearn/files.h"

namespace randlearn::cli {

/// A progress bar if standard error is a terminal.
Monitor terminal_progress();

/// That bar, and messages on standard error.
Listener terminal();

/// Prints `kind: message` on standard error, with flags.
void complain(std::string_view kind, std::string_view message);

void warn(const std::vector<std::string>& warnings);

/// All that `warn` has printed.
std::vector<std::string> warnings_so_far();

inline constexpr const char* kOutputHelp =
    "The table to write: CSV, or by its ending .parquet or .arrow. With - it is standard output.";

/// Writes CSV a cell at a time, or through a converter Parquet or Arrow if the name ends so. A file
/// is replaced only on `finish`; "-" is standard output.
class CsvWriter {
 public:
  /// The `source` of the `verbatim` cells gives them its types, if both files have such.
  explicit CsvWriter(const std::string& path, const std::string& source = {});

  /// A text that a spreadsheet would run as a formula gets an apostrophe before it.
  void cell(std::string_view text);
  void cell(double number);
  /// An identifier, which gets the apostrophe only if it could call a function or a program.
  void verbatim(std::string_view text);
  void end_row();
  /// Ends the row with so many more cells.
  void empty_row(std::size_t cells);
  void finish();

 private:
  void separate(char kind);
  void put(std::string_view text, char kind);
  void flush();

  OutputFile file_;
  std::string buffer_;
  std::optional<Converter> converter_;
  std::string kinds_;  // of the columns, for the converter
  std::size_t col_ = 0;
  bool has_warned_ = false;
};

}  // namespace randlearn::cli
