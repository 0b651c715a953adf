#include "data/stray_rows.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>

#include "core/text.h"
#include "data/cells.h"
#include "data/dates.h"
#include "data/typing.h"
#include "data/values.h"

namespace randlearn {
namespace {

using Kind = StrayRow::Kind;

constexpr Index kHeadRows = 2;
constexpr Index kTailRows = 6;

enum class Label : char { none, summary, total };

// "Total" and "North subtotal" in the commoner languages, or a summary such as "Average".
Label label_of(std::string_view cell) {
  static constexpr std::array<std::string_view, 22> kTotals = {
      "total",        "totals",      "subtotal",       "sum",      "summe",
      "gesamt",       "insgesamt",   "gesamtergebnis", "ergebnis", "zwischensumme",
      "totale",       "totaal",      "totaux",         "totalt",   "somme",
      "suma",         "soma",        "summa",          "razem",    "\u0438\u0442\u043E\u0433\u043E",
      "\u5408\u8A08", "\u5408\u8BA1"};
  static constexpr std::array<std::string_view, 9> kSummaries = {
      "average",    "avg",          "mean",    "all",     "overall",
      "mittelwert", "durchschnitt", "moyenne", "promedio"};
  if (cell.size() < 3 || cell.size() > 48 || is_digit(cell.back())) return Label::none;
  const std::string plain = folded(cell);
  std::vector<std::string_view> words = split(plain, " :-_()*");
  std::erase(words, "");
  if (words.empty() || words.size() > 5) return Label::none;
  const auto has = [&](const auto& list) {
    return contains(list, words.front()) || contains(list, words.back());
  };
  if (has(kTotals)) return Label::total;
  return has(kSummaries) ? Label::summary : Label::none;
}

// Files that were joined end to end may each bring a byte-order mark.
bool is_name(std::string_view cell, const std::string& name) {
  if (cell.starts_with("\xEF\xBB\xBF")) cell.remove_prefix(3);
  if (cell.size() > 2 && cell.front() == '"' && cell.back() == '"')
    cell = cell.substr(1, cell.size() - 2);
  return !name.empty() && cell.size() <= name.size() + 2 && cell.size() + 2 >= name.size() &&
         folded(cell) == folded(name);
}

std::string_view number_part(std::string_view cell) {
  const std::optional<Quantity> quantity = WrittenNumber(cell) ? std::nullopt : quantity_of(cell);
  return quantity ? quantity->number : cell;
}

bool is_value(std::string_view cell) { return WrittenNumber(number_part(cell)) || is_date(cell); }

struct Sum {
  double total = 0;
  double size = 0;
  double largest = 0;
  Index count = 0;
  Index addends = 0;  // that are not zero

  void add(double value) {
    if (!std::isfinite(value)) return;
    total += value;
    size += std::abs(value);
    largest = std::max(largest, std::abs(value));
    ++count;
    addends += value != 0 ? 1 : 0;
  }

  // The tolerance is for cells that were rounded after they were added up.
  [[nodiscard]] bool gives(double value, double divisor, double tolerance) const {
    return std::abs(value * divisor - total) <= tolerance * std::abs(total) + 1e-9 * size;
  }
};

// A column whose cells are looked at only as they are needed.
class Cells {
 public:
  explicit Cells(const Column& column) : column_(column) {}

  [[nodiscard]] const std::string& name() const { return column_.name(); }
  [[nodiscard]] bool has_texts() const { return column_.is_categorical(); }

  [[nodiscard]] std::string_view text(Index row) const {
    return has_texts() && !column_.is_missing(row) ? trim(column_.levels()[column_.code(row)]) : "";
  }

  [[nodiscard]] bool is_empty(Index row) const {
    return has_texts() ? is_gap(text(row)) && !is_unit(text(row)) : column_.is_missing(row);
  }

  [[nodiscard]] bool has_number(Index row) const {
    return has_texts() ? static_cast<bool>(WrittenNumber(number_part(text(row)))) : !is_empty(row);
  }

  // Telling a word from a date is slow, so it is done once for each text.
  [[nodiscard]] bool has_word(Index row) const {
    if (!has_texts() || is_empty(row)) return false;
    const auto [known, is_new] = words_.try_emplace(column_.code(row), false);
    if (is_new) known->second = !is_value(text(row));
    return known->second;
  }

