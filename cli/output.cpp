#include "output.h"

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <mutex>
#include <utility>

#include "core/fail.h"
#include "core/text.h"
#include "data/cells.h"
#include "data/files/converted.h"
#include "report/command_line.h"

namespace randlearn::cli {
namespace {

std::mutex warnings_mutex;
std::vector<std::string> warnings_given;

// The kinds of column that the converter knows.
constexpr char kText = 't';
constexpr char kNumber = 'n';
constexpr char kVerbatim = 'v';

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

CsvWriter::CsvWriter(const std::string& path, const std::string& source) : file_(path) {
  const std::string ending = lower_case(std::filesystem::path(path).extension().string());
  if (contains({".xlsx", ".xls"}, ending))
    fail<UsageError>("{}: workbooks are only read; write a .csv file, which Excel opens", path);
  const bool parquet = contains({".parquet", ".pq"}, ending);
  if (!parquet && !contains({".arrow", ".feather"}, ending)) return;
  require_converter(path, "writes Parquet and Arrow", "parquet");
  converter_.emplace(std::vector<std::string>{"write", parquet ? "parquet" : "arrow",
                                              is_converted(source) ? files_behind(source)[0] : ""},
                     path);
  converter_->read_line();  // so that a missing package is named before the work
}

void CsvWriter::cell(std::string_view text) {
  put(!converter_ && is_formula(text) ? fmt::format("'{}", text) : text, kText);
}

// A join needs ids such as -a7 and @bob unchanged, and a spreadsheet can do no harm with those.
void CsvWriter::verbatim(std::string_view text) {
  const bool runs =
      !converter_ && is_formula(text) &&
      (text.find_first_of("(|!") != std::string_view::npos || trim(text).starts_with('='));
  if (runs && !std::exchange(has_warned_, true)) {
    warn(
        {fmt::format("{} and its like get an apostrophe, so that no spreadsheet runs them as "
                     "formulas; a .parquet output keeps them unchanged",
                     quote(text))});
  }
  put(runs ? fmt::format("'{}", text) : text, kVerbatim);
}

void CsvWriter::put(std::string_view text, char kind) {
  separate(kind);
  if (text.empty() && kind == kVerbatim) return;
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
  separate(kNumber);
  buffer_ += format_number(number);
}

void CsvWriter::end_row() {
  buffer_ += '\n';
  col_ = 0;
  if (buffer_.size() >= 65536) flush();
}

void CsvWriter::flush() {
  converter_ ? converter_->write(buffer_) : file_.write(buffer_);
  buffer_.clear();
}

// A lone empty cell is quoted, since readers pass over a blank line.
void CsvWriter::empty_row(std::size_t cells) {
  buffer_ += col_ + cells == 1 ? "\"\"" : std::string(col_ > 0 ? cells : cells - 1, ',');
  end_row();
}

void CsvWriter::finish() {
  if (converter_) buffer_ += kinds_;
  flush();
  if (converter_) {
    converter_->end_input();
    buffer_.resize(1 << 20);
    while (const std::size_t count = converter_->read(buffer_.data(), buffer_.size()))
      file_.write({buffer_.data(), count});
  }
  file_.commit();
}

void CsvWriter::separate(char kind) {
  if (col_ > 0) buffer_ += ',';
  if (col_ == kinds_.size()) kinds_ += kind;
  if (kind != kText) kinds_[col_] = kind;
  ++col_;
}

}  // namespace randlearn::cli
