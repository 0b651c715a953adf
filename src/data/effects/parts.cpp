#include "data/effects/parts.h"

#include <algorithm>
#include <numeric>

#include "data/values.h"
#include "random/stream.h"

namespace randlearn::effects {
namespace {

// For each of so many things a part, with equally many in each.
std::vector<Index> dealt(Index count, bool in_order, std::uint64_t seed) {
  std::vector<Index> parts = vector_of(count, [&](Index i) { return i * kParts / count; });
  if (!in_order) Stream(seed, Purpose::effects, 0).shuffle_front(parts, count);
  return parts;
}

// The rows without a group, which a fit refuses later, count as one.
std::vector<Index> parts_by_group(const RowSet& rows, const Column& groups, std::uint64_t seed) {
  const std::vector<Index> parts = dealt(std::ssize(groups.levels()), false, seed);
  return vector_of(rows.count, [&](Index i) {
    return groups.is_missing(rows[i]) ? 0 : parts[groups.code(rows[i])];
  });
}

}  // namespace

Parts::Parts(const RowSet& training, const Table& groups, bool in_time, std::uint64_t seed) {
  constexpr double kLeastWeight = 1e-12;  // since its root is a divisor
  const std::vector<Index> parts = groups.cols() > 0
                                       ? parts_by_group(training, groups[0].to_categories(), seed)
                                       : dealt(training.count, in_time, seed);
  for (const Index part : parts) ++starts[part + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Index> order(training.count);
  std::array<Index, kParts + 1> next = starts;
  for (Index i = 0; i < training.count; ++i) order[next[parts[i]]++] = i;
  rows = training.subset(order);

  const double mean = rows.total_weight() / static_cast<double>(rows.count);
  weights = vector_of(rows.count, [&](Index i) {
    return static_cast<float>(std::max(kLeastWeight, rows.weight(i) / mean));
  });
  for (Index part = 0; part < kParts; ++part) {
    learners[part] =
        Lanes::of([&](Index lane) { return lane > part || (lane < part && !in_time) ? 1.0F : 0; });
    testers[part] = Lanes::of([&](Index lane) { return lane == part ? 1.0F : 0; });
  }
}

}  // namespace randlearn::effects
