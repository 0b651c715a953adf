#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/file.h"
#include "randlearn/progress.h"

namespace randlearn::cli {

/// A progress bar if standard error is a terminal.
Monitor terminal_progress();

/// With each option in backticks turned into its flag.
std::string with_flags(std::string_view message);

/// Prints `kind: message` on standard error, with flags.
void complain(std::string_view kind, std::string_view message);

void warn(const std::vector<std::string>& warnings);

/// All that `warn` has printed.
std::vector<std::string> warnings_so_far();

/// Whether two paths lead to one file, which need not exist yet. An empty one leads to none.
bool is_same_file(const std::string& a, const std::string& b);

/// Refuses an output that is one of the command's own inputs.
void refuse_overwriting(const std::string& output, const std::vector<std::string>& inputs);

/// Breaks the text between words, into lines of at most `width`.
std::string wrapped(std::string_view text, std::size_t width);

/// Quoted for a POSIX shell, if it needs to be.
std::string shell_word(std::string_view text);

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