  // Whether most of the other rows have numbers or dates.
  [[nodiscard]] bool holds_values(Index but) const {
    Index balance = 0;
    for (Index row = 0; row < column_.rows(); row += column_.rows() / 16 + 1) {
      if (row != but && !is_empty(row)) balance += has_word(row) ? -2 : 1;
    }
    return balance > 0;
  }

  // The rows that have this one's text.
  Index count_of(Index row) {
    if (counts_.empty()) counts_ = level_counts(column_);
    return counts_[column_.code(row)];
  }

  bool recurs(Index row) { return count_of(row) > 1; }

  double number(Index row) {
    if (!has_texts()) return column_.number(row);
    if (numbers_.empty()) read_levels();
    return column_.is_missing(row) ? NAN : numbers_[column_.code(row)];
  }

  // Of the data before a row: all of it, and since the last totals. Rows must come in order.
  std::array<Sum, 2> sums_before(Index end, const std::map<Index, Kind>& strays) {
    for (auto stray = strays.lower_bound(next_); next_ < end; ++next_) {
      if (stray != strays.end() && stray->first == next_) {
        if ((stray++)->second == Kind::totals) sums_[1] = {};
        continue;
      }
      const double value = number(next_);
      sums_[0].add(value);
      sums_[1].add(value);
    }
    return sums_;
  }

  Sum sum_after(Index row) {
    Sum sum;
    while (++row < column_.rows()) sum.add(number(row));
    return sum;
  }

 private:
  void read_levels() {
    std::vector<WrittenNumber> written;
    for (const std::string& level : column_.levels()) written.emplace_back(number_part(level));
    const auto needs_comma = [](const WrittenNumber& one) { return one.by_comma && !one.by_point; };
    const bool commas = std::ranges::any_of(written, needs_comma);
    for (const WrittenNumber& number : written)
      numbers_.push_back(number.by(commas ? ',' : '.').value_or(NAN));
  }

  const Column& column_;
  mutable std::map<std::int32_t, bool> words_;
  std::vector<Index> counts_;
  std::vector<double> numbers_;  // of the levels
  std::array<Sum, 2> sums_;
  Index next_ = 0;
};

// How the numbers of a row compare with the sums of other rows.
struct Evidence {
  Index sums = 0;
  Index means = 0;
  Index misses = 0;
  bool towers = false;  // whether one is far above all that it may be the sum of
  bool long_sum = false;

  void add(double value, std::span<const Sum> scopes, bool labelled, Index rows_before) {
    const double tolerance = labelled ? 1e-2 : 1e-3;
    bool is_sum = false;
    bool is_mean = false;
    bool tells = false;
    for (const Sum& sum : scopes) {
      if (sum.addends < (labelled ? 1 : 4) || sum.total == 0) continue;
      tells = true;
      const auto count = static_cast<double>(sum.count);
      const bool high = sum.addends >= 4 && std::abs(value) > 2.5 * sum.largest;
      // Earlier blocks are out of reach, but a total of them all dwarfs any row.
      const double of_all =
          value / (sum.total / count * (count + static_cast<double>(rows_before)));
      const bool dwarfs = std::abs(value) > 10 * sum.largest;  // and so may be a little stale
      const bool fits =
          sum.gives(value, 1, dwarfs ? 0.05 : tolerance) ||
          (rows_before > 0 && std::abs(value) > 100 * sum.largest && of_all > 0.2 && of_all < 5);
      is_sum = is_sum || (fits && sum.count > 1);
      is_mean = is_mean || (sum.count > 3 && sum.gives(value, count, tolerance));
      towers = towers || high;
      long_sum = long_sum || (fits && high);
    }
    if (!tells) return;
    sums += is_sum ? 1 : 0;
    means += !is_sum && is_mean ? 1 : 0;
    misses += is_sum || is_mean ? 0 : 1;
  }

  [[nodiscard]] bool is_hopeless() const { return misses > sums + means + 2; }
};

class Finder {
 public:
  Finder(std::span<const Column> columns, const Excerpt& place)
      : columns_(columns.begin(), columns.end()), rows_(columns[0].rows()), place_(place) {
    for (Index row = 0; row < rows_ && is_in_head(row); ++row) suspects_[row];
    for (Index row = rows_ - 1; row >= 0 && is_in_tail(row); --row) suspects_[row];
    bool is_first = true;
    for (const Column& column : columns) {
      if (column.is_categorical()) suspect_by_text(column, std::exchange(is_first, false));
    }
  }

