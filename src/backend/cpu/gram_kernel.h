#pragma once

// The product of a block with itself. BLAS's syrk packs the block once for each side and each
// thread, and leaves partial products to be merged. This packs it once, and adds each tile straight
// to the float64 sum, in an order that does not depend on the threads.

#include "core/array.h"
#include "core/thread_pool.h"

namespace randlearn::cpu {

/// Whether it is the faster way: with AVX2 or AVX-512, and tiles enough for the threads.
bool suits_gram_kernel(Index cols, int threads);

/// Adds aᵀ · a to the lower triangle of `sum`, and spoils the upper one.
template <class T>
void add_gram(ThreadPool& pool, In<T> a, View<double> sum);

}  // namespace randlearn::cpu
