#pragma once

// From the texts of a column to numbers or categories, for files and data frames alike.

#include <functional>
#include <string>
#include <vector>

#include "data/cells.h"
#include "randlearn/table.h"

namespace randlearn {

/// Names a row of a column in messages, or the column itself for -1.
using Place = std::function<std::string(Index row)>;

enum class Wanted {
  anything,
  numbers,
  labels,   ///< Categories, in which spellings that differ in case or spaces are one.
  texts,    ///< Categories as they are spelt.
  nothing,  ///< A reader may leave all its cells missing, to save time.
  /// What `anything` turned out to be in earlier rows.
  more_numbers,
  more_labels,
};

inline bool wants_categories(Wanted wanted) {
  return wanted == Wanted::labels || wanted == Wanted::texts || wanted == Wanted::more_labels;
}

/// What a message proposes for a column's cells.
struct WaysOut {
  const char* gap = "list it in `missing`";
  const char* gaps = "list them in `missing`";
  const char* categories = "list the column in `categorical`";
  const char* decimal = "name the `decimal` mark";
};

struct TypingRules {
  const MissingValues& missing;
  Wanted wanted = Wanted::anything;
  std::optional<char> decimal = {};  ///< As the user gave it.
  /// For a column such as 1,234 that cannot tell: the mark of the file's other columns, or else a
  /// guess, which is announced.
  std::optional<char> known_decimal = {};
  std::optional<char> guessed_decimal = '.';
  bool tolerant = false;  ///< Whether a stray word among numbers is only a warning.
  /// Usual spellings of "missing" that are known to be categories here.
  std::vector<std::string> kept = {};
  WaysOut ways_out = {};
};

/// `texts` has a level for each different cell.
Column typed(const Column& texts, const TypingRules& rules, const Place& place,
             std::vector<std::string>& warnings);

/// Puts levels in their usual order, and renumbers the codes to match.
void sort_levels(std::vector<std::string>& levels, std::vector<std::int32_t>& codes,
                 LabelType type);

/// The rows of each level.
std::vector<Index> level_counts(const Column& column);

/// The first row of a level, or -1.
Index first_row_of(const Column& column, std::int32_t level);

}  // namespace randlearn
