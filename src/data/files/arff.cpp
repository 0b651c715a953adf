#include <algorithm>
#include <forward_list>
#include <map>
#include <unordered_set>

#include "core/fail.h"
#include "core/limits.h"
#include "core/text.h"
#include "data/dates.h"
#include "data/files/bytes.h"
#include "data/files/cases.h"
#include "data/files/reader.h"
#include "data/files/records.h"
#include "data/values.h"

namespace randlearn {
namespace {

struct Attribute {
  enum class Kind { numeric, nominal, string, date, series };

  std::string name;
  Kind kind = Kind::string;
  std::unordered_set<std::string_view> values = {};  // of a nominal one
  std::string_view zero = "0";                       // what a sparse row leaves out
  std::string pattern = {};  // of a date, as `parse_date` takes it; empty for ISO
  bool has_query = false;    // whether a quoted ? is among its values
  std::vector<double> numbers = {};
  TextCollector texts = {};
};

// As in Weka, commas and spaces both end a word, and % starts a comment.
class ArffReader {
 public:
  ArffReader(std::string_view text, const FileReading& file) : text_(text), file_(file) {}

  Table read() {
    while (next_line()) {
      const std::string keyword = lower_case(word());
      if (keyword == "@data") break;
      if (keyword == "@attribute") {
        read_attribute();
      } else if (keyword != "@relation") {
        refuse(fmt::format("expected @attribute or @data, but found {}", quote(keyword)));
      }
    }
    if (attributes_.empty()) refuse("there is no @attribute");
    // A sparse row stands for many more bytes than it has.
    if (text_.find('{') != std::string_view::npos)
      file_.require_room(count_line_ends(text_), std::ssize(attributes_));
    while (next_line()) {
      lines_.push_back(number_);
      take('{') ? read_sparse_row() : read_row();
    }
    if (lines_.empty()) fail<DataError>("{}: there is a header, but no rows", file_.source);
    return assemble();
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    fail<DataError>("{}, line {}: {}", file_.source, number_, cause);
  }

  bool next_line() {
    while (!text_.empty()) {
      line_ = take_line(text_);
      ++number_;
      if (!at_end()) return true;
    }
    return false;
  }

  bool at_end() {
    line_ = trim(line_);
    return line_.empty() || line_[0] == '%';
  }

  bool take(char c) {
    if (at_end() || line_[0] != c) return false;
    line_.remove_prefix(1);
    return true;
  }

  std::string_view quoted_word() {
    std::string& plain = unescaped_.emplace_front();
    for (std::size_t i = 1; i < line_.size(); ++i) {
      if (line_[i] == line_[0]) {
        line_.remove_prefix(i + 1);
        return plain;
      }
      const bool escaped = line_[i] == '\\' && i + 1 < line_.size();
      const char c = line_[escaped ? ++i : i];
      const std::size_t control =
          escaped ? std::string_view("nrt").find(c) : std::string_view::npos;
      plain += control != std::string_view::npos ? "\n\r\t"[control] : c;
    }
    refuse("a quote is never closed");
  }

  // Takes the comma after it too. In a list with commas, a word may have spaces without quotes.
  std::string_view word(bool listed = false) {
    quoted_ = !at_end() && (line_[0] == '\'' || line_[0] == '"');
    if (at_end()) return {};
    std::string_view found = line_.substr(0, line_.find_first_of(listed ? ",{}%" : ", \t{}%"));
    if (quoted_) {
      found = quoted_word();
    } else {
      line_.remove_prefix(found.size());
    }
    check_cell_length(found, file_.source, number_);
    if (!take(',') && found.empty() && !at_end() && line_[0] == '{') refuse("a { is out of place");
    return trim(found);
  }

