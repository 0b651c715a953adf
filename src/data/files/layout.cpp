#include "data/files/layout.h"

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "core/fail.h"
#include "core/text.h"
#include "data/dates.h"
#include "data/files/bytes.h"
#include "data/files/records.h"

namespace randlearn {
namespace {

using Rows = std::span<const SampleRow>;

enum class Kind { gap, value, word };  // a value is a number or a date

Kind kind_of(const SampleRow& row, Index col, const MissingValues& missing) {
  if (col >= std::ssize(row.cells)) return Kind::gap;
  const std::string& cell = row.cells[col];
  if (WrittenNumber(cell)) return Kind::value;
  if (is_gap(cell) || missing.has(cell)) return Kind::gap;
  return is_date(cell) ? Kind::value : Kind::word;
}

// Rows such as #N/A,3 or #ff0000,3 are data.
bool is_comment(std::string_view line) {
  if (!line.starts_with('#')) return false;
  const std::vector<std::string_view> cells = split(line, ",;\t");
  const auto is_number = [](std::string_view cell) { return parse_number(cell).has_value(); };
  return line.starts_with("# ") || line.starts_with("##") ||
         (!is_standard_missing(cells[0]) && std::none_of(cells.begin(), cells.end(), is_number));
}

// How a row compares with those below it.
struct Contrast {
  Index words = 0;   // over columns of values
  Index values = 0;  // likewise
  Index text_columns = 0;
  Index recurring = 0;  // of its cells over those
  std::vector<double> numbers;
  bool fractions_below = false;

  Contrast(Rows rows, Index width, const MissingValues& missing) {
    const Rows some = rows.subspan(1, std::min<std::size_t>(rows.size() - 1, 50));
    // A header may come again as a whole, once in a while.
    std::vector<SampleRow> others;
    std::copy_if(some.begin(), some.end(), std::back_inserter(others),
                 [&](const SampleRow& row) { return row.cells != rows[0].cells; });
    const bool seldom = width > 1 && 8 * (some.size() - others.size()) < some.size();
    const Rows below = seldom ? Rows(others) : some;
    for (Index col = 0; col < std::min(width, std::ssize(rows[0].cells)); ++col)
      add(rows[0], below, col, missing);
  }

  void add(const SampleRow& top, Rows below, Index col, const MissingValues& missing) {
    std::array<Index, 3> kinds{};
    bool recurs = false;
    bool numbers_below = false;
    for (const SampleRow& row : below) {
      if (col >= std::ssize(row.cells)) continue;
      ++kinds[static_cast<int>(kind_of(row, col, missing))];
      numbers_below = numbers_below || WrittenNumber(row.cells[col]);
      recurs = recurs || row.cells[col] == top.cells[col];
      fractions_below = fractions_below || row.cells[col].find_first_of(".,") != std::string::npos;
    }
    Kind kind = kind_of(top, col, missing);
    if (kind == Kind::value && numbers_below && !WrittenNumber(top.cells[col]))
      kind = Kind::word;  // a date
    if (kinds[1] <= kinds[2] && (kinds[2] > 0 || kind != Kind::value)) {
      ++text_columns;
      recurring += recurs && kind != Kind::gap ? 1 : 0;
      return;
    }
    words += kind == Kind::word ? 1 : 0;
    values += kind == Kind::value ? 1 : 0;
    if (const auto number = parse_number(top.cells[col])) numbers.push_back(*number);
  }

  // As wavelengths do.
  [[nodiscard]] bool rises() const {
    return std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end();
  }

  // In even steps, as years do, and the default names of a data frame.
  [[nodiscard]] bool counts() const {
    if (numbers.size() < 2 || std::ssize(numbers) != values) return false;
    const double step = numbers[1] - numbers[0];
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (step < 1 || numbers[i] != std::floor(numbers[0]) + step * static_cast<double>(i))
        return false;
    }
    if (numbers.size() == 2) return fractions_below && step == 1 && numbers[0] == 0;
    return numbers.size() > 3 || fractions_below || numbers[0] >= 100;
  }
};

class LayoutFinder {
 public:
  LayoutFinder(std::string_view text, const FileReading& file)
      : text_(text), file_(file), plan_(file.plan) {}

