#include "features/sparse_signs.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "random/stream.h"

namespace randlearn {
namespace {

constexpr Index kMostEnumerated = 12;  // 1000 ternary neurons still get to triples

// Writes the rows with `fan_in` inputs until they or `weights` run out, and returns their number.
// Subsets take turns, so a level that is cut short still covers its inputs evenly.
Index enumerate_level(View<double> weights, int fan_in, bool ternary, Stream& stream) {
  std::vector<unsigned> subsets;
  for (unsigned subset = 1; subset < 1U << weights.cols; ++subset) {
    if (std::popcount(subset) == fan_in) subsets.push_back(subset);
  }
  const Index count = std::ssize(subsets);
  stream.shuffle_front(subsets, count);
  std::vector<unsigned> flips(count);
  for (unsigned& flip : flips) flip = ternary ? stream.bits() : 0;

  // A pattern's opposite, which is nearly the same neuron, comes only in the second half.
  const Index rows = std::min(weights.rows, ternary ? count << fan_in : count);
  const double size = 1 / std::sqrt(fan_in);
  for (Index row = 0; row < rows; ++row) {
    unsigned signs = flips[row % count] ^ static_cast<unsigned>(row / count);
    for (Index input = 0; input < weights.cols; ++input) {
      if ((subsets[row % count] >> input & 1) == 0) continue;
      weights(row, input) = (signs & 1) != 0 ? -size : size;
      signs >>= 1;
    }
  }
  return rows;
}

void enumerate(View<double> weights, bool ternary, std::uint64_t seed, Index group) {
  for (Index level = 0, done = 0; done < weights.rows; ++level) {
    Stream stream(seed, Purpose::sparse_inputs, level, group);
    done += enumerate_level(weights.row_range(done, weights.rows - done),
                            static_cast<int>(level % weights.cols + 1), ternary, stream);
  }
}

// Eight fan-ins take turns, rising geometrically from 1 to half the inputs. So every input is
// reached within the first sixteen neurons.
Index fan_in_of(Index neuron, Index inputs) {
  constexpr Index kTurns = 8;
  const Index turn = neuron % kTurns;
  const double geometric =
      std::pow(static_cast<double>(inputs) / 2, static_cast<double>(turn) / (kTurns - 1));
  return std::max<Index>(std::lround(geometric), (turn + 3) / 2);
}

void deal(View<double> weights, bool ternary, std::uint64_t seed, Index group) {
  std::vector<Index> deck(weights.cols);
  std::iota(deck.begin(), deck.end(), 0);
  Index dealt = weights.cols;
  Index shuffles = 0;
  for (Index row = 0; row < weights.rows; ++row) {
    Stream signs(seed, Purpose::weights, row, group);
    const Index fan_in = fan_in_of(row, weights.cols);
    for (Index placed = 0; placed < fan_in;) {
      if (dealt == weights.cols) {
        Stream(seed, Purpose::sparse_inputs, shuffles++, group).shuffle_front(deck, weights.cols);
        dealt = 0;
      }
      double& weight = weights(row, deck[dealt++]);
      if (weight != 0) continue;
      weight = (ternary ? signs.sign() : 1) / std::sqrt(fan_in);
      ++placed;
    }
  }
}

}  // namespace

void draw_sparse_signs(View<double> weights, bool ternary, std::uint64_t seed, Index group) {
  if (weights.cols == 0) return;
  (weights.cols <= kMostEnumerated ? enumerate : deal)(weights, ternary, seed, group);
}

}  // namespace randlearn
