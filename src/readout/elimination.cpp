#include "readout/elimination.h"

#include <cmath>

#include "linalg/blas.h"

namespace randlearn {

Elimination::Elimination(ThreadPool& pool, In<double> gram, Matrix correlations, Index most)
    : pool_(pool),
      gram_(gram),
      correlations_(std::move(correlations)),
      factor_(Array<double>::zeros(gram.rows, most)),
      loads_(most, correlations_.cols()) {
  for (Index j = 0; j < gram.rows; ++j) {
    remainders_.push_back(gram(j, j));
    order_.push_back(j);
  }
}

void Elimination::take(Index feature, double least) {
  const Index step = count_++;
  const Index place = std::find(order_.begin() + step, order_.end(), feature) - order_.begin();
  if (place != step) {
    std::swap(order_[step], order_[place]);
    std::swap_ranges(factor_.row(step), factor_.row(step) + step, factor_.row(place));
  }
  const double pivot = std::sqrt(std::max(remainders_[feature], least));
  factor_(step, step) = pivot;
  for (Index k = 0; k < loads_.cols; ++k) loads_(step, k) = correlations_(feature, k) / pivot;

  const In<double> own = factor_.row_range(step, 1).col_range(0, step);
  const Index grain = 1 + (1 << 17) / (step + loads_.cols);
  pool_.run_ranges(gram_.rows - count_, grain, [&](Index first, Index count, int /*worker*/) {
    const View<double> rows = factor_.row_range(count_ + first, count);
    linalg::multiply_nt<double>(rows.col_range(0, step), own, rows.col_range(step, 1));
    for (Index i = 0; i < count; ++i) {
      const Index j = order_[count_ + first + i];
      double& entry = rows(i, step);
      entry = (gram_(std::max(j, feature), std::min(j, feature)) - entry) / pivot;
      remainders_[j] -= entry * entry;
      for (Index k = 0; k < loads_.cols; ++k) correlations_(j, k) -= entry * loads_(step, k);
    }
  });
}

}  // namespace randlearn
