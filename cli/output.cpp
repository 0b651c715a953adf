#include "output.h"

#include <unistd.h>

#include <cstdio>
#include <mutex>

#include "core/text.h"
#include "data/cells.h"
#include "report/command_line.h"

namespace randlearn::cli {
namespace {

std::mutex warnings_mutex;
std::vector<std::string> warnings_given;

}  // namespace

Monitor terminal_progress() { return isatty(STDERR_FILENO) != 0 ? progress_bar() : Monitor(); }

Listener terminal() {
  return {terminal_progress(), warn, [](const std::vector<std::string>& notes) {
            for (const std::string& note : notes) complain("note", note);
          }};
}

void complain(std::string_view kind, std::string_view message) {
  std::fputs((std::string(kind) + ": " + with_flags(message) + "\n").c_str(), stderr);
}

void warn(const std::vector<std::string>& warnings) {
  const std::scoped_lock lock(warnings_mutex);
  for (const std::string& warning : warnings) {
    complain("warning", warning);
    warnings_given.push_back(with_flags(warning));
  }
}

std::vector<std::string> warnings_so_far() {
  const std::scoped_lock lock(warnings_mutex);
  return warnings_given;
}

void CsvWriter::cell(std::string_view text) {
  const std::string guarded = is_formula(text) ? fmt::format("'{}", text) : "";
  if (!guarded.empty()) text = guarded;
  separate();
  if (!text.empty() && text == trim(text) &&
      text.find_first_of(",\"\r\n") == std::string_view::npos) {
    buffer_ += text;
    return;
  }
  std::string escaped(text);
  replace_all(escaped, "\"", "\"\"");
  buffer_ += '"' + escaped + '"';
}

void CsvWriter::cell(double number) {
  separate();
  buffer_ += format_number(number);
}

void CsvWriter::end_row() {
  buffer_ += '\n';
  in_row_ = false;
  if (buffer_.size() < 65536) return;
  file_.write(buffer_);
  buffer_.clear();
}

// A lone empty cell is quoted, since readers pass over a blank line.
void CsvWriter::empty_row(std::size_t cells) {
  buffer_ += cells == 1 ? "\"\"" : std::string(cells - 1, ',');
  end_row();
}

void CsvWriter::finish() {
  file_.write(buffer_);
  file_.commit();
}

void CsvWriter::separate() {
  if (in_row_) buffer_ += ',';
  in_row_ = true;
}

}  // namespace randlearn::cli
