#pragma once

#include <string>
#include <string_view>
#include <vector>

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

/// Writes CSV a cell at a time. A file is replaced only on `finish`; "-" is standard output.
class CsvWriter {
 public:
  explicit CsvWriter(const std::string& path) : file_(path) {}

  /// A text that a spreadsheet would run as a formula gets an apostrophe before it.
  void cell(std::string_view text);
  void cell(double number);
  void end_row();
  void empty_row(std::size_t cells);
  void finish();

 private:
  void separate();

  OutputFile file_;
  std::string buffer_;
  bool in_row_ = false;
};

}  // namespace randlearn::cli
