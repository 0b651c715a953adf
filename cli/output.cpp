#include "output.h"

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <mutex>

#include "core/fail.h"
#include "core/text.h"
#include "data/cells.h"
#include "randlearn/options.h"

namespace randlearn::cli {
namespace {

std::mutex warnings_mutex;
std::vector<std::string> warnings_given;

}  // namespace

Monitor terminal_progress() { return isatty(STDERR_FILENO) != 0 ? progress_bar() : Monitor(); }

std::string with_flags(std::string_view message) {
  std::string text(message);
  for (const OptionInfo& option : describe_options()) {
    replace_all(text, "`" + option.name + "`", option.flag);
  }
  for (const std::string name : {"missing", "categorical", "numeric", "format", "charset",
                                 "delimiter", "decimal", "header", "skip", "multiply", "ignore"})
    replace_all(text, "`" + name + "`", "--" + name);
  replace_all(text, "`all_rows`", "--all-rows");
  replace_all(text, "`date_order`", "--date-order");
  return text;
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

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code unused;
  const auto resolved = [&](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, unused), unused);
  };
  return !a.empty() && !b.empty() &&
         (a == b || (resolved(a) == resolved(b) && !resolved(a).empty()));
}

void refuse_overwriting(const std::string& output, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    std::error_code absent;
    if (std::filesystem::is_regular_file(output, absent) &&
        std::filesystem::equivalent(output, input, absent)) {
      fail<UsageError>("{}: the output would replace this input; give -o another file", input);
    }
  }
}

std::string wrapped(std::string_view text, std::size_t width) {
  std::string lines;
  std::size_t column = 0;
  for (const std::string_view word : split(text, " ")) {
    if (column > 0 && column + 1 + word.size() > width) column = 0;
    if (!lines.empty()) lines += column == 0 ? '\n' : ' ';
    lines += word;
    column += word.size() + 1;
  }
  return lines;
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=.,:/").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
  std::string escaped(text);
  replace_all(escaped, "'", "'\\''");
  return "'" + escaped + "'";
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
