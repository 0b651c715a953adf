#pragma once

// The product of rows with themselves, once they are rounded to bytes. A few rows at a time are
// computed and packed, so that they never leave the cache as floats.

#include <string_view>

#include "backend/bytes.h"
#include "core/thread_pool.h"

namespace randlearn::cpu {

/// Whether to use the processor's instruction for a dot product of four bytes, if it has one.
enum class DotProducts { if_any, none };

/// As `Backend::accumulate_bytes`, always adding. It spoils the upper triangle of `sum`.
void add_byte_gram(ThreadPool& pool, Index rows, const ComputeRows& compute, const ByteGrid& grid,
                   View<double> sum, DotProducts dots = DotProducts::if_any);

/// As `Backend::round_to_bytes`.
void round_to_bytes(View<float> rows, const ByteGrid& grid);

/// The arithmetic that it dispatches to.
std::string_view byte_arithmetic();

}  // namespace randlearn::cpu