  std::vector<StrayRow> find() {
    for (const auto& [row, label] : suspects_) {
      if (const std::optional<Kind> kind = judge(row, label)) strays_[row] = *kind;
    }
    // A block may start inside a group, whose subtotal it then cannot check.
    const auto is_total = [](const auto& suspect) { return suspect.second == Label::total; };
    const auto first = std::find_if(suspects_.begin(), suspects_.end(), is_total);
    if (place_.rows_before > 0 && first != suspects_.end()) {
      const auto second = std::find_if(std::next(first), suspects_.end(), is_total);
      if (second != suspects_.end() && strays_.contains(second->first))
        strays_.emplace(first->first, Kind::totals);
    }
    std::vector<StrayRow> strays;
    strays.reserve(strays_.size());
    for (const auto& [row, kind] : strays_) strays.push_back({row, kind});
    return strays;
  }

 private:
  [[nodiscard]] bool is_in_head(Index row) const {
    return place_.rows_before == 0 && row < kHeadRows;
  }
  [[nodiscard]] bool is_in_tail(Index row) const {
    return place_.ends_table && row >= rows_ - kTailRows;
  }

  // A subtotal without a label leaves the first column of texts empty.
  void suspect_by_text(const Column& column, bool is_first) {
    std::vector<std::optional<Label>> marks;
    for (const std::string& level : column.levels()) {
      const Label label = label_of(level);
      const bool marked =
          label != Label::none || is_name(level, column.name()) || (is_first && level.empty());
      marks.push_back(marked ? std::optional(label) : std::nullopt);
    }
    if (std::ranges::none_of(marks, [](auto mark) { return mark.has_value(); })) return;
    for (Index row = 0; row < rows_; ++row) {
      const std::optional<Label> mark =
          column.is_missing(row) ? std::nullopt : marks[column.code(row)];
      if (!mark || (*mark == Label::summary && !is_in_tail(row))) continue;
      Label& label = suspects_[row];
      label = std::max(label, *mark);
    }
  }

  std::optional<Kind> judge(Index row, Label label) {
    if (repeats_header(row)) return Kind::header;
    const bool is_inside = !is_in_head(row) && !is_in_tail(row) && !strays_.contains(row - 1);
    if (is_inside && label == Label::none && evidence_of(row, label).sums == 0) return std::nullopt;
    const auto has_value = [&](const Cells& cells) {
      return !cells.is_empty(row) && !cells.has_word(row);
    };
    if (std::any_of(columns_.begin(), columns_.end(), has_value))
      return is_totals(row, label) ? std::optional(Kind::totals) : std::nullopt;
    if (is_in_head(row) && std::ssize(strays_) == row && has_units(row)) return Kind::units;
    // Each of the files that were joined may have its own.
    const auto above = strays_.find(row - 1);
    if (above != strays_.end() && above->second == Kind::header && has_units(row))
      return Kind::units;
    return is_in_tail(row) && is_note(row, label) ? std::optional(Kind::note) : std::nullopt;
  }

  bool repeats_header(Index row) {
    Index named = 0;
    Index filled = 0;
    for (Cells& cells : columns_) {
      if (cells.is_empty(row)) continue;
      if (cells.has_texts() ? !is_name(cells.text(row), cells.name())
                            : parse_number(cells.name()) != cells.number(row))
        return false;
      ++filled;
      // A column may have a common category that is spelt like its name.
      named +=
          cells.has_word(row) && (cells.count_of(row) <= 2 + rows_ / 10 || cells.holds_values(row))
              ? 1
              : 0;
    }
    if (named == 0 || 2 * filled <= std::ssize(columns_) - 1) return false;
    if (row + 1 < rows_) suspects_[row + 1];
    return true;
  }

  // Words above columns of values. A lone one may be a slip, unless it is known for a unit.
  bool has_units(Index row) {
    Index words = 0;
    for (Cells& cells : columns_) {
      if (cells.is_empty(row)) continue;
      if (cells.holds_values(row)) {
        words += is_unit(cells.text(row)) ? 2 : 0;
        words += is_digit(cells.text(row)[0]) ? 0 : 1;
      } else if (strays_.empty() && cells.recurs(row)) {
        return false;
      }
    }
    return words >= 2;
  }