  // From the letters of Java's SimpleDateFormat. Fractions and zones are split off each cell.
  [[nodiscard]] std::string pattern_of(std::string_view form) const {
    static const std::map<std::string_view, std::string_view> fields = {
        {"yyyy", "%Y"}, {"yy", "%y"}, {"MMMM", "%B"}, {"MMM", "%b"}, {"MM", "%m"},
        {"M", "%m"},    {"dd", "%d"}, {"d", "%d"},    {"HH", "%H"},  {"H", "%H"},
        {"hh", "%I"},   {"h", "%I"},  {"mm", "%M"},   {"ss", "%S"},  {"a", "%p"}};
    std::string pattern;
    bool quoted = false;
    for (std::size_t at = 0, end = 0; at < form.size(); at = end) {
      end = std::min(form.find_first_not_of(form[at], at), form.size());
      const std::string_view run = form.substr(at, end - at);
      if (run[0] == 'S' || run[0] == 'Z' || run[0] == 'X') break;
      if (run == "'") {
        quoted = !quoted;
      } else if (quoted || std::isalpha(static_cast<unsigned char>(run[0])) == 0) {
        pattern += run;
      } else if (fields.contains(run)) {
        pattern += fields.at(run);
      } else {
        refuse(fmt::format(
            "the date pattern {} has {}, which is not supported; write the dates as yyyy-MM-dd",
            quote(form), quote(run)));
      }
    }
    return pattern.substr(0, pattern.find_last_not_of(". ") + 1);
  }

  // In ISO's spelling, which leaves no doubt.
  [[nodiscard]] std::optional<std::string_view> date_of(std::string_view cell,
                                                        const std::string& pattern) {
    if (pattern.empty()) return cell;
    const ZonedText parts = split_zone(cell);
    const std::optional<Moment> moment = parse_date(parts.local, pattern);
    if (!moment) return std::nullopt;
    return unescaped_.emplace_front(format_date(*moment, "%Y-%m-%d %H:%M:%S").append(parts.ending));
  }

  void read_attribute() {
    if (attributes_.size() == kMostColumns) refuse_many_columns(file_.source, number_);
    Attribute& attribute = attributes_.emplace_back(Attribute{std::string(word())});
    if (attribute.name.empty()) refuse("the attribute has no name");
    if (take('{')) {
      attribute.kind = Attribute::Kind::nominal;
      const bool listed = line_.find(',') != std::string_view::npos;
      while (!take('}')) {
        if (at_end() && !next_line()) refuse("the list of values is never closed");
        if (line_[0] == '}') continue;
        const std::string_view value = word(listed);
        if (attribute.values.empty()) attribute.zero = value;
        attribute.values.insert(value);
      }
      return;
    }
    const std::string type = lower_case(split(word(), "[(")[0]);
    if (type == "numeric" || type == "real" || type == "integer") {
      attribute.kind = Attribute::Kind::numeric;
    } else if (type == "date") {
      attribute.kind = Attribute::Kind::date;
      attribute.pattern = pattern_of(word());
    } else if (type == "relational") {
      attribute.kind = Attribute::Kind::series;
      read_relation();
    } else if (type != "string") {
      refuse(fmt::format("the type {} is not numeric, string, date, relational or a list",
                         quote(type)));
    }
  }

  // Its attributes are the steps of a series, and its rows will be the channels.
  void read_relation() {
    if (cases_) refuse("there can be only one relational attribute");
    cases_.emplace(file_, 0);
    while (next_line()) {
      if (lower_case(word()) == "@end") return;
    }
    refuse("the relational attribute has no @end");
  }

  void add(Attribute& attribute, std::string_view cell) {
    const bool missing = cell.empty() || (cell == "?" && !quoted_) || file_.missing.has(cell);
    if (cell == "?" && !missing) attribute.has_query = true;
    const auto refuse_cell = [&](std::string_view cause) {
      fail<DataError>("{}, line {}, column {}: {} is not {}; correct it, or list it in `missing`",
                      file_.source, number_, quote(attribute.name), quote(cell), cause);
    };
    if (attribute.kind == Attribute::Kind::series) {
      cases_.value().add(split(cell, "\n"), ",", number_);
      if (quoted_) unescaped_.front() = std::string();
    } else if (attribute.kind == Attribute::Kind::numeric) {
      const std::optional<double> number = parse_number(cell);
      if (!number && !missing && !is_gap(cell)) refuse_cell("a number");
      attribute.numbers.push_back(missing ? NAN : number.value_or(NAN));
    } else if (missing) {
      attribute.texts.add_missing();
    } else if (attribute.kind == Attribute::Kind::date) {
      const std::optional<std::string_view> date = date_of(cell, attribute.pattern);
      if (!date) refuse_cell("a date in the attribute's pattern");
      attribute.texts.add(date.value());
    } else {
      if (attribute.kind == Attribute::Kind::nominal && !attribute.values.contains(cell))
        refuse_cell("among the attribute's values");
      attribute.texts.add(cell);
    }
  }

