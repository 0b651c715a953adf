#include "data/panel/series_ids.h"

#include <bit>
#include <numeric>
#include <unordered_map>

#include "core/fail.h"
#include "core/text.h"
#include "data/split.h"
#include "data/values.h"

namespace randlearn {
namespace {

// A row's code so far, and the bits of its next cell.
using CellKey = std::pair<std::int32_t, std::uint64_t>;

struct CellHash {
  std::size_t operator()(const CellKey& key) const {
    return key.second + 0x9E3779B97F4A7C15 * static_cast<std::uint64_t>(key.first);
  }
};

std::uint64_t cell_bits(const Column& column, Index row) {
  return column.is_categorical() ? static_cast<std::uint64_t>(column.code(row))
                                 : std::bit_cast<std::uint64_t>(column.number(row) + 0.0);
}

std::vector<SeriesId> ids_in(const Table& ids, const std::vector<Index>& rows) {
  std::vector<SeriesId> found(rows.size());
  const Table some = take_rows(ids, rows);
  for (Index col = 0; col < ids.cols(); ++col) {
    const Column texts = some[col].to_categories();
    for (Index i = 0; i < std::ssize(rows); ++i) {
      if (texts.is_missing(i))
        fail<DataError>("{}: the id is missing; fill it in, or drop the row",
                        ids.place(rows[i], col));
      found[i].push_back(texts.levels()[texts.code(i)]);
    }
  }
  return found;
}

}  // namespace

bool id_before(const SeriesId& one, const SeriesId& other) {
  const auto key = [](const std::string& text) {
    const double value = parse_number(text).value_or(HUGE_VAL);
    return std::pair(std::isnan(value) ? HUGE_VAL : value, std::string_view(text));
  };
  return std::ranges::lexicographical_compare(one, other, {}, key, key);
}

std::string id_text(const SeriesId& id) {
  return id.empty() ? "the series" : "series " + quote_all(id);
}

RowCodes::RowCodes(const Table& table) : codes(table.rows()) {
  for (const Column& column : table.columns()) {
    std::unordered_map<CellKey, std::int32_t, CellHash> known;
    std::vector<CellKey> keys;
    firsts.clear();
    std::int32_t code = 0;
    for (Index row = 0; row < table.rows(); ++row) {
      const CellKey key(codes[row], cell_bits(column, row));
      // In a sorted table a row has the code of the row before, or the next one.
      if (code < std::ssize(keys) && keys[code] != key) ++code;
      if (code == std::ssize(keys) || keys[code] != key) {
        const auto [entry, fresh] = known.try_emplace(key, static_cast<std::int32_t>(keys.size()));
        code = entry->second;
        if (fresh) keys.push_back(key);
        if (fresh) firsts.push_back(row);
      }
      codes[row] = code;
    }
  }
}

SeriesRows::SeriesRows(const Table& ids, Index rows) : ids_(1), starts_{0, rows} {
  if (rows >= INT32_MAX)
    fail<DataError>("{}: a forecast takes up to {} rows", ids.place(), INT32_MAX - 1);
  rows_.resize(rows);
  if (ids.cols() == 0) {
    std::iota(rows_.begin(), rows_.end(), 0);
    return;
  }
  const RowCodes coded(ids);
  std::vector<SeriesId> found = ids_in(ids, coded.firsts);
  std::vector<Index> order = vector_of(std::ssize(found), std::identity());
  std::ranges::sort(order, [&](Index a, Index b) { return id_before(found[a], found[b]); });
  std::vector<Index> next(found.size());
  for (const std::int32_t code : coded.codes) ++next[code];
  ids_.clear();
  starts_ = {0};
  for (const Index code : order) {
    ids_.push_back(std::move(found[code]));
    const Index start = starts_.back();
    starts_.push_back(start + std::exchange(next[code], start));
  }
  for (std::int32_t row = 0; row < rows; ++row) rows_[next[coded.codes[row]]++] = row;
}

Index SeriesRows::longest() const {
  const auto sizes = vector_of(count(), [&](Index series) { return rows(series).size(); });
  return std::ranges::max_element(sizes) - sizes.begin();
}

}  // namespace randlearn
