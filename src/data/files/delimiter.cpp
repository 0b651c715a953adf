#include <algorithm>
#include <map>

#include "core/fail.h"
#include "core/text.h"
#include "data/files/bytes.h"
#include "data/files/layout.h"
#include "data/files/records.h"

namespace randlearn {
namespace {

// The earlier wins a tie, since the later are likelier to turn up inside cells.
constexpr std::string_view kDelimiters = "\t;|, ";

// How well a delimiter makes a table of the text; the larger the better.
struct Merit {
  bool steady = false;  // nearly all the later rows have the same width
  double agreement = 0;
  Index numbers = 0;

  auto operator<=>(const Merit&) const = default;
};

Merit merit_of(std::string_view text, char delimiter, const std::string& source) {
  std::exception_ptr fault;
  const std::vector<SampleRow> rows = sample_rows(text, delimiter, source, 1, fault);
  const Index width = usual_width(rows);
  if (width < 2) return {};
  const auto agrees = [&](const SampleRow& row) { return std::ssize(row.cells) == width; };
  const auto later = rows.begin() + std::ssize(rows) / 2;
  Merit merit{5 * std::count_if(later, rows.end(), agrees) >= 4 * (rows.end() - later),
              static_cast<double>(std::count_if(rows.begin(), rows.end(), agrees)) /
                  static_cast<double>(rows.size() + (fault ? 1 : 0))};
  for (auto row = later; row != rows.end() && row - later < 20; ++row) {
    for (const std::string& cell : row->cells) merit.numbers += WrittenNumber(cell) ? 1 : 0;
  }
  // Words with spaces between them are as likely one column.
  const bool only_words = delimiter == ' ' && merit.numbers == 0;
  return only_words && (width < 3 || merit.agreement < 1) ? Merit() : merit;
}

// A name over lines such as 1,5 or 1 200.
bool is_one_column(std::string_view text, char delimiter) {
  if (take_line(text).find(delimiter) != std::string_view::npos) return false;
  for (int count = 0; count < 500 && !text.empty(); ++count) {
    const std::string_view line = trim(take_line(text));
    if (!is_gap(line) && !WrittenNumber(line)) return false;
  }
  return true;
}

}  // namespace

Index SampleRow::used() const {
  Index count = std::ssize(cells);
  while (count > 0 && cells[count - 1].empty()) --count;
  return count;
}

Index SampleRow::filled() const {
  return std::ssize(cells) - std::count(cells.begin(), cells.end(), "");
}

std::vector<SampleRow> sample_rows(std::string_view text, char delimiter, const std::string& source,
                                   Index line, std::exception_ptr& fault) {
  constexpr std::size_t kMostRows = 500;
  constexpr std::size_t kLeastRows = 8;
  constexpr std::size_t kEnoughBytes = 200'000;
  Records records(text, delimiter, source, line);
  std::vector<SampleRow> rows;
  std::vector<std::string_view> cells;
  bool after_blank = false;
  try {
    while (rows.size() < kLeastRows ||
           (rows.size() < kMostRows && text.size() - records.rest().size() < kEnoughBytes)) {
      SampleRow row{records.line(), records.rest(), {}, after_blank};
      if (!records.next(cells)) break;
      row.cells.assign(cells.begin(), cells.end());
      after_blank = row.filled() == 0;
      if (!after_blank) rows.push_back(std::move(row));
    }
  } catch (const DataError&) {
    fault = std::current_exception();
  }
  return rows;
}

Index usual_width(const std::vector<SampleRow>& rows) {
  std::map<Index, std::pair<Index, Index>> votes;  // of the later rows, and then of the earlier
  for (std::size_t i = 0; i < rows.size(); ++i) {
    auto& [later, earlier] = votes[std::ssize(rows[i].cells)];
    ++(i >= rows.size() / 2 ? later : earlier);
  }
  const auto most = std::ranges::max_element(votes, {}, [](auto& vote) { return vote.second; });
  return most != votes.end() ? most->first : 0;
}

char find_delimiter(std::string_view text, const FileReading& file) {
  Merit best;
  char found = 0;
  for (const char delimiter : kDelimiters) {
    if (delimiter != ' ' && text.substr(0, 1 << 24).find(delimiter) == std::string_view::npos)
      continue;
    const Merit merit = merit_of(text, delimiter, file.source);
    if (merit <= best) continue;
    best = merit;
    found = delimiter;
  }
  if ((found == ',' || found == ' ' || found == 0) &&
      is_one_column(text, found == 0 ? ',' : found)) {
    if (found != 0 && !file.plan.decimal) {
      file.report.warnings.push_back(fmt::format(
          "{}: it is read as one column of numbers; if there are more, name the `delimiter`",
          file.source));
    }
    return found == 0 && text.find(',') == std::string_view::npos ? ',' : ';';
  }
  if (best.steady) return found;
  // The rows disagree, and the error that follows should take the first line at its word.
  const std::string_view first = take_line(text);
  const auto uses = [&](char c) { return std::count(first.begin(), first.end(), c); };
  char likeliest = found != 0 && uses(found) > 0 ? found : ',';
  for (const char delimiter : kDelimiters.substr(0, 4)) {
    if (uses(delimiter) > uses(likeliest)) likeliest = delimiter;
  }
  return likeliest;
}

}  // namespace randlearn
