#include "data/files/converted.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "core/converter.h"
#include "core/fail.h"
#include "core/file.h"
#include "core/text.h"
#include "randlearn/read.h"

namespace randlearn {
namespace {

namespace fs = std::filesystem;

enum class Container { other, columns, workbook };

// An .xlsx file is a zip archive, and only its reader can tell it from another.
Container container_of(const std::string& path) {
  std::error_code absent;
  if (path == "-" || !fs::is_regular_file(path, absent)) return Container::other;
  std::string start(8, '\0');
  start.resize(InputFile(path).read(start.data(), start.size()));
  if (start.starts_with("PK\x03\x04") || start.starts_with("\xD0\xCF\x11\xE0"))
    return Container::workbook;
  const bool columns = start.starts_with("PAR1\x15") || start.starts_with("ARROW1") ||
                       start.starts_with("\xFF\xFF\xFF\xFF");
  return columns ? Container::columns : Container::other;
}

// Its name counts too, so that a damaged part is an error and is not passed over.
bool is_part(const fs::path& file) {
  return contains({".parquet", ".pq", ".arrow", ".feather"},
                  lower_case(file.extension().string())) ||
         container_of(file) == Container::columns;
}

// Spark and its like keep their own notes under names that start with a point or an underscore.
void add_parts(const fs::path& folder, std::vector<std::string>& parts) {
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (name.starts_with('.') || (name.starts_with('_') && !contains(name, '='))) continue;
    if (std::error_code absent; entry.is_directory(absent)) {
      add_parts(entry.path(), parts);
    } else if (is_part(entry.path())) {
      parts.push_back(entry.path());
    }
  }
  if (error)
    throw FileError(fmt::format("{}: cannot read: {}", folder.string(), error.message()),
                    error.value());
}

std::vector<std::string> parts_in(const std::string& path) {
  std::vector<std::string> parts;
  if (std::error_code absent; path != "-" && fs::is_directory(path, absent)) add_parts(path, parts);
  std::ranges::sort(parts, [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return parts;
}

// A table knows only its source's name, so the rows of each folder's parts are kept here.
struct PartRows {
  std::vector<std::string> files;
  std::vector<Index> rows;
};
std::mutex folders_mutex;
std::map<std::string, PartRows> folders_read;

}  // namespace

bool is_converted(const std::string& path) {
  return container_of(path) != Container::other || !parts_in(path).empty();
}

std::vector<std::string> files_behind(const std::string& path) {
  std::vector<std::string> parts = parts_in(path);
  if (parts.empty()) parts.push_back(path);
  return parts;
}

std::optional<std::size_t> size_behind(const std::string& path) {
  std::size_t total = 0;
  for (const std::string& file : files_behind(path)) {
    const std::optional<std::size_t> size = size_of_file(file);
    if (!size) return std::nullopt;
    total += *size;
  }
  return total;
}

void require_converter(const std::string& path, std::string_view does, std::string_view extra) {
  if (Converter::is_available()) return;
  fail<DataError>(
      "{}: only the Python package's randlearn command {}; run pip install 'randlearn[{}]' and use "
      "that command, or use CSV",
      path, does, extra);
}

std::unique_ptr<Converter> start_conversion(const std::string& path, const ReadOptions& options,
                                            Conversion& conversion) {
  const bool is_sheet = container_of(path) == Container::workbook;
  require_converter(
      path,
      is_sheet ? "reads Excel workbooks (unpack any other zip archive)" : "reads Parquet and Arrow",
      is_sheet ? "excel" : "parquet");
  auto converter = std::make_unique<Converter>(
      std::vector<std::string>{
          is_sheet ? "sheet" : "columns", path, {options.decimal.value_or('.')}, options.sheet},
      path);
  const std::vector<std::string> files = files_behind(path);
  for (const std::string& file : files) converter->write({file.c_str(), file.size() + 1});
  converter->end_input();
  const auto facts = nlohmann::json::parse(converter->read_line(), nullptr, false);
  if (!facts.is_object())
    fail<DataError>("{}: Python printed something else before the table", path);
  const std::vector<Index> rows = facts.at("rows");
  conversion = {facts.at("format"), is_sheet ? 0 : 1, is_sheet, {}};
  for (const Index count : rows) conversion.lines += count;
  for (const auto& warning : facts.at("warnings"))
    conversion.warnings.push_back(fmt::format("{}: {}", path, warning.get<std::string>()));
  if (files[0] != path) {
    const std::scoped_lock lock(folders_mutex);
    folders_read[path] = {files, rows};
  }
  return converter;
}

std::string restored(std::string cell) {
  if (cell.find("\xEF\xB7") == std::string::npos) return cell;
  replace_all(cell, "\xEF\xB7\x90", "\n");  // U+FDD0 and on, which Unicode sets aside for this
  replace_all(cell, "\xEF\xB7\x91", "\r");
  replace_all(cell, "\xEF\xB7\x92", {"\0", 1});
  return cell;
}

const char* line_word(const std::string& source) { return is_converted(source) ? "row" : "line"; }

std::string place_of_line(const std::string& source, Index line) {
  const std::scoped_lock lock(folders_mutex);
  std::error_code absent;
  if (const auto found = folders_read.find(source);
      found != folders_read.end() && fs::is_directory(source, absent)) {
    const auto& [files, rows] = found->second;
    std::size_t part = 0;
    for (; part + 1 < rows.size() && line > rows[part]; ++part) line -= rows[part];
    return fmt::format("{}, row {}", files[part], line);
  }
  return fmt::format("{}, {} {}", source, line_word(source), line);
}

}  // namespace randlearn
