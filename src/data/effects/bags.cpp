#include "data/effects/bags.h"

#include <algorithm>

#include "data/effects/tokens.h"
#include "data/values.h"

namespace randlearn::effects {
namespace {

void add_to_each(std::span<const std::int32_t> tokens, Lanes value, LaneVector& sums) {
  for (const std::int32_t token : tokens) sums[token] += value;
}

// In two sums, so that an addition need not wait for the one before.
Lanes sum_over(std::span<const std::int32_t> tokens, const LaneVector& values) {
  Lanes even = tokens.size() % 2 == 1 ? values[tokens.back()] : Lanes();
  Lanes odd{};
  for (std::size_t at = 1; at < tokens.size(); at += 2) {
    even += values[tokens[at - 1]];
    odd += values[tokens[at]];
  }
  return even + odd;
}

// 0 in a lane that has nothing left to fit.
Lanes ratio(const Lanes& a, const Lanes& b) {
  return each_lane(a, b, [](float x, float y) { return y > 1e-20F ? x / y : 0; });
}

}  // namespace

std::vector<std::int32_t> commonest(const std::vector<Index>& counts, Index least, Index most) {
  std::vector<std::int32_t> kept;
  for (std::int32_t i = 0; i < std::ssize(counts); ++i) {
    if (counts[i] >= least) kept.push_back(i);
  }
  if (std::ssize(kept) <= most) return kept;
  std::ranges::nth_element(kept, kept.begin() + most, {},
                           [&](std::int32_t i) { return std::pair(-counts[i], i); });
  kept.resize(most);
  std::ranges::sort(kept);
  return kept;
}

Bags::Bags(std::span<const std::string_view> texts, Index most) {
  KeyIndex index;
  std::vector<Key> found;
  for (const std::string_view text : texts) {
    find_tokens(text, found);
    for (const Key key : found) tokens.push_back(index.add(key));
    starts.push_back(std::ssize(tokens));
    weights.push_back(token_weight(found.size()));
  }
  std::vector<Index> counts(index.size());
  for (const std::int32_t token : tokens) ++counts[token];
  std::vector<std::int32_t> columns(index.size(), -1);
  for (const std::int32_t token : commonest(counts, 2, most)) {
    columns[token] = static_cast<std::int32_t>(keys.size());
    keys.push_back(index.keys()[token]);
  }
  Index kept = 0;
  for (Index text = 0, at = 0; text < count(); ++text) {
    for (; at < starts[text + 1]; ++at) {
      tokens[kept] = columns[tokens[at]];
      kept += tokens[kept] >= 0 ? 1 : 0;
    }
    starts[text + 1] = kept;
  }
  tokens.resize(kept);
}

BagRidge::BagRidge(const Bags& bags, const LaneVector& weights)
    : bags_(&bags),
      weights_(&weights),
      diagonal_(bags.keys.size()),
      coefficients_(bags.keys.size()),
      fitted_(bags.count()) {
  for (Index text = 0; text < bags.count(); ++text) {
    const float entry = bags.weights[text];
    add_to_each(bags.tokens_of(text), entry * entry * weights[text], diagonal_);
  }
}

void BagRidge::aim_at(const LaneVector& sums) {
  slopes_.assign(coefficients_.size(), {});
  for (Index text = 0; text < bags_->count(); ++text) {
    const Lanes rest = sums[text] - (*weights_)[text] * fitted_[text];
    add_to_each(bags_->tokens_of(text), bags_->weights[text] * rest, slopes_);
  }
}

void BagRidge::solve(float penalty, float share, int most_steps) {
  const Index width = std::ssize(coefficients_);
  const auto descent = [&](Index j) { return slopes_[j] - penalty * coefficients_[j]; };
  const auto scaled = [&](Index j) { return descent(j) / (diagonal_[j] + Lanes::all(penalty)); };
  LaneVector direction(width);
  LaneVector products(width);
  LaneVector changes(bags_->count());
  Lanes last_size{};
  float goal = 0;
  for (int step = 0; step < most_steps; ++step) {
    Lanes size{};
    for (Index j = 0; j < width; ++j) size += descent(j) * scaled(j);
    if (step == 0) goal = share * share * size[kFullFit];
    if (size[kFullFit] <= goal) break;
    const Lanes carry = ratio(size, last_size);
    last_size = size;
    Lanes curvature{};
    for (Index j = 0; j < width; ++j) {
      direction[j] = scaled(j) + carry * direction[j];
      curvature += penalty * direction[j] * direction[j];
      products[j] = {};
    }
    for (Index text = 0; text < bags_->count(); ++text) {
      changes[text] = bags_->weights[text] * sum_over(bags_->tokens_of(text), direction);
      const Lanes weighted = (*weights_)[text] * changes[text];
      curvature += weighted * changes[text];
      add_to_each(bags_->tokens_of(text), bags_->weights[text] * weighted, products);
    }
    const Lanes length = ratio(size, curvature);
    for (Index j = 0; j < width; ++j) {
      coefficients_[j] += length * direction[j];
      slopes_[j] -= length * products[j];
    }
    for (Index text = 0; text < bags_->count(); ++text) fitted_[text] += length * changes[text];
  }
}

}  // namespace randlearn::effects