  Layout find() {
    // Parquet and Arrow have their names, and nothing above them.
    const bool named = conversion_ != nullptr && !conversion_->is_sheet;
    if (!named) skip_preamble();
    if (conversion_ != nullptr) delimiter_ = ',';
    layout_.delimiter = delimiter_ ? *delimiter_ : find_delimiter(text_, file_);
    std::exception_ptr fault;
    sample_ = sample_rows(text_, layout_.delimiter, file_.source, line_, fault);
    if (sample_.size() < 2 && fault) std::rethrow_exception(fault);
    if (sample_.empty()) fail<DataError>("{}: there are no rows", file_.source);
    measure();
    Rows rows = named ? Rows(sample_) : find_start();
    ReadReport& report = file_.report;
    report.skip = rows[0].line - 1;
    report.header = named || has_header(rows);
    if (report.header) {
      take_header(rows[0]);
      rows = rows.subspan(units_below_ ? 2 : 1);
    } else {
      name_otherwise(rows);
    }
    warn_of_title();
    examine(rows);
    if (conversion_ != nullptr)
      std::ranges::transform(layout_.names, layout_.names.begin(), restored);
    report.delimiter = layout_.delimiter;
    report.decimal = layout_.decimal.value_or('.');
    return std::move(layout_);
  }

 private:
  // Comments, and the line by which Excel is told the delimiter. A line such as #,name,size or
  // #id,size may be the header itself, and is left for later.
  void skip_preamble() {
    for (; line_ <= plan_.skip.value_or(0) && !text_.empty(); ++line_) take_line(text_);
    for (; !text_.empty(); ++line_) {
      std::string_view rest = text_;
      const std::string_view line = take_line(rest);
      if (lower_case(line.substr(0, 4)) == "sep=" && line.size() == 5) {
        delimiter_ = delimiter_.value_or(line[4]);
      } else if (is_comment(line)) {
        comments_.emplace_back(line_, text_);
      } else if (!trim(line).empty()) {
        break;
      }
      text_ = rest;
    }
    // If every line starts so, they are rows after all.
    if (!text_.empty() || comments_.empty()) return;
    std::tie(line_, text_) = comments_.front();
    comments_.clear();
  }

  // Columns at the right that are empty throughout do not count.
  void measure() {
    const Index usual = usual_width(sample_);
    for (const SampleRow& row : sample_) {
      if (std::ssize(row.cells) == usual || row.used() <= usual)
        width_ = std::max(width_, row.used());
    }
  }

  [[nodiscard]] bool fits(const SampleRow& row) const {
    return std::ssize(row.cells) >= width_ && row.used() <= width_;
  }

  [[nodiscard]] bool is_expected(const SampleRow& row) const {
    const NameIndex names(plan_.expected);
    const auto known = [&](const std::string& cell) { return names.find(cell).has_value(); };
    const auto named = [&](const std::string& cell) { return known(cell) && !WrittenNumber(cell); };
    const auto found = static_cast<std::size_t>(std::ranges::count_if(row.cells, known));
    // Names that are numbers count only if they are all there, each once.
    const bool all = found > 1 && found == plan_.expected.size() &&
                     std::set(row.cells.begin(), row.cells.end()).size() == row.cells.size();
    return all || std::any_of(row.cells.begin(), row.cells.end(), named);
  }

  [[nodiscard]] bool heads_values(Rows rows) const {
    const Contrast contrast(rows, width_, file_.missing);
    return rows.size() > 1 && contrast.words > contrast.values && contrast.values == 0;
  }

  // Names of one letter could be units too.
  static bool has_units(const SampleRow& row) {
    const auto known = std::count_if(row.cells.begin(), row.cells.end(), is_unit);
    const auto is_long = [](const std::string& cell) { return cell.size() > 1 && is_unit(cell); };
    return 2 * known >= row.filled() && std::any_of(row.cells.begin(), row.cells.end(), is_long);
  }

