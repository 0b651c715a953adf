#pragma once

#include <optional>

#include "data/effects/bag_ridge.h"
#include "data/effects/parts.h"

namespace randlearn::effects {

/// One of the terms whose sum is fitted to the aims. Each row has an item, such as a level, a pair
/// of levels or a text, and each item has a value for each output and lane. The values are shrunken
/// by the penalty that suits the left-out rows best.
class Term {
 public:
  /// `items` has each row's, below `count`. Item 0 stands for none, and keeps the value 0. With
  /// `bags`, which has a text for each item, a value is the sum of those of the text's tokens.
  Term(const Parts& parts, std::vector<std::int32_t> items, Index count, Index outputs,
       std::optional<Bags> bags = {});
  Term(const Term&) = delete;
  Term& operator=(const Term&) = delete;

  /// Fits it again to what the other terms leave of each output. Returns how much less the squared
  /// error of the left-out rows is than without this term.
  double refit(ThreadPool& pool, const std::vector<LaneVector>& residuals);

  /// Brings the residuals up to date with `refit`, or else takes the term out of them.
  void apply(Index output, LaneVector& residuals);
  void withdraw(Index output, LaneVector& residuals);

  /// For the row at a position among the parts.
  [[nodiscard]] const Lanes& value(Index output, Index position) const {
    return fits_[output].values[items_[position]];
  }

  /// The full fit, for each item or else each token.
  [[nodiscard]] std::vector<float> coefficients(Index output) const;

  [[nodiscard]] std::vector<Key> token_keys() const {
    return bags_ ? bags_->keys : std::vector<Key>();
  }

 private:
  // Weighted sums for each item, over the rows that each lane learns from and is tested on.
  struct Sums {
    LaneVector learnt;
    LaneVector tested;
  };

  struct Fit {
    LaneVector values;
    LaneVector applied;  // as the residuals have them
    float penalty = 0;
    std::optional<BagRidge> ridge = {};
  };

  template <class Value>
  Sums sums_of(const Value& value) const;
  template <class Value>
  double gain_of(const Sums& sums, const Value& value) const;
  double fit_levels(Fit& fit, const Sums& sums) const;
  double fit_tokens(ThreadPool& pool, Fit& fit, const Sums& sums) const;

  const Parts& parts_;
  std::vector<std::int32_t> items_;
  Index count_;
  std::optional<Bags> bags_;
  Sums weights_;
  std::vector<Fit> fits_;
};

}  // namespace randlearn::effects
