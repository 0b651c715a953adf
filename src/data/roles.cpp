#include "data/roles.h"

#include <algorithm>

#include "core/text.h"
#include "data/values.h"

namespace randlearn {
namespace {

constexpr Index kFewRows = 20;

bool is_identifier_name(const std::string& name) {
  const std::string plain = folded(name);
  const std::vector<std::string_view> words = split(plain, " _.-:");
  return contains({"#", "index", "idx", "row", "rowid", "rownames", "no", "no.", "key"}, plain) ||
         contains({"id", "unnamed"}, words.front()) || words.back() == "id" ||
         name.ends_with("Id") ||
         (name.ends_with("ID") && plain.size() > 2 && name[name.size() - 3] >= 'a');
}

}  // namespace

bool is_entity_name(const std::string& name) {
  if (name.empty()) return false;
  const std::string plain = folded(name);
  const std::vector<std::string_view> words = split(plain, " _.-:");
  const bool numbered =
      words.size() == 2 && contains({"no", "nr", "number", "code", "name"}, words[1]);
  return is_identifier_name(name) ||
         ((words.size() == 1 || numbered) &&
          contains(
              {"account", "animal",  "batch",    "client",    "company", "customer",    "device",
               "firm",    "group",   "hospital", "household", "machine", "participant", "patient",
               "person",  "player",  "product",  "school",    "sensor",  "shop",        "site",
               "speaker", "station", "store",    "student",   "subject", "user",        "vehicle"},
              words[0]));
}

bool is_time_name(const std::string& name) {
  return contains({"t", "time", "timestamp", "date", "year", "month", "week", "day", "hour", "step",
                   "period", "ds", "quarter"},
                  folded(name));
}

bool numbers_rows(const Column& column) {
  if (column.reading() != Reading::automatic || column.rows() < kFewRows) return false;
  const double first = column.number(0);
  Index counted = 0;
  while (counted < column.rows() && column.number(counted) == first + static_cast<double>(counted))
    ++counted;
  if (counted == column.rows() && (first == 0 || first == 1)) return !is_time_name(column.name());
  if (!is_identifier_name(column.name())) return false;
  const std::vector<double> values = sorted_distinct(numbers_in(column));
  const auto is_whole = [](double value) { return value == std::floor(value); };
  return std::ssize(values) == column.rows() && std::all_of(values.begin(), values.end(), is_whole);
}

// R calls its row numbers X once it has read them back.
bool is_row_number(const Table& inputs, Index col) {
  if (inputs.cols() < 2 || !numbers_rows(inputs[col])) return false;
  const std::string& name = inputs[col].name();
  const auto is_number = [](const Column& column) { return !column.is_categorical(); };
  return is_identifier_name(name) || name == "X" || name.starts_with("column ") ||
         std::count_if(inputs.columns().begin(), inputs.columns().end(), is_number) > 1;
}

bool is_free_text(const Column& column, const std::vector<Index>& counts) {
  Index levels = 0;
  Index cells = 0;
  Index scarce_levels = 0;
  Index scarce_cells = 0;
  Index words = 0;
  for (std::size_t level = 0; level < counts.size(); ++level) {
    if (counts[level] == 0) continue;
    const std::string& text = column.levels()[level];
    ++levels;
    cells += counts[level];
    words += 1 + std::count(text.begin(), text.end(), ' ');
    scarce_levels += counts[level] < 3 ? 1 : 0;
    scarce_cells += counts[level] < 3 ? counts[level] : 0;
  }
  const bool sentences = levels >= 8 && words >= 5 * levels && 2 * scarce_levels > levels;
  return (levels > kFewRows && 2 * scarce_cells > cells) ||
         (sentences && column.reading() != Reading::as_is);
}

bool holds_phrases(const Column& column, const std::vector<Index>& counts) {
  Index lead = 0;
  for (std::size_t level = 0; level < counts.size(); ++level) {
    if (counts[level] > 0) lead += column.levels()[level].find(' ') != std::string::npos ? 1 : -1;
  }
  return lead > 0;
}

bool holds_words(const Column& column, const std::vector<Index>& counts) {
  constexpr std::size_t kFewPatterns = 12;
  std::set<std::string> patterns;
  Index cells = 0;
  Index scarce_cells = 0;
  for (std::size_t level = 0; level < counts.size(); ++level) {
    cells += counts[level];
    scarce_cells += counts[level] < 3 ? counts[level] : 0;
    if (counts[level] == 0 || patterns.size() > kFewPatterns) continue;
    std::string pattern = column.levels()[level];
    std::erase_if(pattern, is_digit);
    patterns.insert(std::move(pattern));
  }
  return patterns.size() > kFewPatterns && 10 * scarce_cells > cells;
}

}  // namespace randlearn
