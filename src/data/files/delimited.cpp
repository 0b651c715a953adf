#include <algorithm>
#include <atomic>
#include <deque>
#include <utility>

#include "core/fail.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "data/files/bytes.h"
#include "data/files/layout.h"
#include "data/files/records.h"
#include "data/split.h"
#include "data/stray_rows.h"
#include "data/values.h"

// The body is cut into chunks of whole records, which threads parse straight into the columns. A
// column is first tried as plain numbers. Any other is collected as text, on a second pass if the
// first rows did not show it, and is then typed by its different cells.

namespace randlearn {
namespace {

constexpr std::size_t kChunkBytes = 1 << 18;

struct Chunk {
  std::string_view text;
  Index line = 0;
  Index first = 0;  // its place in the columns, which leave room for a row on each line
  Index room = 0;
  Index rows = 0;
  Index filled = 0;  // its rows up to the last that is not empty
};

enum class Pass : char { skip, numbers, texts };

enum class Row { filled, empty, partial };  // the last is empty, and has too few cells

// What a pass of numbers met in a column, besides numbers.
enum Seen : unsigned char { kGap = 1, kWord = 2 };

std::vector<double> large_vector(Index size) {
  std::vector<double> values;
  values.reserve(size);
  prefer_huge_pages(values.data(), size * sizeof(double));
  values.resize(size);
  return values;
}

class DelimitedReader {
 public:
  DelimitedReader(Layout layout, const FileReading& file)
      : file_(file),
        layout_(std::move(layout)),
        width_(std::ssize(layout_.names)),
        wanted_(file.wanted(layout_.names)),
        pool_(file.plan.threads),
        passes_(width_),
        seen_(width_),
        numbers_(width_),
        texts_(width_) {}

  Table read(bool ends_file) {
    cut_chunks();
    for (Index col = 0; col < width_; ++col) {
      passes_[col] = !wants_categories(wanted_[col]) && layout_.numeric[col] != 0 &&
                             decimal_ != layout_.delimiter && !had_comma(col)
                         ? Pass::numbers
                         : Pass::texts;
      if (wanted_[col] == Wanted::nothing) passes_[col] = Pass::skip;
    }
    parse();
    for (Index col = 0; col < width_; ++col) {
      // Punctuation is a gap only among numbers.
      const bool has_words = (seen_[col] & kWord) != 0 || (seen_[col] == kGap && !has_number(col));
      passes_[col] = has_words ? Pass::texts : Pass::skip;
      if (has_words) numbers_[col] = {};
    }
    if (contains(passes_, Pass::texts)) parse();
    if (ends_file) drop_trailing_rows();
    close_gaps(lines_);
    pool_.run(width_, [&](Index col, int /*worker*/) { collect(col); });
    if (!file_.plan.all_rows) drop_stray_rows(ends_file);
    collect_verbatim();
    return assemble();
  }

 private:
  // There, 1.234 is not what it seems. A converter's numbers have the mark that it was told.
  [[nodiscard]] bool had_comma(Index col) const {
    if (layout_.decimal || converted_ || file_.plan.decimals.empty()) return false;
    const auto known = file_.plan.decimals.find(folded(layout_.names[col]));
    return known != file_.plan.decimals.end() && known->second == ',';
  }

  // Leaves each chunk's count of line ends in its `line`. Returns whether there are quotes.
  bool cut(bool mind_quotes) {
    chunks_.clear();
    for (std::string_view rest = layout_.body; !rest.empty();) {
      const std::size_t length = mind_quotes ? whole_records(rest, layout_.delimiter, kChunkBytes)
                                             : whole_lines(rest, kChunkBytes);
      chunks_.push_back({rest.substr(0, length)});
      rest.remove_prefix(length);
    }
    std::atomic<bool> quoted = false;
    pool_.run(std::ssize(chunks_), [&](Index i, int /*worker*/) {
      if (!quoted && chunks_[i].text.find('"') != std::string_view::npos) quoted = true;
      if (mind_quotes || !quoted) chunks_[i].line = count_line_ends(chunks_[i].text);
    });
    return quoted;
  }

  void cut_chunks() {
    if (cut(false)) cut(true);
    Index line = layout_.line;
    for (Chunk& chunk : chunks_) {
      chunk.first = room_;
      const Index lines = chunk.line + (&chunk == &chunks_.back() ? 1 : 0);
      chunk.room = std::min(lines, std::ssize(chunk.text) / width_ + 1);
      room_ += chunk.room;
      line += std::exchange(chunk.line, line);
    }
    file_.require_room(room_, width_);
    lines_.resize(room_);
  }

