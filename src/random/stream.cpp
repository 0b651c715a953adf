#include "random/stream.h"

#include <Random123/philox.h>

#include <cmath>
#include <utility>

namespace randlearn {
namespace {

std::uint32_t low_half(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
std::uint32_t high_half(std::uint64_t value) { return static_cast<std::uint32_t>(value >> 32); }

}  // namespace

std::array<std::uint32_t, 4> philox(std::array<std::uint32_t, 4> counter,
                                    std::array<std::uint32_t, 2> key) {
  const r123::Philox4x32::ctr_type block =
      r123::Philox4x32()({{counter[0], counter[1], counter[2], counter[3]}}, {{key[0], key[1]}});
  return {block[0], block[1], block[2], block[3]};
}

Stream::Stream(std::uint64_t seed, Purpose purpose, Index unit, Index group)
    : key_{low_half(seed), high_half(seed)},
      counter_{0, low_half(unit), high_half(unit),
               low_half(group) << 16 | static_cast<std::uint32_t>(purpose)} {}

std::uint32_t Stream::bits() {
  if (used_ == block_.size()) {
    block_ = philox(counter_, key_);
    ++counter_[0];
    used_ = 0;
  }
  return block_[used_++];
}

double Stream::log_uniform(double low, double high) {
  return low * std::pow(high / low, uniform());
}

// Marsaglia's polar method, which yields two at a time.
double Stream::normal() {
  if (std::exchange(has_spare_, false)) return spare_normal_;
  for (;;) {
    const double x = uniform(-1, 1);
    const double y = uniform(-1, 1);
    const double square = x * x + y * y;
    if (square >= 1) continue;
    const double scale = std::sqrt(-2 * std::log(square) / square);
    spare_normal_ = y * scale;
    has_spare_ = true;
    return x * scale;
  }
}

std::vector<Index> spread_sample(Index total, Index count, std::uint64_t seed) {
  std::vector<Index> positions;
  Stream stream(seed, Purpose::row_sample, 0);
  for (Index i = 0; i < count; ++i) {
    const Index first = total * i / count;
    positions.push_back(first + stream.below(total * (i + 1) / count - first));
  }
  return positions;
}

}  // namespace randlearn
