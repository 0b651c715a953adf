#pragma once

#include <cstdint>

#include "randlearn/fit.h"

namespace randlearn {

/// Copies of some rows, with their lines and the levels that occur in them.
Table take_rows(const Table& table, std::span<const Index> rows);
Dataset take_rows(const Dataset& data, std::span<const Index> rows);
Table row_range(const Table& table, Index first, Index count);

/// Other columns for the same rows, which keep their source and their lines.
Table with_columns(const Table& table, std::vector<Column> columns);

struct Split {
  Task task;
  Dataset train;
  Dataset test;
};

/// Copies the rows of positive weight into two sets, at random for each `repeat`. Classes keep
/// their shares, and as far as there is room each has a row to train on. The data must have been
/// checked.
Split random_split(const Dataset& data, Task task, Index train_rows, std::uint64_t seed,
                   Index repeat);

}  // namespace randlearn