  // Such as "Source: the census", alone in a first column of values or of labels.
  bool is_note(Index row, Label label) {
    const auto is_empty = [&](const Cells& cells) { return cells.is_empty(row); };
    if (columns_.size() < 2 || !std::all_of(columns_.begin() + 1, columns_.end(), is_empty))
      return false;
    const std::string_view text = columns_[0].text(row);
    return columns_[0].has_word(row) && columns_[0].holds_values(row) && !is_digit(text[0]) &&
           (label != Label::none || text.find_first_of(" :") != std::string_view::npos);
  }

  Evidence evidence_of(Index row, Label label) {
    Evidence evidence;
    for (Cells& cells : columns_) {
      if (evidence.is_hopeless()) break;
      if (!cells.has_number(row)) continue;
      const std::array<Sum, 2> before = cells.sums_before(row, strays_);
      const bool on_top = is_in_head(row) && place_.ends_table && before[0].count == 0;
      const std::array<Sum, 3> scopes = {before[0], before[1],
                                         on_top ? cells.sum_after(row) : Sum()};
      evidence.add(cells.number(row), scopes, label != Label::none,
                   is_in_tail(row) ? place_.rows_before : 0);
    }
    return evidence;
  }

  // A shop may be called Total, and one sum may be chance, so it takes two signs.
  bool is_totals(Index row, Label label) {
    bool out_of_place = false;  // a word among values
    bool ordinary = false;      // a text that other rows have too
    bool sparse = columns_.size() == 1;
    for (Cells& cells : columns_) {
      sparse = sparse || cells.is_empty(row) || cells.has_word(row);
      if (!cells.has_word(row)) continue;
      const bool is_label = label_of(cells.text(row)) != Label::none;
      out_of_place = out_of_place || (is_label && cells.holds_values(row));
      ordinary = ordinary || (cells.recurs(row) && (!is_label || label == Label::summary));
    }
    if (out_of_place) return true;
    if (ordinary && label == Label::summary) return false;
    const Evidence found = evidence_of(row, label);
    const Index hits = found.sums + found.means;
    if (label == Label::summary) return hits > found.misses;
    if (label == Label::total)
      return (found.sums > 0 && hits >= found.misses) ||
             (found.towers && is_in_tail(row) && !ordinary && is_alone(row));
    if (found.sums >= 2) return found.sums > found.misses;
    return found.long_sum && found.misses == 0 && sparse && !ordinary;
  }

  // Whether no other row is labelled as a total.
  [[nodiscard]] bool is_alone(Index row) const {
    return std::none_of(suspects_.begin(), suspects_.end(), [&](const auto& other) {
      return other.first != row && other.second == Label::total;
    });
  }

  std::vector<Cells> columns_;
  Index rows_;
  Excerpt place_;
  std::map<Index, Label> suspects_;
  std::map<Index, Kind> strays_;
};

}  // namespace

std::vector<StrayRow> find_stray_rows(std::span<const Column> columns, const Excerpt& place) {
  return columns.empty() ? std::vector<StrayRow>() : Finder(columns, place).find();
}

std::vector<std::string> stray_notes(std::span<const StrayRow> strays, std::string_view word,
                                     const std::function<Index(Index row)>& number_of) {
  constexpr std::size_t kMostNamed = 10;
  constexpr std::array<std::string_view, 4> kContents = {"the header again", "units", "totals",
                                                         "a note"};
  std::map<Kind, std::vector<Index>> numbers;
  for (const auto& [row, kind] : strays) numbers[kind].push_back(number_of(row));
  std::vector<std::string> notes;
  for (const auto& [kind, all] : numbers) {
    const auto named = std::span(all).first(std::min(all.size(), kMostNamed));
    const bool one = all.size() == 1;
    notes.push_back(fmt::format(
        "{}{} {}{}: left out, because {} {}, not data", word, one ? "" : "s",
        fmt::join(named, ", "),
        named.size() < all.size() ? fmt::format(" and {} more", all.size() - named.size()) : "",
        one ? "it holds" : "they hold", kContents[static_cast<int>(kind)]));
  }
  return notes;
}

std::vector<Index> rows_without(std::span<const StrayRow> strays, Index rows) {
  std::vector<Index> kept = vector_of(rows, std::identity());
  for (const StrayRow& stray : strays) kept[stray.row] = -1;
  std::erase(kept, -1);
  return kept;
}

}  // namespace randlearn
