#include "data/effects/bag_ridge.h"

#include "data/values.h"

namespace randlearn::effects {
namespace {

// Calls `visit(list, sum)` on all threads, with the sum of the values that each list names.
template <class Visit>
void for_sums(ThreadPool& pool, const Lists& lists, const LaneVector& values, const Visit& visit) {
  constexpr Index kEntriesForTask = 16'000;
  const Index tasks = std::ssize(lists.entries) / kEntriesForTask + 1;
  pool.run_ranges(lists.count(), lists.count() / tasks + 1,
                  [&](Index first, Index count, int /*worker*/) {
                    for (Index list = first; list < first + count; ++list)
                      visit(list, lists.sum(list, values));
                  });
}

// 0 in a lane that has nothing left to fit.
Lanes ratio(const Lanes& a, const Lanes& b) {
  return Lanes::of([&](Index lane) { return b[lane] > 1e-20F ? a[lane] / b[lane] : 0; });
}

}  // namespace

BagRidge::BagRidge(ThreadPool& pool, const Bags& bags, const LaneVector& weights)
    : bags_(&bags),
      weights_(&weights),
      diagonal_(bags.keys.size()),
      coefficients_(bags.keys.size()),
      fitted_(weights.size()),
      slopes_(bags.keys.size()) {
  const LaneVector squares = vector_of(std::ssize(weights), [&](Index text) {
    return bags.weights[text] * bags.weights[text] * weights[text];
  });
  for_sums(pool, bags.texts, squares,
           [&](Index token, const Lanes& sum) { diagonal_[token] = sum; });
}

void BagRidge::aim_at(ThreadPool& pool, const LaneVector& sums) {
  const LaneVector rests = vector_of(std::ssize(sums), [&](Index text) {
    return bags_->weights[text] * (sums[text] - (*weights_)[text] * fitted_[text]);
  });
  for_sums(pool, bags_->texts, rests, [&](Index token, const Lanes& sum) { slopes_[token] = sum; });
}

void BagRidge::solve(ThreadPool& pool, float penalty, float share, int most_steps) {
  const Index width = std::ssize(coefficients_);
  const auto descent = [&](Index j) { return slopes_[j] - penalty * coefficients_[j]; };
  const auto scaled = [&](Index j) { return descent(j) / (diagonal_[j] + Lanes::all(penalty)); };
  LaneVector direction(width);
  LaneVector changes(fitted_.size());
  Lanes last_size;
  float goal = 0;
  for (int step = 0; step < most_steps; ++step) {
    Lanes size;
    for (Index j = 0; j < width; ++j) size += descent(j) * scaled(j);
    if (step == 0) goal = share * share * size[kFullFit];
    if (size[kFullFit] <= goal) break;
    const Lanes carry = ratio(size, std::exchange(last_size, size));
    Lanes curvature;
    for (Index j = 0; j < width; ++j) {
      direction[j] = scaled(j) + carry * direction[j];
      curvature += penalty * direction[j] * direction[j];
    }
    for_sums(pool, bags_->tokens, direction,
             [&](Index text, const Lanes& sum) { changes[text] = bags_->weights[text] * sum; });
    for (std::size_t text = 0; text < changes.size(); ++text)
      curvature += (*weights_)[text] * changes[text] * changes[text];
    const Lanes length = ratio(size, curvature);
    for (std::size_t text = 0; text < changes.size(); ++text) {
      fitted_[text] += length * changes[text];
      changes[text] = bags_->weights[text] * (*weights_)[text] * changes[text];
    }
    for_sums(pool, bags_->texts, changes, [&](Index j, const Lanes& sum) {
      coefficients_[j] += length * direction[j];
      slopes_[j] -= length * sum;
    });
  }
}

}  // namespace randlearn::effects
