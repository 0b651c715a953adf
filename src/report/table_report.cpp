#include <algorithm>
#include <numeric>

#include "core/fail.h"
#include "core/spool.h"
#include "data/calendar.h"
#include "data/dates.h"
#include "data/encoder.h"
#include "data/gap_code.h"
#include "data/roles.h"
#include "fit/files/reading.h"
#include "fit/files/settings.h"
#include "model/digest.h"
#include "report/summaries.h"

namespace randlearn {
namespace {

constexpr std::size_t kMostLevels = 100'000;  // beyond which later blocks are not counted

// The target is not known here, and is most often the last column.
bool seems_row_number(const Table& table, Index col) {
  const Index last = table.cols() - 1;
  return last > 1 && !table[col].is_categorical() && numbers_rows(table[col]) &&
         (col == last || is_row_number(table.drop({table[last].name()}), col));
}

// What the blocks so far show of one column. The first that has a value settles its type.
class ColumnFacts {
 public:
  void add(const Table& table, Index col) {
    const Column& column = table[col];
    name_ = column.name();
    rows_ += column.rows();
    const Index before = filled_;
    for (Index row = 0; row < column.rows(); ++row) {
      if (column.is_missing(row) || filled_++ >= 3) continue;
      examples_.push_back(column.is_categorical() ? Report(column.levels()[column.code(row)])
                                                  : Report(column.number(row)));
    }
    if (before == 0) {
      categorical_ = column.is_categorical();
      series_ = column.is_series();
      reading_ = column.reading();
      dates_ = date_reading(table, col, false).has_value();
      row_numbers_ = seems_row_number(table, col);
    } else if (filled_ == before) {
      return;
    }
    if (dates_ && fault_.empty()) add_dates(table, col);
    column.is_categorical() ? add_levels(column) : ends_.add(column, {column.rows()});
  }

  // Why its dates cannot be read, or empty.
  [[nodiscard]] std::string fault() const { return fault_.empty() && !order_ ? doubt_ : fault_; }

  [[nodiscard]] Report report() const {
    Report report = {{"name", name_},   {"type", "number"},     {"missing", rows_ - filled_},
                     {"min", nullptr},  {"max", nullptr},       {"categories", nullptr},
                     {"note", nullptr}, {"examples", examples_}};
    if (series_) {
      report.update({{"type", "series"}, {"examples", Report::array()}});
    } else if (!fault().empty()) {
      describe_categories(report);
      report.update({{"type", "date"}, {"note", "cannot be read"}});
    } else if (dates_) {
      report["type"] = "date";
      describe_range(report, times_[order_ == Reading::month_first ? 1 : 0]);
    } else if (categorical_) {
      describe_categories(report);
    } else {
      describe_numbers(report);
    }
    return report;
  }

 private:
  // A block may leave the order of days and months to a later one, so both are followed.
  void add_dates(const Table& table, Index col) {
    std::optional<Reading> order;
    std::string doubt;
    try {
      order = date_reading(table, col);
    } catch (const DataError& error) {
      doubt = error.what();
    }
    const auto range_by = [&](Reading reading) {
      const Column times = on_clock_of("", seconds_of(table, col, reading));
      return column_ranges(Table({times}), {table.rows()})[0];
    };
    try {
      const Range range = range_by(order.value_or(Reading::day_first));
      times_[0].include(range);
      times_[1].include(order ? range : range_by(Reading::month_first));
    } catch (const DataError& error) {
      fault_ = doubt.empty() ? error.what() : doubt;
    }
    if (!order_) order_ = order;
    if (doubt_.empty()) doubt_ = doubt;
  }

  void add_levels(const Column& column) {
    uncounted_ = levels_.size() > kMostLevels;
    if (uncounted_) return;
    const std::vector<Index> counts = level_counts(column);
    const std::vector<std::int32_t> known = levels_.empty()
                                                ? std::vector<std::int32_t>(counts.size(), -1)
                                                : match_levels(column, levels_);
    for (std::size_t level = 0; level < counts.size(); ++level) {
      const std::string& text = column.levels()[level];
      if (known[level] >= 0 && (reading_ != Reading::as_is || levels_[known[level]] == text)) {
        counts_[known[level]] += counts[level];
        continue;
      }
      levels_.push_back(text);
      counts_.push_back(counts[level]);
    }
  }

