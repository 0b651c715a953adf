#include "report.h"

#include <fmt/core.h>

#include "core/file.h"
#include "core/text.h"
#include "output.h"

namespace randlearn::cli {
namespace {

std::string scalar_text(const Report& value) {
  if (value.is_number_float()) return fmt::format("{:.6g}", value.get<double>());
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (!value.is_string()) return value.is_null() ? "" : value.dump();
  const auto& text = value.get_ref<const std::string&>();
  const auto is_control = [](unsigned char c) { return c < ' '; };
  return std::any_of(text.begin(), text.end(), is_control) ? quote(text) : text;
}

std::string cell_text(const Report& value) {
  constexpr std::size_t kMostItems = 12;
  if (!value.is_array()) return scalar_text(value);
  std::string text;
  for (std::size_t i = 0; i < std::min(value.size(), kMostItems); ++i) {
    text += (i > 0 ? ", " : "") + scalar_text(value[i]);
  }
  return value.size() > kMostItems ? fmt::format("{}, ... ({} in all)", text, value.size()) : text;
}

using Grid = std::vector<std::vector<std::string>>;

std::string aligned(const Grid& grid) {
  std::vector<std::size_t> widths;
  for (const auto& row : grid) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t col = 0; col < row.size(); ++col) {
      widths[col] = std::max(widths[col], row[col].size());
    }
  }
  std::string text;
  for (const auto& row : grid) {
    std::string line;
    for (std::size_t col = 0; col < row.size(); ++col) {
      line += fmt::format("{:<{}}  ", row[col], widths[col]);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

Grid fields_of(const Report& object) {
  Grid grid;
  for (const auto& [name, value] : object.items()) {
    const bool nested =
        value.is_object() || (value.is_array() && !value.empty() && value[0].is_object());
    if (!nested && !cell_text(value).empty()) grid.push_back({name, cell_text(value)});
  }
  return grid;
}

Grid table_of(const Report& objects) {
  Grid grid(1);
  for (const auto& field : objects[0].items()) grid[0].push_back(field.key());
  for (const Report& object : objects) {
    grid.emplace_back();
    for (const Report& value : object) grid.back().push_back(cell_text(value));
  }
  return grid;
}

std::string text_of(const Report& report) {
  std::string text = aligned(fields_of(report));
  for (const auto& [name, value] : report.items()) {
    if (value.is_object()) text += fmt::format("\n{}:\n{}", name, aligned(fields_of(value)));
    if (value.is_array() && !value.empty() && value[0].is_object()) {
      text += fmt::format("\n{}:\n{}", name, aligned(table_of(value)));
    }
  }
  return text;
}

}  // namespace

std::string printed(const Report& report, bool json) {
  if (!json) return text_of(report);
  Report whole = report;
  if (!whole.contains("warnings")) whole["warnings"] = warnings_so_far();
  return whole.dump(-1, ' ', false, Report::error_handler_t::replace) + '\n';
}

void print(const Report& report, bool json) { write_file("-", printed(report, json)); }

void print_fit(const ModelInfo& info, double seconds, bool json) {
  warn(info.report.warnings);
  Report report = fit_report(info);
  report["fit_seconds"] = seconds;
  print(report, json);
  if (const std::string note = sample_note(info); !note.empty()) complain("note", note);
}

}  // namespace randlearn::cli
