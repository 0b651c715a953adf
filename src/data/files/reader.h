#pragma once

// What the readers of all formats share.

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/file.h"
#include "core/machine.h"
#include "data/files/converted.h"
#include "data/typing.h"
#include "randlearn/read.h"

namespace randlearn {

/// The options, and what a command knows of the table that it expects.
struct ReadPlan : ReadOptions {
  std::vector<std::string> labels = {};   ///< Columns of classes, given like `categorical`.
  std::vector<std::string> amounts = {};  ///< As `numeric`, but on the word of a model or a role.
  std::vector<std::string> open = {};     ///< Columns that may hold anything, whatever `others` is.
  std::vector<std::string> unused = {};   ///< Columns that need not be read.
  /// What earlier rows showed of the columns that no list names.
  std::vector<std::string> were_numbers = {};
  std::vector<std::string> were_categories = {};
  /// By column, what a model or earlier rows showed: the usual spellings of "missing" that are
  /// categories there, and the decimal mark.
  std::map<std::string, std::vector<std::string>> kept = {};
  std::map<std::string, char> decimals = {};
  std::vector<std::string> expected = {};  ///< Names that mark a row as the header.
  /// The names of so many columns, for a file that has none. By default "column 1" and so on.
  std::function<std::vector<std::string>(const std::string& source, Index count)> name_columns = {};
  Wanted others = Wanted::anything;  ///< Columns that no list names.
  bool keep_empty_rows = false;      ///< Rows of empty cells, unless only such rows follow.
  bool may_be_empty = false;         ///< Whether a file without rows gives an empty table.
  bool usual_comma = false;          ///< Whether that is the decimal mark, if the file cannot tell.
  bool takes_cases = false;          ///< Whether tabs and numbers alone mean a UCR file.
  bool tolerant = false;             ///< See `TypingRules`.
  int threads = default_threads();

  /// Notes which of a column's levels could be taken for gaps.
  void keep_levels(const std::string& column, const std::vector<std::string>& levels);
};

void check_read_options(const ReadOptions& options);

/// "column 1" and so on.
std::vector<std::string> numbered_columns(Index count);

/// "csv", "arff", "libsvm", "ts" or "ucr".
std::string text_format(std::string_view text, const ReadPlan& plan);

Table read_planned(const std::string& path, const ReadPlan& plan, ReadReport& report,
                   const Monitor& monitor = {});

/// The same, for the bytes of the file that `source` names.
Table parse_table(Bytes bytes, const std::string& source, const ReadPlan& plan, ReadReport& report,
                  const Monitor& monitor = {});

/// One file that is being read.
struct FileReading {
  const std::string& source;
  const ReadPlan& plan;
  ReadReport& report;
  const Monitor& monitor;
  const Conversion* conversion = nullptr;  ///< If the text is a converter's.
  MissingValues missing{plan.missing};

  [[nodiscard]] std::vector<std::string> names_for(Index count) const;

  /// What the plan wants of each column.
  [[nodiscard]] std::vector<Wanted> wanted(const std::vector<std::string>& names) const;

  /// The positions of the plan's `verbatim` columns, in order.
  [[nodiscard]] std::vector<Index> verbatim(const std::vector<std::string>& names) const;

  /// For a format with types, in which a cell is written as its value.
  void copy_verbatim(const Table& table) const;

  /// A column that the file holds as numbers.
  [[nodiscard]] Column numbers(std::string name, std::vector<double> values, Wanted wanted) const;

  /// Likewise as texts. `lines` has each row's.
  [[nodiscard]] Column texts(const Column& texts, TypingRules rules,
                             const std::vector<Index>& lines,
                             std::vector<std::string>& warnings) const;

  /// With what the user has said of it.
  [[nodiscard]] Column as_told(const Column& numbers) const;

  /// Refuses a table of numbers that is too large.
  void require_room(Index rows, Index cols) const;
};

/// Collects cells as a column with a level for each different one.
class TextCollector {
 public:
  /// The text must outlive this object.
  void add(std::string_view cell);
  void add_missing() { codes_.push_back(-1); }
  Column finish(std::string name, const std::string& source, bool converted = false) &&;

 private:
  std::unordered_map<std::string_view, std::int32_t> known_;
  std::vector<std::string> levels_;
  std::vector<std::int32_t> codes_;
};

bool is_npy(std::string_view bytes);
bool is_arff(std::string_view text);
bool is_libsvm(std::string_view text);

/// What the header of a .npy file says.
struct NpyLayout {
  /// `bytes` are the start of the file.
  NpyLayout(std::string_view bytes, const std::string& source);

  [[nodiscard]] std::size_t row_bytes() const { return cols * value_bytes; }

  /// Refuses any other count of bytes after the header than the shape calls for.
  void check_size(std::size_t bytes, const std::string& source) const;

  std::size_t header_bytes = 0;
  double rows = 0;
  std::size_t cols = 0;
  std::size_t value_bytes = 0;
  bool by_column = false;
  bool swapped = false;
  double (*load)(const char* bytes, bool swapped) = nullptr;
};

Table read_npy(std::string_view bytes, const FileReading& file);
Table read_npy_rows(std::string_view bytes, const NpyLayout& layout, const FileReading& file);
Table read_arff(std::string_view text, const FileReading& file);
/// The text starts on `first_line` of the file.
Table read_libsvm(std::string_view text, const FileReading& file, Index first_line = 1);
Table read_delimited(std::string_view text, const FileReading& file);

}  // namespace randlearn
