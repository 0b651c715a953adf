#pragma once

#include <vector>

#include "randlearn/matrix.h"

namespace randlearn {

/// Rows in the order of their predictions. It is exact up to `most` different predictions. Beyond
/// that, neighbours count as ties, so that its memory does not grow.
class Ranking {
 public:
  /// Rows that are predicted alike.
  struct Tier {
    double rate = 0;    ///< The prediction for a unit of `size`.
    double size = 0;    ///< Their weight, times any exposure.
    double actual = 0;  ///< The weighted sum of their targets.
  };

  explicit Ranking(Index most = 1 << 19) : most_(most) {}

  void add(Tier row);

  /// For targets of 0 and 1: the chance that a 1 is ranked above a 0, and the mean precision at the
  /// ones. NaN unless there are both.
  double auc();
  double average_precision();

  /// Twice the area between the diagonal and the curve of the share of the target against the share
  /// of the size, from the lowest predictions up. NaN if the targets are all 0.
  double gini();

  /// Up to `count` groups of about equal size, from the lowest predictions up.
  std::vector<Tier> groups(Index count);

 private:
  Tier settle();

  Index most_;
  std::vector<Tier> tiers_;
};

}  // namespace randlearn
