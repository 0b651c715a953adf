#include "table_report.h"

#include <algorithm>
#include <numeric>

#include "core/fail.h"
#include "core/machine.h"
#include "core/thread_pool.h"
#include "data/calendar.h"
#include "data/dates.h"
#include "data/gap_code.h"
#include "data/roles.h"
#include "data/typing.h"
#include "output.h"

namespace randlearn::cli {
namespace {

Report character_name(std::optional<char> c) {
  if (c == '\t' || c == ' ') return c == ' ' ? "space" : "tab";
  return c ? Report(std::string(1, *c)) : Report();
}

std::string date_text(double seconds, bool with_days, bool with_times) {
  const char* pattern = with_days ? "%Y-%m-%d" : "%H:%M:%S";
  return format_date(static_cast<Moment>(seconds),
                     with_days && with_times ? "%Y-%m-%d %H:%M:%S" : pattern);
}

// Inlined, its bounds would live in memory.
[[gnu::noinline]] std::tuple<Index, double, double> gaps_and_range(const Column& column) {
  Index missing = 0;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (Index row = 0; row < column.rows(); ++row) {
    const double value = column.number(row);
    if (value >= low && value <= high) continue;
    missing += std::isnan(value) ? 1 : 0;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  return {missing, low, high};
}

void describe_numbers(Report& report, const Column& column, bool dates) {
  const auto [missing, low, high] = gaps_and_range(column);
  report["missing"] = missing;
  if (low >= high && (missing == 0 || low > high)) report["note"] = "left out: constant";
  if (low > high) return;
  const bool with_days = low < 0 || high >= kDay;
  const bool with_times = std::fmod(low, kDay) != 0 || std::fmod(high, kDay) != 0;
  report["min"] = dates ? Report(date_text(low, with_days, with_times)) : Report(low);
  report["max"] = dates ? Report(date_text(high, with_days, with_times)) : Report(high);
}

void describe_categories(Report& report, const Column& column) {
  const std::vector<Index> counts = level_counts(column);
  const Index filled = std::accumulate(counts.begin(), counts.end(), Index{0});
  const bool text = is_free_text(column, counts);
  report["type"] = text ? "text" : "category";
  report["missing"] = column.rows() - filled;
  report["categories"] = counts.size();
  if (text) report["note"] = "left out: identifiers or free text";
  if (counts.empty() || counts[0] == column.rows()) report["note"] = "left out: constant";
}

// The first cells that are not missing.
Report examples_of(const Column& column) {
  Report examples = Report::array();
  for (Index row = 0; row < column.rows() && examples.size() < 3; ++row) {
    if (column.is_missing(row)) continue;
    examples.push_back(column.is_categorical() ? Report(column.levels()[column.code(row)])
                                               : Report(column.number(row)));
  }
  return examples;
}

Report column_report(const Table& table, Index col, std::string& fault) {
  const Column& column = table[col];
  Report report = {{"name", column.name()}, {"type", "number"},
                   {"missing", 0},          {"min", nullptr},
                   {"max", nullptr},        {"categories", nullptr},
                   {"note", nullptr},       {"examples", examples_of(column)}};
  try {
    if (const auto order = date_reading(table, col)) {
      report["type"] = "date";
      describe_numbers(report, on_clock_of("", seconds_of(table, col, *order)), true);
    } else if (column.is_categorical()) {
      describe_categories(report, column);
    } else {
      describe_numbers(report, column, false);
      if (table.cols() > 2 && numbers_rows(column)) {
        // The target is not known here, and is most often the last column.
        const Index last = table.cols() - 1;
        if (col == last || is_row_number(table.drop({table[last].name()}), col)) {
          report["note"] = "left out: row numbers";
        }
      }
      const RowSet rows{column.rows()};
      const Range range{report["min"].is_number() ? report["min"].get<double>() : 0,
                        report["max"].is_number() ? report["max"].get<double>() : 0};
      if (const auto code = gap_code(column, rows, range))
        report["note"] = fmt::format("{} may mark a gap", *code);
    }
  } catch (const DataError& error) {
    fault = error.what();
    describe_categories(report, column.to_categories());
    report.update({{"type", "date"}, {"note", "cannot be read"}});
  }
  return report;
}

}  // namespace

Report table_report(const Table& table, const ReadReport& file) {
  Report report = {{"format", file.format},
                   {"compression", file.compressed ? Report("gzip") : Report()},
                   {"charset", file.charset.empty() ? Report() : Report(file.charset)},
                   {"delimiter", character_name(file.delimiter)},
                   {"decimal", character_name(file.decimal)},
                   {"skip", or_null(file.skip)},
                   {"header", file.header},
                   {"rows", table.rows()},
                   {"left_out_lines", file.left_out}};
  std::vector<std::string> warnings = file.warnings;
  std::vector<Report> columns(table.cols());
  std::vector<std::string> faults(table.cols());
  ThreadPool(default_threads()).run(table.cols(), [&](Index col, int /*worker*/) {
    columns[col] = column_report(table, col, faults[col]);
  });
  report["columns"] = std::move(columns);
  std::erase(faults, "");
  warn(faults);
  warnings.insert(warnings.end(), faults.begin(), faults.end());
  report["warnings"] = Report::array();
  for (const std::string& warning : warnings) report["warnings"].push_back(with_flags(warning));
  return report;
}

}  // namespace randlearn::cli