  void describe_categories(Report& report) const {
    const bool text = is_free_text(Column::categories("", {}, levels_).read_as(reading_), counts_);
    report["type"] = text ? "text" : "category";
    if (categorical_ && !uncounted_) report["categories"] = counts_.size();
    if (text) report["note"] = "left out: identifiers or free text";
    if (counts_.empty() || counts_[0] == rows_) report["note"] = "left out: constant";
  }

  void describe_range(Report& report, const Range& range) const {
    const auto [low, high] = range;
    if (low > high || (low == high && filled_ == rows_)) report["note"] = "left out: constant";
    if (low > high) return;
    const bool with_times = std::fmod(low, kDay) != 0 || std::fmod(high, kDay) != 0;
    const char* pattern = with_times ? "%Y-%m-%d %H:%M:%S" : "%Y-%m-%d";
    if (low >= 0 && high < kDay) pattern = "%H:%M:%S";
    report["min"] = dates_ ? Report(format_date(static_cast<Moment>(low), pattern)) : Report(low);
    report["max"] = dates_ ? Report(format_date(static_cast<Moment>(high), pattern)) : Report(high);
  }

  void describe_numbers(Report& report) const {
    const Range range = ends_.range();
    describe_range(report, range);
    const bool counted = range.high - range.low + 1 == static_cast<double>(rows_);
    if (row_numbers_ && (counted || is_entity_name(name_)))
      report["note"] = "left out: row numbers";
    const Column ends = ends_.column();
    if (const auto code = gap_code(ends, {ends.rows()}, range))
      report["note"] = fmt::format("{} may mark a gap", *code);
  }

  std::string name_;
  Index rows_ = 0;
  Index filled_ = 0;
  Report examples_ = Report::array();
  bool categorical_ = false;
  bool series_ = false;
  Reading reading_ = Reading::as_is;
  bool row_numbers_ = false;
  Ends ends_;
  std::vector<std::string> levels_;
  std::vector<Index> counts_;
  bool uncounted_ = false;
  bool dates_ = false;
  std::array<Range, 2> times_;  // with the day first, and with the month
  std::optional<Reading> order_;
  std::string doubt_;  // which a later block may settle
  std::string fault_;
};

}  // namespace

Report table_report(const DataFiles& data, const Listener& listener) {
  ReadPlan plan = files::read_plan_of(data);
  plan.tolerant = true;
  const std::string& path = data.paths.at(0);
  std::optional<Spool> spool;
  if (!size_behind(path)) spool.emplace(path);
  const FileBlocks::Rules rules{
      .uniform = true, .warn = listener.warn, .monitor = listener.monitor};
  std::optional<FileBlocks> blocks(std::in_place, data.paths, plan, rules);
  ReadReport file = blocks->front().report;
  const bool compressed = !is_converted(path) && InputStream(path).compressed();
  if (files::find_all_columns(plan, data, blocks->front())) {
    blocks.emplace(data.paths, plan, rules);
  } else {
    spool.reset();
  }

  ThreadPool pool(plan.threads);
  std::vector<ColumnFacts> columns;
  std::vector<Index> left_out;
  Index rows = 0;
  while (const std::optional<FileBlock> block = blocks->next()) {
    const Table& table = block->table;
    if (block->opens_file) files::check_columns(data, table);
    if (block->report.charset != "UTF-8") file.charset = block->report.charset;
    left_out.insert(left_out.end(), block->report.left_out.begin(), block->report.left_out.end());
    if (rows == 0) columns.resize(table.cols());
    rows += table.rows();
    pool.run(table.cols(), [&](Index col, int /*worker*/) { columns.at(col).add(table, col); });
    if (listener.monitor) listener.monitor("reading", block->done);
  }
  Report report = {{"format", file.format},
                   {"compression", compressed ? Report("gzip") : Report()},
                   {"charset", or_null(file.charset)},
                   {"delimiter", or_null(files::character_name(file.delimiter))},
                   {"decimal", or_null(files::character_name(file.decimal))},
                   {"skip", or_null(file.skip)},
                   {"header", file.header},
                   {"rows", rows},
                   {"left_out_lines", left_out},
                   {"columns", Report::array()}};
  for (const ColumnFacts& column : columns) {
    report["columns"].push_back(column.report());
    if (!column.fault().empty()) listener.warn({column.fault()});
  }
  return report;
}

}  // namespace randlearn
