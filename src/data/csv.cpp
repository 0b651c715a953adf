#include "randlearn/csv.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "core/fail.h"
#include "core/file.h"
#include "core/text.h"
#include "data/csv_records.h"

namespace randlearn {
namespace {

bool contains(const std::vector<std::string>& names, std::string_view name) {
  return !name.empty() && std::find(names.begin(), names.end(), name) != names.end();
}

// 1,5 or 1,200 or 12% or $3 or (4.5): a number to a person, and no category.
bool is_dressed_number(std::string_view cell) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_dress = [](char c) {  // bytes above 127 stand for currency signs and special spaces
    return std::string_view(",.' %$()").find(c) != std::string_view::npos || (c & 0x80) != 0;
  };
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  if (cell.ends_with('-')) cell.remove_suffix(1);
  const auto digits = std::count_if(cell.begin(), cell.end(), is_digit);
  return digits > 0 && std::count(cell.begin(), cell.end(), '.') != 2 &&
         digits + std::count_if(cell.begin(), cell.end(), is_dress) == std::ssize(cell);
}

// Levels keep their spelling, but count as numbers or truth values if that merges none of them.
LabelType label_type_of(const std::vector<std::string>& levels) {
  std::set<double> numbers;
  std::set<std::string> truths;
  for (const std::string& level : levels) {
    if (const auto number = parse_number(level)) {
      numbers.insert(*number);
    } else if (is_truth_value(level)) {
      truths.insert(lower_case(level));
    } else {
      return LabelType::text;
    }
  }
  if (numbers.size() == levels.size()) return LabelType::number;
  return truths.size() == levels.size() ? LabelType::boolean : LabelType::text;
}

// Takes in one column's cells. They are first read as numbers; if that does not hold, the reader
// goes over the text again for categories.
class ColumnReader {
 public:
  // `position` counts from 1, and is empty if another column has it as its name.
  ColumnReader(std::string name, const std::string& position, const CsvOptions& options)
      : name_(std::move(name)),
        missing_(&options.missing),
        forced_numeric_(contains(options.numeric, name_) || contains(options.numeric, position)) {
    categorical_ = contains(options.categorical, name_) ||
                   contains(options.categorical, position) ||
                   (!options.infer_types && !forced_numeric_);
    for (const std::string& spelling : options.missing) {
      if (const auto number = parse_number(spelling)) missing_numbers_.push_back(*number);
    }
  }

  [[nodiscard]] bool is_categorical() const { return categorical_; }

  void add_number(std::string_view cell, Index line) {
    if (categorical_) return;
    const std::optional<double> number = parse_number(cell);
    const bool missing =
        number ? std::isnan(*number) ||
                     std::count(missing_numbers_.begin(), missing_numbers_.end(), *number) > 0
               : is_missing(cell);
    numbers_.push_back(number && !missing ? *number : std::numeric_limits<double>::quiet_NaN());
    if (missing) return;
    ++filled_;
    if (number) return;
    if (words_++ == 0) {
      first_word_ = cell;
      first_word_line_ = line;
    }
    if (is_dressed_number(cell)) ++dressed_;
  }

  // A column is numeric if most of its cells are, and any other cell is then an error.
  void settle_type(const std::string& source) {
    if (words_ == 0) return;
    if (!forced_numeric_ && 2 * (words_ - dressed_) >= filled_) {
      categorical_ = true;
      numbers_ = {};
      return;
    }
    const std::string way_out = is_dressed_number(first_word_)
                                    ? "write it plainly, as in 1234.5"
                                    : "correct it, or list it in `missing`";
    fail<DataError>("{}, line {}, column {}: {} is not a number; {}{}", source, first_word_line_,
                    quote(name_), quote(first_word_), way_out,
                    forced_numeric_ ? "" : ", or list the column in `categorical`");
  }

  void add_category(std::string_view cell) {
    if (!categorical_) return;
    auto level = levels_.find(cell);
    if (level == levels_.end()) {
      level =
          levels_.emplace(cell, is_missing(cell) ? -1 : static_cast<std::int32_t>(levels_.size()))
              .first;
    }
    codes_.push_back(level->second);
  }

  // Levels are sorted, so that the order of the rows does not matter.
  Column finish() {
    if (!categorical_) return Column::numbers(name_, std::move(numbers_));
    std::vector<std::string> sorted;
    std::vector<std::int32_t> rank(levels_.size());
    for (const auto& [level, code] : levels_) {
      if (code >= 0) sorted.push_back(level);
    }
    const LabelType type = label_type_of(sorted);
    if (type == LabelType::number) {
      std::sort(sorted.begin(), sorted.end(), [](const std::string& a, const std::string& b) {
        return parse_number(a) < parse_number(b);
      });
    }
    for (std::int32_t i = 0; i < std::ssize(sorted); ++i) rank[levels_[sorted[i]]] = i;
    for (std::int32_t& code : codes_) code = code < 0 ? code : rank[code];
    return Column::categories(name_, std::move(codes_), std::move(sorted), type);
  }

 private:
  [[nodiscard]] bool is_missing(std::string_view cell) const {
    return is_standard_missing(cell) || contains(*missing_, cell);
  }

  std::string name_;
  const std::vector<std::string>* missing_;
  std::vector<double> missing_numbers_;
  bool forced_numeric_;
  bool categorical_;

