#pragma once

// Tables laid end to end.

#include <span>

#include "randlearn/fit.h"

namespace randlearn {

/// If any piece holds categories, so does the result. Where a piece's reading is not `as_is`, its
/// levels join earlier ones that differ only in spelling.
Column join_columns(std::span<const Column> pieces);

/// The pieces have the same columns in the same order. Sequences are not kept.
Table join_tables(std::span<const Table> pieces);

/// Rows without a weight get 1.
Dataset join_datasets(std::span<const Dataset> pieces);

/// Refuses `next` unless its columns are those of `first`, or that has none.
void require_same_columns(const Dataset& first, const Dataset& next);

}  // namespace randlearn
