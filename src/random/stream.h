#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "randlearn/matrix.h"

namespace randlearn {

/// What random numbers are for. The values are part of what a seed means: never renumber them.
enum class Purpose : std::uint16_t {
  weights = 1,
  biases = 2,
  sparse_inputs = 3,
  plasticity = 4,
  row_order = 5,
  row_sample = 6,
  sketch = 7,
  sketch_signs = 8,
  generator = 9,
  members = 10,
  candidates = 11,
  split = 12,
  links = 13,
  feedback = 14,
  noise = 15,
  families = 16,
  spread = 17,
  probes = 18,
  copies = 19,
  refits = 20,
  effects = 40,
  convolutions = 41,
};

/// One Philox-4x32-10 block.
std::array<std::uint32_t, 4> philox(std::array<std::uint32_t, 4> counter,
                                    std::array<std::uint32_t, 2> key);

/// The random numbers of one unit: a neuron, a row, a column of a sketch. They depend on nothing
/// but the constructor's arguments, so any thread can draw any unit, in any order.
class Stream {
 public:
  Stream(std::uint64_t seed, Purpose purpose, Index unit, Index group = 0);

  std::uint32_t bits();
  /// Strictly between 0 and 1.
  double uniform() { return (bits() + 0.5) * 0x1p-32; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  double log_uniform(double low, double high);
  double normal();
  double sign() { return (bits() & 1) != 0 ? 1 : -1; }
  /// From 0 to count - 1.
  Index below(Index count) { return static_cast<Index>(uniform() * static_cast<double>(count)); }

  /// Moves a random choice of `count` items, in random order, to the front.
  template <class Items>
  void shuffle_front(Items& items, Index count) {
    for (Index i = 0; i < count; ++i) std::swap(items[i], items[i + below(std::ssize(items) - i)]);
  }

 private:
  std::array<std::uint32_t, 2> key_;
  std::array<std::uint32_t, 4> counter_;
  std::array<std::uint32_t, 4> block_{};
  std::size_t used_ = block_.size();
  double spare_normal_ = 0;
  bool has_spare_ = false;
};

/// `count` of the positions below `total`, rising: one at random from each of some equal stretches,
/// so that a sorted table is covered evenly.
std::vector<Index> spread_sample(Index total, Index count, std::uint64_t seed);

}  // namespace randlearn
