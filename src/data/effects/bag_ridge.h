#pragma once

#include "core/thread_pool.h"
#include "data/effects/bags.h"

namespace randlearn::effects {

/// A ridge fit in each lane, by conjugate gradients that go on from the fit before.
class BagRidge {
 public:
  /// Each text has the `weights` of its rows. Both must outlive it.
  BagRidge(ThreadPool& pool, const Bags& bags, const LaneVector& weights);

  /// For each text, the weighted sum of its rows' targets.
  void aim_at(ThreadPool& pool, const LaneVector& sums);

  /// Until the gradient has fallen to this `share` of what it is now. A step is O(entries).
  void solve(ThreadPool& pool, float penalty, float share, int most_steps);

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
