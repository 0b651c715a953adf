#pragma once

#include <span>
#include <string_view>

#include "core/thread_pool.h"
#include "data/effects/keys.h"
#include "data/effects/lanes.h"

namespace randlearn::effects {

/// The positions of the counts that reach `least`, rising. If those are more than `most`, only the
/// greatest stay.
std::vector<std::int32_t> commonest(const std::vector<Index>& counts, Index least, Index most);

/// Texts as a sparse matrix, with a column for each token that several of them have.
struct Bags {
  /// Keeps at most so many tokens.
  Bags(std::span<const std::string_view> texts, Index most);

  [[nodiscard]] Index count() const { return std::ssize(weights); }
  [[nodiscard]] std::span<const std::int32_t> tokens_of(Index text) const {
    return {tokens.data() + starts[text], tokens.data() + starts[text + 1]};
  }

  std::vector<Key> keys;  ///< Of the columns.
  std::vector<std::int32_t> tokens;
  std::vector<Index> starts = {0};
  std::vector<float> weights;  ///< For each text, the value of each of its entries.
};

/// A ridge fit in each lane, by conjugate gradients that go on from the fit before.
class BagRidge {
 public:
  /// Each text has the `weights` of its rows. Both must outlive it.
  BagRidge(const Bags& bags, const LaneVector& weights);

  /// For each text, the weighted sum of its rows' targets.
  void aim_at(const LaneVector& sums);

  /// Until the gradient has fallen to this `share` of what it is now. A step is O(entries).
  void solve(float penalty, float share, int most_steps);

  [[nodiscard]] const LaneVector& coefficients() const { return coefficients_; }
  [[nodiscard]] const LaneVector& fitted() const { return fitted_; }  ///< For each text.

 private:
  const Bags* bags_;
  const LaneVector* weights_;
  LaneVector diagonal_;
  LaneVector coefficients_;
  LaneVector fitted_;
  LaneVector slopes_;  // minus the gradient of the squares, without that of the penalty
};

}  // namespace randlearn::effects
