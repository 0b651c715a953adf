#include "methods/search/sample.h"

#include <numeric>

#include "core/fail.h"
#include "data/outcomes.h"
#include "readout/map_problem.h"

namespace randlearn {
namespace {

constexpr Index kMostHeldOut = 10'000;

// The group of each of the training's rows, numbered in random order.
std::vector<Index> shuffled_groups(const Table& groups, const RowSet& rows, Stream& stream) {
  const Column names = groups[0].to_categories();
  std::vector<Index> ranks(names.levels().size());
  std::iota(ranks.begin(), ranks.end(), 0);
  stream.shuffle_front(ranks, std::ssize(ranks));
  std::vector<Index> numbers(rows.count);
  for (Index i = 0; i < rows.count; ++i) {
    if (names.is_missing(rows[i]))
      fail<DataError>("{}: the group is missing", groups.place(rows[i], 0));
    numbers[i] = ranks[names.code(rows[i])];
  }
  if (std::equal(numbers.begin() + 1, numbers.end(), numbers.begin()))
    fail<DataError>("{}: there is only one group, so none can be held out", groups.place(-1, 0));
  return numbers;
}

}  // namespace

Sample::Sample(const Training& training, const Table& groups, bool in_time, Index folds,
               std::uint64_t seed, LossPtr loss, bool ridges)
    : training_(training),
      independent_(groups.cols() == 0 && !in_time),
      positions_(training.rows.count),
      inputs_(training.rows.count, training.table.width()),
      targets_(training.rows.count, training.targets.outputs()),
      loss_(std::move(loss)),
      ridges_(ridges) {
  const Index count = training.rows.count;
  const Index part = std::min(ceil_div(count, kParts), kMostHeldOut);
  Stream stream(seed, Purpose::split, 0);
  std::iota(positions_.rbegin(), positions_.rend(), 0);
  std::span<Index> free = std::span(positions_).subspan(in_time ? part : 0);
  stream.shuffle_front(free, std::ssize(free));
  std::vector<Index> group;
  if (groups.cols() > 0) {
    group = shuffled_groups(groups, training.rows, stream);
    std::ranges::stable_sort(positions_, {}, [&](Index i) { return group[i]; });
  }
  const auto inside_group = [&](Index end) {
    return !group.empty() && end < count && group[positions_[end]] == group[positions_[end - 1]];
  };
  for (Index first = 0; first < count && std::ssize(folds_) < (in_time ? 1 : folds);) {
    Index end = std::min(count, first + part);
    while (inside_group(end)) ++end;
    if (end - first == count) {  // the last group is nearly all, and must be left to learn from
      while (inside_group(--end)) {
      }
    }
    folds_.push_back({first, end - first});
    first = end;
  }
  order_ = training.rows.subset(positions_);
  measure_targets();
  responses_ = responses_of(*loss_, training.targets, order_, training.mean_weight());
  constant_ = loss_->constant(responses_);
}

void Sample::measure_targets() {
  const RowSet& rows = training_.rows;
  for (Index k = 0; k < outputs(); ++k) {
    std::array<float, 2> ends = {HUGE_VALF, -HUGE_VALF};
    std::array<Index, 2> ties{};
    for (Index i = 0; i < rows.count; ++i) {
      const auto value = static_cast<float>(training_.targets.standardised(rows[i], k));
      if (value < ends[0]) std::tie(ends[0], ties[0]) = std::pair(value, 0);
      if (value > ends[1]) std::tie(ends[1], ties[1]) = std::pair(value, 0);
      ties[0] += value == ends[0] ? 1 : 0;
      ties[1] += value == ends[1] ? 1 : 0;
    }
    const bool classes = training_.targets.task() == Task::classification;
    const auto tied = [&](int end) {
      return classes || (ties[end] > 3 && 30 * ties[end] > rows.count);
    };
    range_.low.push_back(ends[0]);
    range_.high.push_back(ends[1]);
    censoring_.low.push_back(tied(0) ? ends[0] : -HUGE_VALF);
    censoring_.high.push_back(tied(1) ? ends[1] : HUGE_VALF);
  }
}

std::vector<Index> Sample::held_out_positions() const {
  return {positions_.begin(), positions_.begin() + held_out()};
}

Index Sample::end_of(Index rows) const {
  return std::min(order_.count, std::max(rows, held_out() + rows / 2 + 1));
}

void Sample::reach(ThreadPool& pool, Index rows) {
  const Index end = end_of(rows);
  if (end <= reached_) return;
  weights_.resize(end);
  const double unit = 1 / training_.mean_weight();
  pool.run_ranges(end - reached_, 256, [&](Index offset, Index count, int /*worker*/) {
    const Index first = reached_ + offset;
    training_.table.read<float>(order_, first, inputs_.row_range(first, count));
    for (Index i = first; i < first + count; ++i) {
      weights_[i] = static_cast<float>(order_.weight(i) * unit);
      for (Index k = 0; k < outputs(); ++k)
        targets_(i, k) = static_cast<float>(training_.targets.standardised(order_[i], k));
    }
  });
  reached_ = end;
}

std::vector<Stretch> Sample::learning(Index fold, Index rows) const {
  const Index after = folds_[fold].first + folds_[fold].count;
  std::vector<Stretch> stretches = {{after, end_of(rows) - after}, {0, folds_[fold].first}};
  std::erase_if(stretches, [](const Stretch& stretch) { return stretch.count == 0; });
  return stretches;
}

ProblemFold Sample::problem(RowMapPtr map, Index fold, Index rows) const {
  const auto positions_of = [](const std::vector<Stretch>& stretches) {
    Positions positions;
    for (const auto [first, count] : stretches) {
      positions.resize(positions.size() + count);
      std::iota(positions.end() - count, positions.end(), first);
    }
    return positions;
  };
  const Index end = end_of(rows);
  return {std::make_shared<const MapProblem>(training_, std::move(map),
                                             order_.subset(positions_of({{0, end}})),
                                             inputs_.row_range(0, end)),
          positions_of(learning(fold, rows)), positions_of({folds_[fold]})};
}

Batch Sample::batch(Index fold, Index rows, Index most) const {
  const Index count = std::min(most, end_of(rows) - folds_[fold].count);
  Batch batch{Array<float>(count, inputs()), Array<float>(count, outputs())};
  Positions positions;
  for (const Stretch& stretch : learning(fold, rows)) {
    const Index done = std::ssize(batch.weights);
    const Index more = std::min(stretch.count, count - done);
    convert(inputs_.row_range(stretch.first, more), batch.inputs.row_range(done, more));
    convert(targets_.row_range(stretch.first, more), batch.targets.row_range(done, more));
    batch.weights.insert(batch.weights.end(), weights_.begin() + stretch.first,
                         weights_.begin() + stretch.first + more);
    for (Index i = 0; i < more; ++i) positions.push_back(stretch.first + i);
  }
  if (reweights()) batch.responses = responses_.subset(positions);
  return batch;
}

}  // namespace randlearn