  void read_row() {
    const auto commas = static_cast<std::size_t>(std::count(line_.begin(), line_.end(), ','));
    const bool listed = commas > 0 && commas + 1 >= attributes_.size();
    std::size_t count = 0;
    for (; !at_end(); ++count) {
      if (line_[0] == '{' || line_[0] == '}') refuse("row weights in braces are not supported");
      const std::string_view cell = word(listed);
      if (count < attributes_.size()) add(attributes_[count], cell);
    }
    if (count != attributes_.size()) {
      refuse(fmt::format("the row has {} values, but there are {} attributes", count,
                         attributes_.size()));
    }
  }

  void read_sparse_row() {
    std::size_t col = 0;
    const auto fill_to = [&](std::size_t end) {
      for (; col < end; ++col) add(attributes_[col], attributes_[col].zero);
    };
    while (!take('}')) {
      const std::string_view spelt = word();
      const double index = parse_number(spelt).value_or(-1);
      if (!(index >= static_cast<double>(col) && index < static_cast<double>(attributes_.size()))) {
        refuse(fmt::format("expected an index from {} to {}, or }}, but found {}", col,
                           attributes_.size() - 1, quote(spelt)));
      }
      fill_to(static_cast<std::size_t>(index));
      add(attributes_[col++], word());
    }
    fill_to(attributes_.size());
    if (!at_end()) refuse("row weights in braces are not supported");
  }

  Column finish(Attribute& attribute, Wanted wanted) {
    if (attribute.kind == Attribute::Kind::numeric)
      return file_.numbers(attribute.name, std::move(attribute.numbers), wanted);
    const bool declared = attribute.kind == Attribute::Kind::nominal && wanted != Wanted::numbers;
    const bool is_date = attribute.kind == Attribute::Kind::date && wanted != Wanted::numbers;
    TypingRules rules{file_.missing, declared || is_date ? Wanted::texts : wanted};
    if (attribute.has_query) rules.kept.emplace_back("?");
    for (const std::string_view value : attribute.values) {
      if (is_standard_missing(value)) rules.kept.emplace_back(value);
    }
    const Column column =
        file_.texts(std::move(attribute.texts).finish(attribute.name, file_.source), rules, lines_,
                    file_.report.warnings);
    const bool undeclared = wanted == Wanted::anything || wanted == Wanted::more_labels;
    return is_date && undeclared ? column.read_as(Reading::automatic) : column;
  }

  Table assemble() {
    const Index cols = std::ssize(attributes_);
    const auto names = vector_of(cols, [&](Index col) { return attributes_[col].name; });
    const std::vector<Wanted> wanted = file_.wanted(names);
    std::vector<Column> columns = cases_ ? std::move(*cases_).finish() : std::vector<Column>();
    for (Index col = 0; col < cols; ++col) {
      if (attributes_[col].kind != Attribute::Kind::series)
        columns.push_back(finish(attributes_[col], wanted[col]));
    }
    file_.report.header = true;
    if (!columns.back().is_series()) file_.report.target = columns.back().name();
    return Table(std::move(columns), file_.source, std::move(lines_));
  }

  std::string_view text_;
  const FileReading& file_;
  std::string_view line_;
  Index number_ = 0;
  bool quoted_ = false;  // the last word
  std::forward_list<std::string> unescaped_;
  std::vector<Attribute> attributes_;
  std::optional<CaseCollector> cases_;
  std::vector<Index> lines_;
};

}  // namespace

bool is_arff(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = trim(take_line(text));
    if (line.empty() || line[0] == '%') continue;
    const std::string start = lower_case(line.substr(0, 10));
    return start.starts_with("@relation") || start == "@attribute";
  }
  return false;
}

Table read_arff(std::string_view text, const FileReading& file) {
  return ArffReader(text, file).read();
}

}  // namespace randlearn