  void parse() {
    pool_.run(width_, [&](Index col, int /*worker*/) {
      if (passes_[col] == Pass::numbers) numbers_[col] = large_vector(room_);
      if (passes_[col] == Pass::texts) texts_[col].resize(room_);
    });
    starts_.assign(width_, nullptr);
    runs_.assign(width_ + 1, 0);
    for (Index col = width_ - 1; col >= 0; --col) {
      starts_[col] = numbers_[col].data();
      if (passes_[col] == Pass::numbers) runs_[col] = runs_[col + 1] + 1;
    }
    const std::size_t earlier = records_.size();
    for (const Chunk& chunk : chunks_)
      records_.emplace_back(chunk.text, layout_.delimiter, file_.source, chunk.line);
    const Index count = std::ssize(chunks_);
    const Index round = Index{64} * pool_.threads();
    for (Index first = 0; first < count; first += round) {
      if (file_.monitor)
        file_.monitor("reading", static_cast<double>(first) / static_cast<double>(count));
      pool_.run(std::min(round, count - first), [&](Index i, int /*worker*/) {
        // Moved, so that threads do not write to neighbouring memory.
        Records records = std::move(records_[earlier + first + i]);
        parse_chunk(records, chunks_[first + i]);
        records_[earlier + first + i] = std::move(records);
      });
    }
  }

  void parse_chunk(Records& records, Chunk& chunk) {
    std::vector<unsigned char> seen(width_);
    Index rows = 0;
    while (!records.done()) {
      const Index line = records.line();
      const Index row = chunk.first + rows;
      const bool blank = records.blank_line();
      if (blank && width_ > 1) continue;
      // In a lone column, a blank line is a missing value.
      if (blank) take("", 0, row, seen[0]);
      const Row kind = blank ? Row::empty : parse_row(records, row, seen);
      const bool counts = kind == Row::filled || (width_ == 1 && !blank);
      if (!counts && width_ > 1 && (kind == Row::partial || !file_.plan.keep_empty_rows)) continue;
      lines_[row] = line;
      ++rows;
      if (counts) chunk.filled = rows;
    }
    chunk.rows = rows;
    for (Index col = 0; col < width_; ++col) seen_[col] |= seen[col];
  }

  Row parse_row(Records& records, Index row, std::vector<unsigned char>& seen) {
    const Index line = records.line();
    bool filled = false;
    Index used = 0;
    Index col = 0;
    do {
      if (col < width_ && runs_[col] > 1) {
        const Index taken = records.numbers(decimal_, &starts_[col], row, runs_[col] - 1);
        filled = filled || taken > 0;
        col += taken;
      }
      if (col >= width_) {
        if (!records.cell().empty()) used = col + 1;
      } else if (runs_[col] > 0 && records.number(decimal_, starts_[col][row])) {
        filled = true;
      } else {
        filled = take(records.cell(), col, row, seen[col]) || filled;
      }
      ++col;
    } while (records.more());
    if (used > 0 || (filled && col < width_)) refuse_width(line, std::max(used, filled ? col : 0));
    if (filled) return Row::filled;
    return col < width_ ? Row::partial : Row::empty;
  }

  // Returns whether the cell has something in it.
  bool take(std::string_view cell, Index col, Index row, unsigned char& seen) {
    if (passes_[col] == Pass::texts) texts_[col][row] = cell;
    if (passes_[col] != Pass::numbers || (seen & kWord) != 0) return !cell.empty();
    double& value = numbers_[col][row] = NAN;
    if (is_standard_missing(cell) || file_.missing.has(cell)) return !cell.empty();
    Records alone(cell, '\n', file_.source);
    if (!alone.number(decimal_, value) || !alone.done()) {
      value = NAN;
      seen |= is_gap(cell) && !is_unit(cell) ? kGap : kWord;
    }
    return true;
  }

  [[noreturn]] void refuse_width(Index line, Index cells) const {
    fail<DataError>("{}, line {}: the row has {} cell{}, but the {} has {}; {}", file_.source, line,
                    cells, cells == 1 ? "" : "s", file_.report.header ? "header" : "first row",
                    width_,
                    cells > width_ ? "quote any cell that holds the `delimiter`"
                                   : "remove the row, or leave a missing value as an empty cell");
  }

  [[nodiscard]] bool has_number(Index col) const {
    return std::any_of(chunks_.begin(), chunks_.end(), [&](const Chunk& chunk) {
      const double* first = starts_[col] + chunk.first;
      return std::any_of(first, first + chunk.rows,
                         [](double value) { return !std::isnan(value); });
    });
  }

  void drop_trailing_rows() {
    while (!chunks_.empty() && chunks_.back().filled == 0) chunks_.pop_back();
    if (!chunks_.empty()) chunks_.back().rows = chunks_.back().filled;
  }

  template <class T>
  void close_gaps(std::vector<T>& values) const {
    auto end = values.begin();
    for (const Chunk& chunk : chunks_) {
      const auto first = values.begin() + chunk.first;
      end = end == first ? end + chunk.rows : std::copy(first, first + chunk.rows, end);
    }
    values.erase(end, values.end());
  }

  void collect(Index col) {
    if (wanted_[col] == Wanted::nothing) return;
    if (texts_[col].empty()) return close_gaps(numbers_[col]);
    close_gaps(texts_[col]);
    TextCollector collector;
    for (const std::string_view cell : std::exchange(texts_[col], {})) collector.add(cell);
    collected_[col] = std::move(collector).finish(layout_.names[col], file_.source, converted_);
  }