  std::vector<double> numbers_;
  Index filled_ = 0;
  Index words_ = 0;    // filled cells that are not numbers
  Index dressed_ = 0;  // those of them that look like one
  std::string first_word_;
  Index first_word_line_ = 0;

  std::map<std::string, std::int32_t, std::less<>> levels_;
  std::vector<std::int32_t> codes_;
};

std::string_view checked_text(std::string_view text, const std::string& source) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (is_utf8(text) && text.find('\0') == std::string_view::npos) return text;
  const std::vector<std::string_view> lines = split(text, "\n");
  const auto bad = std::find_if(lines.begin(), lines.end(), [](std::string_view line) {
    return !is_utf8(line) || line.find('\0') != std::string_view::npos;
  });
  fail<DataError>("{}, line {}: this is not UTF-8 text; save the file as CSV in UTF-8", source,
                  bad - lines.begin() + 1);
}

// Data frames with default names are headed 0, 1, 2, ...; any other row of numbers is data.
bool looks_like_data(const std::vector<std::string_view>& cells) {
  const double start = parse_number(cells.front()).value_or(-1);
  bool counting = start == 0 || start == 1;
  Index numbers = 0;
  for (std::size_t col = 0; col < cells.size(); ++col) {
    const std::optional<double> number = parse_number(cells[col]);
    numbers += number ? 1 : 0;
    counting = counting && number == start + static_cast<double>(col);
  }
  return numbers == std::ssize(cells) && !counting;
}

std::vector<ColumnReader> read_header(CsvRecords& records, const std::string& source,
                                      const CsvOptions& options) {
  if (!records.next()) fail<DataError>("{}: the file is empty", source);
  const std::vector<std::string_view>& names = records.cells();
  if (names.size() == 1 && names[0].find_first_of(";\t|") != std::string_view::npos) {
    fail<DataError>(
        "{}, line {}: the header {} has no commas; save the file with commas between cells", source,
        records.line(), quote(names[0]));
  }
  if (looks_like_data(names)) {
    fail<DataError>("{}, line {}: these are numbers, not column names; add a header row", source,
                    records.line());
  }
  std::vector<ColumnReader> columns;
  columns.reserve(names.size());
  for (const std::string_view name : names) {
    const std::string position = std::to_string(columns.size() + 1);
    const bool taken = std::find(names.begin(), names.end(), position) != names.end();
    columns.emplace_back(name.empty() ? "column " + position : std::string(name),
                         taken ? "" : position, options);
  }
  return columns;
}

// The first row was data after all if its numbers head the columns of numbers, and one of its words
// comes again below.
void check_header(const std::vector<Column>& columns, const std::string& source) {
  bool numbers = false;
  bool repeated = false;
  for (const Column& column : columns) {
    if (column.is_categorical()) {
      repeated = repeated || contains(column.levels(), column.name());
    } else if (parse_number(column.name())) {
      numbers = true;
    } else {
      return;
    }
  }
  if (numbers && repeated) {
    fail<DataError>("{}: the first row is data, not column names; add a header row", source);
  }
}

// Hands `take(column, cell)` the cells of the remaining records, and returns their lines.
template <class Take>
std::vector<Index> read_rows(CsvRecords& records, std::vector<ColumnReader>& columns,
                             const std::string& source, const Monitor& monitor, Take take) {
  std::vector<Index> lines;
  while (records.next()) {
    const std::vector<std::string_view>& cells = records.cells();
    if (cells.size() != columns.size()) {
      fail<DataError>("{}, line {}: the row has {} cell{}, but the header has {}; {}", source,
                      records.line(), cells.size(), cells.size() == 1 ? "" : "s", columns.size(),
                      cells.size() > columns.size() ? "quote any cell that holds a comma"
                                                    : "leave a missing value as an empty cell");
    }
    for (std::size_t col = 0; col < cells.size(); ++col) take(columns[col], cells[col]);
    lines.push_back(records.line());
    if (monitor && lines.size() % 4096 == 0) monitor("reading", records.done());
  }
  return lines;
}

}  // namespace

Table read_csv(const std::string& path, const CsvOptions& options, const Monitor& monitor) {
  const std::string source = input_name(path);
  const std::string bytes = read_file(path);
  CsvRecords records(checked_text(bytes, source), source);
  std::vector<ColumnReader> readers = read_header(records, source, options);
  if (readers.size() == 1) records.keep_blank_lines();
  CsvRecords again = records;

  std::vector<Index> lines = read_rows(records, readers, source, monitor,
                                       [&](ColumnReader& reader, std::string_view cell) {
                                         reader.add_number(cell, records.line());
                                       });
  if (lines.empty()) fail<DataError>("{}: there is a header, but no rows", source);
  for (ColumnReader& reader : readers) reader.settle_type(source);
  if (std::any_of(readers.begin(), readers.end(), std::mem_fn(&ColumnReader::is_categorical))) {
    read_rows(again, readers, source, monitor, std::mem_fn(&ColumnReader::add_category));
  }

  std::vector<Column> columns;
  columns.reserve(readers.size());
  for (ColumnReader& reader : readers) columns.push_back(reader.finish());
  check_header(columns, source);
  return Table(std::move(columns), source, std::move(lines));
}

}  // namespace randlearn
