#include "data/row_set.h"

#include <algorithm>
#include <numeric>

#include "core/fail.h"

namespace randlearn {

double RowSet::total_weight() const {
  if (weights.empty()) return static_cast<double>(count);
  return std::accumulate(weights.begin(), weights.end(), 0.0);
}

RowSet RowSet::subset(const std::vector<Index>& positions) const {
  RowSet picked{std::ssize(positions)};
  for (const Index i : positions) {
    picked.indices.push_back((*this)[i]);
    if (!weights.empty()) picked.weights.push_back(weights[i]);
  }
  return picked;
}

bool is_weighted(const RowSet& rows) {
  return std::ranges::adjacent_find(rows.weights, std::not_equal_to()) != rows.weights.end();
}

RowSet weighted_rows(const Table& weights, Index rows, bool part) {
  RowSet set{rows};
  if (weights.cols() == 0) return set;
  if (weights.cols() > 1 || weights.rows() != rows) {
    fail<UsageError>("expected one weight for each of {} rows, but got a {} x {} table", rows,
                     weights.rows(), weights.cols());
  }
  if (weights[0].is_categorical()) {
    fail<DataError>("{}: weights must be numbers", weights.place(-1, 0));
  }
  set.reweight([&](Index row) {
    const double weight = weights[0].number(row);
    if (!std::isfinite(weight) || weight < 0) {
      fail<DataError>("{}: a weight must be a finite number from 0 up, not {}",
                      weights.place(row, 0), weight);
    }
    return weight;
  });
  if (set.count == 0 && !part) fail<DataError>("{}: all weights are zero", weights.place(-1, 0));
  if (!std::isfinite(set.total_weight())) {
    fail<DataError>("{}: the weights are too large to add up; scale them down",
                    weights.place(-1, 0));
  }
  return set;
}

}  // namespace randlearn
