#include "methods/recurrent/families.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "data/values.h"

namespace randlearn {
namespace {

constexpr Index kSketchSize = 32;
constexpr Index kNeighbours = 150;  // on each side in the order of one projection
constexpr Index kMostNearCopies = 20;
constexpr double kNear = 0.15;  // of the usual distance between two sequences
constexpr double kApart = 4;    // the next sequence is so many times further than a near-copy

std::uint64_t mixed(std::uint64_t bits) {
  bits = (bits + 1) * 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL;
  return bits ^ (bits >> 31);
}

bool has_many_values(const Table& table) {
  constexpr Index kMany = 20;
  return std::ranges::any_of(table.columns(), [](const Column& column) {
    return !column.is_categorical() &&
           std::ssize(distinct_values(column, {column.rows()}, kMany)) == kMany;
  });
}

// A count sketch of a sequence's values, which keeps distances, and a hash of what must be equal.
struct Sketch {
  std::uint64_t shape = 0;
  std::array<double, kSketchSize> sums = {};
  Index sequence = 0;

  auto operator<=>(const Sketch&) const = default;

  [[nodiscard]] double distance(const Sketch& other) const {
    double sum = 0;
    for (Index j = 0; j < kSketchSize; ++j) sum += std::pow(sums[j] - other.sums[j], 2);
    return std::sqrt(sum);
  }
};

Sketch sketch_of(const SequenceData& data, Index sequence, bool discrete) {
  const Groups& groups = data.groups();
  const Index begin = groups.starts[sequence];
  const Index width = data.encoder.width();
  const Index outputs = data.targets->outputs();
  Sketch sketch{.sequence = sequence};
  std::vector<double> values(width + (data.per_step ? outputs : 0));
  std::uint64_t cell = 0;
  for (Index row = begin; row < groups.starts[sequence + 1]; ++row) {
    const bool has_parent = data.has_trees() && row > begin;
    sketch.shape = mixed(sketch.shape + (has_parent ? row - groups.parents[row] : 0));
    data.inputs->read(row, values.data());
    for (Index k = 0; data.per_step && k < outputs; ++k)
      values[width + k] = data.weight(row) > 0 ? data.targets->standardised(row, k) : 0;
    for (const double value : values) {
      const std::uint64_t bits = mixed(cell++);
      sketch.sums[(bits >> 1) % kSketchSize] += bits % 2 == 0 ? value : -value;
      if (discrete) sketch.shape = mixed(sketch.shape + std::bit_cast<std::uint64_t>(value));
    }
  }
  for (Index k = 0; discrete && !data.per_step && k < outputs; ++k)
    sketch.shape = mixed(sketch.shape + std::bit_cast<std::uint64_t>(data.truth(sequence, k)));
  return sketch;
}

// The positions among `peers`, which have one shape, of those that stand apart with one of them.
std::vector<Index> near_copies(std::span<const Sketch> peers, Index own, double usual) {
  std::vector<std::pair<double, Index>> near;
  for (Index i = std::max<Index>(0, own - kNeighbours);
       i < std::min(std::ssize(peers), own + kNeighbours); ++i) {
    if (i != own) near.emplace_back(peers[own].distance(peers[i]), i);
  }
  near.emplace_back(usual, -1);
  const Index known = std::min(std::ssize(near), kMostNearCopies + 1);
  std::partial_sort(near.begin(), near.begin() + known, near.end());
  std::vector<Index> found;
  for (Index count = known - 1; count > 0 && found.empty(); --count) {
    const double furthest = near[count - 1].first;
    if (furthest >= kNear * usual || kApart * furthest >= near[count].first) continue;
    for (Index i = 0; i < count; ++i) found.push_back(near[i].second);
  }
  return found;
}

// The root mean square distance between two sequences, for a single step.
double usual_distance(const std::vector<Sketch>& sketches, const std::vector<Index>& starts) {
  const auto length = [&](const Sketch& one) {
    return static_cast<double>(starts[one.sequence + 1] - starts[one.sequence]);
  };
  double sum = 0;
  for (std::size_t i = 0; i < sketches.size(); ++i) {
    const Sketch& other = sketches[mixed(i) % sketches.size()];
    sum += std::pow(sketches[i].distance(other), 2) / std::max(length(sketches[i]), length(other));
  }
  return std::sqrt(sum / static_cast<double>(sketches.size()));
}

// The sketches are sorted. Returns how many near-copies it found.
Index join_near_copies(const std::vector<Sketch>& sketches, const std::vector<Index>& starts,
                       std::vector<Index>& firsts) {
  const double usual = usual_distance(sketches, starts);
  Index joined = 0;
  for (auto begin = sketches.begin(), end = begin; begin != sketches.end(); begin = end) {
    while (end != sketches.end() && end->shape == begin->shape) ++end;
    const std::span<const Sketch> peers(begin, end);
    const Index length = starts[begin->sequence + 1] - starts[begin->sequence];
    for (Index own = 0; own < std::ssize(peers); ++own) {
      Index& first = firsts[peers[own].sequence];
      const Index before = first;
      for (const Index other : near_copies(peers, own, usual * std::sqrt(length)))
        first = std::min(first, peers[other].sequence);
      if (first != before) ++joined;
    }
  }
  for (Index& first : firsts) first = firsts[first];
  return joined;
}

// Exact copies, and near ones if they are too many to be chance.
std::vector<Index> firsts_of(const SequenceData& data, bool discrete, std::vector<Index> firsts) {
  std::vector<Sketch> sketches(data.per_step ? data.groups().count() : data.rows.count);
  for (Index i = 0; i < std::ssize(sketches); ++i)
    sketches[i] = sketch_of(data, data.per_step ? i : data.rows[i], discrete);
  const auto overflows = [](const Sketch& one) { return !std::isfinite(one.distance({})); };
  if (std::any_of(sketches.begin(), sketches.end(), overflows)) return firsts;
  std::sort(sketches.begin(), sketches.end());
  for (std::size_t i = 1; i < sketches.size(); ++i) {
    if (sketches[i].shape == sketches[i - 1].shape && sketches[i].sums == sketches[i - 1].sums)
      firsts[sketches[i].sequence] = firsts[sketches[i - 1].sequence];
  }
  if (discrete) return firsts;
  std::vector<Index> wider = firsts;
  const Index joined = join_near_copies(sketches, data.groups().starts, wider);
  return 5 * joined >= std::ssize(sketches) ? wider : firsts;
}

// Equal sequences that new data will have too: the few patterns of a task, or short ones of few
// symbols. Long ones are no accident if hardly any is alone.
bool arise_by_chance(const SequenceData& data, const std::vector<Index>& firsts, bool discrete) {
  constexpr Index kLeastFamilies = 10;
  constexpr Index kLongSequence = 16;
  std::vector<Index> sizes(firsts.size());
  for (const Index first : firsts) ++sizes[first];
  const Index families = std::ssize(sizes) - std::count(sizes.begin(), sizes.end(), 0);
  const Index classes = std::ssize(data.targets->labels());
  if (!data.per_step && families < std::max(kLeastFamilies, 3 * classes)) return true;
  if (!discrete || has_many_values(data.target_table)) return false;
  return data.groups().starts.back() < kLongSequence * std::ssize(firsts) ||
         10 * std::count(sizes.begin(), sizes.end(), 1) > families;
}

}  // namespace

Families::Families(const SequenceData& data) : firsts_(data.groups().count()) {
  // With so many examples for each unit, a readout cannot learn any by heart.
  const Index many = 30 * data.options.shape.units;
  std::iota(firsts_.begin(), firsts_.end(), 0);
  if (firsts_.size() == 1 || std::ssize(firsts_) > many) return;
  const bool discrete = !has_many_values(data.inputs->table()) &&
                        !(data.per_step && has_many_values(data.target_table));
  std::vector<Index> found = firsts_of(data, discrete, firsts_);
  if (!arise_by_chance(data, found, discrete)) firsts_ = std::move(found);
}

Index Families::copies() const {
  Index count = 0;
  for (Index i = 0; i < std::ssize(firsts_); ++i) count += firsts_[i] != i ? 1 : 0;
  return count;
}

RowSet Families::merged(const RowSet& sequences) const {
  if (copies() == 0) return sequences;
  std::vector<double> totals(firsts_.size());
  for (Index i = 0; i < sequences.count; ++i) totals[of(sequences[i])] += sequences.weight(i);
  RowSet firsts{std::ssize(firsts_)};
  firsts.reweight([&](Index sequence) { return totals[sequence]; });
  return firsts;
}

}  // namespace randlearn
