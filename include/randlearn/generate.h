#pragma once

#include <cstdint>

#include "randlearn/table.h"

namespace randlearn {

struct FriedmanOptions {
  Index inputs = 10;  ///< At least 5. The others do not affect the target.
  double noise = 1;   ///< The standard deviation of the Gaussian noise on the target.
  std::uint64_t seed = 0;
  Index first_row = 0;  ///< A row depends only on the seed and its position.
};

/// Friedman's first problem: inputs x1, x2, ... uniform on (0, 1), and then the target
/// y = 10 sin(π x1 x2) + 20 (x3 − ½)² + 10 x4 + 5 x5 + noise.
Table generate_friedman(Index rows, const FriedmanOptions& options = {});

// Series, in their steady state. docs/reservoirs.md has the equations.

/// The input u and the target y of the same step. A stretch that would diverge is drawn again.
Table generate_narma10(Index rows, std::uint64_t seed = 0);

/// One column y, a time unit apart.
Table generate_mackey_glass(Index rows, std::uint64_t seed = 0, Index delay = 17);

/// x, y and z, 0.02 time units apart.
Table generate_lorenz(Index rows, std::uint64_t seed = 0);

/// The input u, and as the target y a random polynomial of u now and `delay` steps ago.
Table generate_polynomial(Index rows, std::uint64_t seed = 0, Index degree = 5, Index delay = 3);

}  // namespace randlearn