  // A title has another width than the table, or was padded to it with empty cells.
  Rows find_start() {
    const Rows all = sample_;
    if (plan_.skip) return all;
    const auto fitting = [&](const SampleRow& row) { return fits(row); };
    const auto full = [&](const SampleRow& row) {
      return fits(row) && (2 * row.filled() > width_ || (width_ == 2 && row.used() == 2));
    };
    auto start = std::find_if(all.begin(), all.end(), full);
    if (start == all.end() || !(heads_values({start, all.end()}) || is_expected(*start)))
      start = std::find_if(all.begin(), all.end(), fitting);
    if (start == all.end()) return all;
    if (const Rows next(start + 1, all.end());
        next.size() > 2 && fits(next[0]) && heads_values(next) &&
        2 * Contrast(next, width_, file_.missing).words > width_) {
      if (!next[0].after_blank && (is_expected(*start) || has_units(next[0]))) {
        units_below_ = true;
      } else if (!next[0].after_blank && width_ > 1 && plan_.header != false) {
        fail<DataError>(
            "{}: {}s {} and {} both look like names; to pass over the first, set `skip` to {}, "
            "or else remove the second",
            file_.source, line_word(file_.source), start->line, next[0].line, next[0].line - 1);
      }
      if (next[0].after_blank) ++start;
    }
    title_ = {all.begin(), start};
    return {start, all.end()};
  }

  [[nodiscard]] bool has_header(Rows rows) const {
    if (plan_.header == false) return false;
    const Contrast top(rows, width_, file_.missing);
    if (plan_.header) return top.words > 0 || !comment_header();
    if (is_expected(rows[0])) return true;
    if (top.words > 0 && (top.words >= top.values || top.rises())) return true;
    if (top.words > 0) {
      fail<DataError>("{}: this row may be names or data; set `header` to yes or no",
                      place_of_line(file_.source, rows[0].line));
    }
    if (std::all_of(rows[0].cells.begin(), rows[0].cells.end(), is_standard_missing)) return false;
    if (top.values == 0) return 2 * top.recurring <= top.text_columns && !comment_header();
    if (!top.counts() || top.recurring > 0 || comment_header()) return false;
    file_.report.warnings.push_back(
        fmt::format("{}: these numbers are read as names; if they are data, set `header` "
                    "to no",
                    place_of_line(file_.source, rows[0].line)));
    return true;
  }

  // The last comment, if it has a name for each column, as NumPy writes it.
  [[nodiscard]] std::optional<SampleRow> comment_header() const {
    if (comments_.empty() || !title_.empty() || plan_.header == false) return std::nullopt;
    std::string_view text = comments_.back().second;
    std::string_view line = take_line(text);
    if (line.starts_with("# ")) line.remove_prefix(2);
    std::exception_ptr fault;
    std::vector<SampleRow> rows =
        sample_rows(line, layout_.delimiter, file_.source, comments_.back().first, fault);
    if (rows.empty() || !fits(rows[0]) || rows[0].used() < width_) return std::nullopt;
    return std::move(rows[0]);
  }

  void name_from(const SampleRow& row, Index first) {
    for (Index col = 0; col < width_; ++col) {
      const bool named =
          col >= first && col - first < std::ssize(row.cells) && !row.cells[col - first].empty();
      layout_.names.push_back(named ? row.cells[col - first] : fmt::format("column {}", col + 1));
    }
  }

  void take_header(const SampleRow& row) {
    if (!fits(row)) width_ = row.used();
    name_from(row, 0);
    Records records(row.from, layout_.delimiter, file_.source, row.line);
    std::vector<std::string_view> cells;
    records.next(cells);
    layout_.body = records.rest();
    layout_.line = records.line();
  }

  // R leaves out the name of the column of row names, which it quotes.
  void name_otherwise(Rows rows) {
    layout_.body = rows[0].from;
    layout_.line = rows[0].line;
    const bool row_names = !title_.empty() && title_.back().used() == width_ - 1 &&
                           title_.back().from.starts_with('"') && rows[0].from.starts_with('"');
    if (const auto comment = comment_header(); comment || row_names) {
      name_from(comment ? *comment : title_.back(), comment ? 0 : 1);
      file_.report.header = true;
      file_.report.skip = (comment ? comment->line : title_.back().line) - 1;
      if (!comment) title_ = title_.first(title_.size() - 1);
      return;
    }
    // Above rows of data, a line of several cells is a header or a row that does not fit them.
    const bool prose = layout_.delimiter == ' ' && !title_.empty() && !plan_.header &&
                       std::abs(title_.back().used() - width_) > 1 &&
                       kind_of(title_.back(), 0, file_.missing) == Kind::word;
    if (!title_.empty() && !prose &&
        (title_.back().filled() > 1 || kind_of(title_.back(), 0, file_.missing) != Kind::word)) {
      fail<DataError>(
          "{}, line {}: the row has {} cells, but line {} has {}; correct one, name the "
          "`delimiter`, or set `skip` to {} if the table starts here",
          file_.source, rows[0].line, width_, title_.back().line, title_.back().cells.size(),
          rows[0].line - 1);
    }
    layout_.names = file_.names_for(width_);
  }

