#pragma once

// Parquet, Arrow and Excel, which reach the reader of delimited text through a `Converter`. Each
// row is one line of that text, so the number of a line is that of the user's row.

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "randlearn/matrix.h"

namespace randlearn {

class Converter;
struct ReadOptions;

/// Whether it is such a file, or a folder of Parquet or Arrow files.
bool is_converted(const std::string& path);

/// The files behind a table, in the order of their rows: the parts of such a folder, or the path.
std::vector<std::string> files_behind(const std::string& path);

/// The bytes of all those. Nothing for a pipe.
std::optional<std::size_t> size_behind(const std::string& path);

/// What the converter says of a table, before its text.
struct Conversion {
  std::string format;     ///< "parquet", "arrow" or "excel".
  Index lines = 0;        ///< Of the text.
  bool is_sheet = false;  ///< Or else the first line has the names, and does not count as a row.
  std::vector<std::string> warnings;

  [[nodiscard]] Index first_line() const { return is_sheet ? 1 : 0; }
};

/// Without a converter, says that only the Python package `does` this, with that `extra`.
void require_converter(const std::string& path, std::string_view does, std::string_view extra);

/// The text of such a table comes from the result.
std::unique_ptr<Converter> start_conversion(const std::string& path, const ReadOptions& options,
                                            Conversion& conversion);

/// A cell of that text, with the line ends and zero bytes that the converter replaced.
std::string restored(std::string cell);

/// What messages call a line of the file that is being read: "line" or "row".
const char* line_word(const std::string& source);

/// "houses.csv, line 7", or for a folder the part and the row in it.
std::string place_of_line(const std::string& source, Index line);

}  // namespace randlearn
