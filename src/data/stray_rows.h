// Rows that stand among the data without being any: totals, units, notes and the header again.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "randlearn/table.h"

namespace randlearn {

struct StrayRow {
  enum class Kind { header, units, totals, note };
  Index row;
  Kind kind;
};

/// Where some rows lie in their table.
struct Excerpt {
  Index rows_before = 0;  ///< Roughly, but 0 only at its start.
  bool ends_table = true;
};

/// The columns hold numbers, or texts that may still be numbers. The result is in the rows' order.
/// Clean rows cost a look at each different text, and the sums of a few columns.
std::vector<StrayRow> find_stray_rows(std::span<const Column> columns, const Excerpt& place = {});

/// One message for each kind. A row is called `word`, such as "line", and has the number that
/// `number_of` gives it.
std::vector<std::string> stray_notes(std::span<const StrayRow> strays, std::string_view word,
                                     const std::function<Index(Index row)>& number_of);

/// All positions below `rows` but theirs.
std::vector<Index> rows_without(std::span<const StrayRow> strays, Index rows);

}  // namespace randlearn