  void warn_of_title() const {
    if (title_.empty()) return;
    file_.report.warnings.push_back(fmt::format(
        "{0}: the table is taken to start on {1} {2}, below {3}; `skip` sets the number "
        "of {1}s above it",
        file_.source, line_word(file_.source), file_.report.skip.value_or(0) + 1,
        quote(restored(title_[0].cells[0]))));
  }

  // The cells of one column that only one decimal mark can read.
  struct Marks {
    Index points = 0;
    Index commas = 0;
    Index numbers = 0;
    Index words = 0;
    Index hundreds = 0;  // whole numbers of three digits
    bool is_long = false;
    std::string_view doubtful;  // such as 1.234
  };

  [[nodiscard]] Marks marks_of(Rows rows, Index col) const {
    Marks marks;
    for (const SampleRow& row : rows) {
      if (col >= std::ssize(row.cells)) continue;
      const std::string& cell = row.cells[col];
      const WrittenNumber number(cell);
      marks.words += number || is_gap(cell) || file_.missing.has(cell) ? 0 : 1;
      if (!number) continue;
      ++marks.numbers;
      marks.is_long = marks.is_long || is_long_integer(cell);
      marks.hundreds += cell.size() == 3 && std::all_of(cell.begin(), cell.end(), is_digit) ? 1 : 0;
      marks.points += number.by_comma ? 0 : 1;
      marks.commas += number.by_point ? 0 : 1;
      if (number.is_ambiguous() && parse_number(cell)) marks.doubtful = cell;
    }
    return marks;
  }

  void examine(Rows rows) {
    bool points = false;
    bool commas = false;
    bool beside_hundreds = false;
    std::string_view doubtful;
    for (Index col = 0; col < width_; ++col) {
      const Marks marks = marks_of(rows, col);
      layout_.numeric.push_back(static_cast<char>(marks.words == 0 && !marks.is_long));
      if (4 * marks.words > marks.numbers) continue;
      points = points || marks.points > marks.commas;
      commas = commas || marks.commas > marks.points;
      if (marks.points + marks.commas > 0 || marks.doubtful.empty() || beside_hundreds) continue;
      beside_hundreds = marks.hundreds > 0;
      if (doubtful.empty() || beside_hundreds) doubtful = marks.doubtful;
    }
    layout_.decimal = plan_.decimal;
    if (!layout_.decimal && points != commas) layout_.decimal = commas ? ',' : '.';
    if (!layout_.decimal && !points && plan_.usual_comma && layout_.delimiter != ',')
      layout_.decimal = ',';
    // A comma in some texts says nothing of a converter's numbers, which have points.
    if (conversion_ != nullptr && layout_.decimal == ',') layout_.decimal = plan_.decimal;
    if (layout_.decimal || doubtful.empty() || (layout_.delimiter != ';' && !commas)) return;
    if (beside_hundreds && !plan_.tolerant) {
      fail<DataError>("{}: the point in {} may mark decimals or thousands; name the `decimal` mark",
                      file_.source, quote(doubtful));
    }
    file_.report.warnings.push_back(
        fmt::format("{}: {} is read with a decimal point; if the point marks thousands, name the "
                    "`decimal` mark",
                    file_.source, quote(doubtful)));
  }

  std::string_view text_;
  const FileReading& file_;
  const ReadPlan& plan_;
  const Conversion* conversion_ = file_.conversion;
  Index line_ = conversion_ != nullptr ? conversion_->first_line() : 1;
  std::optional<char> delimiter_ = plan_.delimiter;
  std::vector<std::pair<Index, std::string_view>>
      comments_;  // each one's line, and the text from it
  std::vector<SampleRow> sample_;
  Rows title_;
  bool units_below_ = false;  // the header; they stay in the body, whose reader leaves them out
  Index width_ = 0;
  Layout layout_;
};

}  // namespace

Layout find_layout(std::string_view text, const FileReading& file) {
  return LayoutFinder(text, file).find();
}

}  // namespace randlearn
