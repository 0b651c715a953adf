#pragma once

#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/files/reader.h"

namespace randlearn {

/// Where the table lies in delimited text, and how it is spelt, as its first rows show.
struct Layout {
  char delimiter = ',';
  std::optional<char> decimal;  ///< If it was given, or all the cells that tell agree.
  std::vector<std::string> names;
  std::vector<char> numeric;  ///< For each column, whether it is worth trying as plain numbers.
  std::string_view body;      ///< The rows of data.
  Index line = 1;             ///< On which they start.
  bool continued = false;     ///< Whether earlier rows came before them.
};

Layout find_layout(std::string_view text, const FileReading& file);

/// The rows of the layout's body, which may be none.
Table read_delimited(const Layout& layout, const FileReading& file, bool ends_file);

/// One of the first records of a text. Blank lines are left out.
struct SampleRow {
  Index line = 0;
  std::string_view from;  ///< The text from its start on.
  std::vector<std::string> cells;
  bool after_blank = false;

  /// The cells up to the last one that is not empty.
  [[nodiscard]] Index used() const;
  [[nodiscard]] Index filled() const;
};

/// The first few hundred records. The error that cut them short, if any, goes to `fault`.
std::vector<SampleRow> sample_rows(std::string_view text, char delimiter, const std::string& source,
                                   Index line, std::exception_ptr& fault);

/// The usual number of cells, as the later half of a sample has it.
Index usual_width(const std::vector<SampleRow>& rows);

char find_delimiter(std::string_view text, const FileReading& file);

}  // namespace randlearn
