// Which rows of a long table belong to which series.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "randlearn/table.h"

namespace randlearn {

/// A text for each column of ids. A lone series has none.
using SeriesId = std::vector<std::string>;

/// The order of series, whatever that of the rows: numbers by value, and then texts.
bool id_before(const SeriesId& one, const SeriesId& other);

/// For messages: `series "a", "b"`, or "the series".
std::string id_text(const SeriesId& id);

/// Rows that are equal in every column share a code.
struct RowCodes {
  explicit RowCodes(const Table& table);

  std::vector<std::int32_t> codes;
  std::vector<Index> firsts;  ///< The first row with each code.
};

class SeriesRows {
 public:
  /// Without columns of `ids`, all rows are one series. Refuses a missing id.
  SeriesRows(const Table& ids, Index rows);

  [[nodiscard]] Index count() const { return std::ssize(ids_); }
  [[nodiscard]] bool has_ids() const { return !ids_[0].empty(); }
  [[nodiscard]] const SeriesId& id(Index series) const { return ids_[series]; }

  /// In the order of the table.
  [[nodiscard]] std::span<const std::int32_t> rows(Index series) const {
    return std::span(rows_).subspan(starts_[series], starts_[series + 1] - starts_[series]);
  }

  /// The one with the most rows.
  [[nodiscard]] Index longest() const;

 private:
  std::vector<SeriesId> ids_;
  std::vector<Index> starts_;
  std::vector<std::int32_t> rows_;
};

}  // namespace randlearn
