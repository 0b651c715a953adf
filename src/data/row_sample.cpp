#include "data/row_sample.h"

#include <algorithm>

#include "data/join.h"
#include "data/split.h"
#include "data/values.h"

namespace randlearn {
namespace {

using Mark = RowSample::Mark;

struct Candidate {
  Mark mark;
  Index row;
};

void keep_lowest(std::vector<Candidate>& candidates, Index count, Mark& bar) {
  if (std::ssize(candidates) <= count) return;
  std::ranges::nth_element(candidates, candidates.begin() + count, std::less(), &Candidate::mark);
  bar = std::min(bar, candidates[count].mark);
  candidates.resize(count);
}

// Appends the marks, and returns the rows.
std::vector<Index> by_position(std::vector<Candidate>& candidates, std::vector<Mark>& marks) {
  std::sort(candidates.begin(), candidates.end(), [](const Candidate& a, const Candidate& b) {
    return std::tie(a.mark.position, a.row) < std::tie(b.mark.position, b.row);
  });
  for (const Candidate& candidate : candidates) marks.push_back(candidate.mark);
  return vector_of(std::ssize(candidates), [&](Index i) { return candidates[i].row; });
}

}  // namespace

RowSample::RowSample(Index capacity, Dataset rows, std::vector<Mark> marks)
    : capacity_(capacity), marks_(std::move(marks)) {
  if (!marks_.empty()) pieces_.push_back(std::move(rows));
}

void RowSample::offer(const Dataset& data, const std::function<Mark(Index)>& mark) {
  std::vector<Candidate> candidates;
  for (Index row = 0; capacity_ > 0 && row < data.targets.rows(); ++row) {
    const Mark next = mark(row);
    if (next.key == HUGE_VAL || !(next < bar_)) continue;
    candidates.push_back({next, row});
    if (std::ssize(candidates) / 2 > capacity_) keep_lowest(candidates, capacity_, bar_);
  }
  keep_lowest(candidates, capacity_, bar_);
  if (candidates.empty()) return;
  require_same_columns(rows(), data);
  pieces_.push_back(take_rows(data, by_position(candidates, marks_)));
  settle_if_large();
}

void RowSample::merge(const RowSample& other) {
  if (!other.pieces_.empty()) require_same_columns(rows(), other.rows());
  capacity_ = std::max(capacity_, other.capacity_);
  pieces_.insert(pieces_.end(), other.pieces_.begin(), other.pieces_.end());
  marks_.insert(marks_.end(), other.marks_.begin(), other.marks_.end());
  settle_if_large();
}

void RowSample::settle_if_large() {
  const Index rows = std::ssize(marks_);
  const bool crumbled = pieces_.size() > 64 && rows < 1000 * std::ssize(pieces_);
  if (crumbled || rows - capacity_ > capacity_ / 2) settle();
}

void RowSample::settle() {
  if (pieces_.empty()) return;
  Dataset all = join_datasets(pieces_);
  if (std::ssize(marks_) > capacity_ || !std::ranges::is_sorted(marks_, {}, &Mark::position)) {
    std::vector<Candidate> candidates(marks_.size());
    for (Index row = 0; row < std::ssize(marks_); ++row) candidates[row] = {marks_[row], row};
    keep_lowest(candidates, capacity_, bar_);
    marks_.clear();
    all = take_rows(all, by_position(candidates, marks_));
  }
  pieces_ = {std::move(all)};
}

}  // namespace randlearn
