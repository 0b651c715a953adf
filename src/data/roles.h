#pragma once

// Columns that describe a row's place or name, and so cannot help to predict another row.

#include <vector>

#include "data/row_set.h"

namespace randlearn {

/// Whether a column of numbers counts the rows, or has a name such as "id" and no value twice.
bool numbers_rows(const Column& column);

/// The same for an input of a table. The only numbers among the inputs are taken for a quantity,
/// unless their name says otherwise.
bool is_row_number(const Table& inputs, Index col);

/// Whether the name is one such as "patient" or "shop_id".
bool is_entity_name(const std::string& name);

/// Whether the name is one such as "year" or "t".
bool is_time_name(const std::string& name);

/// A level is rare in fewer than three rows, if that is under 1% of them.
inline bool is_rare(Index count, Index rows) { return count < 3 && 100 * count < rows; }

/// Whether a column of categories holds identifiers or free text. `counts` has each level's rows.
bool is_free_text(const Column& column, const std::vector<Index>& counts);

/// Whether most of its levels have several words.
bool holds_phrases(const Column& column, const std::vector<Index>& counts);

/// Whether its words or spellings may tell what its levels cannot, because many rows have a level
/// that hardly recurs. Serial numbers such as "A-0017" do not count: they tell a row's place.
bool holds_words(const Column& column, const std::vector<Index>& counts);

}  // namespace randlearn