  void drop_stray_rows(bool ends_file) {
    std::vector<Column> columns;
    for (Index col = 0; col < width_; ++col) {
      if (wanted_[col] == Wanted::nothing) continue;
      columns.push_back(collected_[col].value_or(
          Column::view(layout_.names[col], numbers_[col].data(), std::ssize(lines_))));
    }
    const std::vector<StrayRow> strays =
        find_stray_rows(columns, {layout_.continued ? layout_.line : 0, ends_file});
    if (strays.empty()) return;
    for (const StrayRow& stray : strays) file_.report.left_out.push_back(lines_[stray.row]);
    for (const std::string& note :
         stray_notes(strays, line_word(file_.source), [&](Index row) { return lines_[row]; }))
      file_.report.warnings.push_back(
          fmt::format("{}, {}; `all_rows` keeps such rows", file_.source, note));
    const std::vector<Index> kept = rows_without(strays, std::ssize(lines_));
    const auto thin = [&](auto& values) {
      for (std::size_t i = 0; i < kept.size() && !values.empty(); ++i) values[i] = values[kept[i]];
      values.resize(std::min(values.size(), kept.size()));
    };
    thin(lines_);
    for (std::vector<double>& values : numbers_) thin(values);
    for (std::optional<Column>& texts : collected_) {
      if (texts) texts = take_rows(Table({*texts}), kept)[0];
    }
  }

  // By a pass of its own, since such a column may be an input too.
  void collect_verbatim() {
    const std::vector<Index> cols = file_.verbatim(layout_.names);
    if (cols.empty()) return;
    std::vector<TextCollector> collectors(cols.size());
    Records records(layout_.body, layout_.delimiter, file_.source, layout_.line);
    std::vector<std::string_view> cells;
    for (const Index line : lines_) {
      while (records.line() < line && records.next(cells)) {
      }
      cells.clear();
      do cells.push_back(records.verbatim_cell());
      while (records.more());
      cells.resize(width_);
      for (std::size_t i = 0; i < cols.size(); ++i) collectors[i].add(cells[cols[i]]);
    }
    const auto column = [&](Index i) {
      return std::move(collectors[i]).finish(layout_.names[cols[i]], file_.source, converted_);
    };
    file_.report.verbatim = Table(vector_of(std::ssize(cols), column), file_.source);
  }

  Column finish_column(Index col, std::vector<std::string>& warnings) {
    const std::string& name = layout_.names[col];
    if (wanted_[col] == Wanted::nothing)
      return Column::numbers(name, std::vector<double>(lines_.size(), NAN));
    if (!collected_[col]) return file_.numbers(name, std::move(numbers_[col]), wanted_[col]);
    TypingRules rules{file_.missing, wanted_[col], {}, layout_.decimal, std::nullopt};
    if (layout_.delimiter == ',' || layout_.delimiter == ';')
      rules.guessed_decimal = layout_.delimiter == ',' ? '.' : ',';
    return file_.texts(*std::exchange(collected_[col], {}), rules, lines_, warnings);
  }

  Table assemble() {
    std::vector<Column> columns(width_, Column::numbers("", {}));
    std::vector<std::vector<std::string>> warnings(width_);
    pool_.run(width_,
              [&](Index col, int /*worker*/) { columns[col] = finish_column(col, warnings[col]); });
    for (const std::vector<std::string>& some : warnings)
      file_.report.warnings.insert(file_.report.warnings.end(), some.begin(), some.end());
    return Table(std::move(columns), file_.source, std::move(lines_));
  }

  const FileReading& file_;
  bool converted_ = file_.conversion != nullptr;
  Layout layout_;
  char decimal_ = layout_.decimal.value_or('.');
  Index width_;
  std::vector<Wanted> wanted_;
  ThreadPool pool_;
  std::vector<Chunk> chunks_;
  std::deque<Records> records_;  // which hold the cells that had quotes in them
  Index room_ = 0;
  std::vector<Pass> passes_;
  std::vector<std::atomic<unsigned char>> seen_;
  std::vector<std::vector<double>> numbers_;
  std::vector<double*> starts_;  // of those
  std::vector<Index> runs_;      // the columns of numbers in a row, from each on
  std::vector<std::vector<std::string_view>> texts_;
  std::vector<std::optional<Column>> collected_ = decltype(collected_)(width_);  // those texts
  std::vector<Index> lines_;
};

}  // namespace

Table read_delimited(const Layout& layout, const FileReading& file, bool ends_file) {
  return DelimitedReader(layout, file).read(ends_file);
}

Table read_delimited(std::string_view text, const FileReading& file) {
  Table table = read_delimited(find_layout(text, file), file, true);
  if (table.rows() == 0 && !file.plan.may_be_empty)
    fail<DataError>("{}: there is a header, but no rows", file.source);
  return table;
}

}  // namespace randlearn
