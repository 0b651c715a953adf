#pragma once

#include <cstdint>
#include <vector>

#include "randlearn/matrix.h"

namespace randlearn {

/// A network of leaky units. Its nodes are the units, and after them the drives: the values that
/// come from outside at each step.
struct Wiring {
  struct Link {
    std::int32_t node;
    double weight;
  };

  /// Units that change together, by s ← (1 − leak) · s + leak · f(bias + Σ weight · node). They see
  /// this step's values of earlier stages, and the last step's of their own.
  struct Stage {
    Index count = 0;
    double leak = 1;
    bool gate = false;  ///< Whether f is the sign, with f(0) = 1, or else tanh.
  };

  Index drives = 0;
  std::vector<Stage> stages;
  std::vector<double> biases;
  std::vector<std::vector<Link>> links;  ///< Into each unit.

  [[nodiscard]] Index units() const { return std::ssize(biases); }
};

}  // namespace randlearn
