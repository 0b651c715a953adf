#include "readout/online.h"

#include <cmath>

namespace randlearn {

RecursiveLeastSquares::RecursiveLeastSquares(Index features, double penalty, double forgetting)
    : root_(Array<double>::zeros(features, features)),
      turned_(features),
      gain_(features),
      forgetting_(forgetting),
      trace_(static_cast<double>(features) / penalty),
      most_trace_(1e8 * trace_) {
  for (Index i = 0; i < features; ++i) root_(i, i) = 1 / std::sqrt(penalty);
}

std::span<const double> RecursiveLeastSquares::gain(std::span<const double> features) {
  // In directions that no row excites, forgetting would let P grow without end.
  const double forgetting = trace_ < most_trace_ ? forgetting_ : 1;
  const Index size = root_.rows;
  std::fill(gain_.begin(), gain_.end(), 0.0);
  for (Index i = 0; i < size; ++i) {
    turned_[i] = dot(root_.row(i), features.data(), size);
    add_multiple(turned_[i], root_.row(i), gain_.data(), size);
  }
  const double variance = forgetting + dot(turned_.data(), turned_.data(), size);
  for (double& value : gain_) value /= variance;
  const double shrink = 1 / (1 + std::sqrt(forgetting / variance));
  const double growth = 1 / std::sqrt(forgetting);
  trace_ = 0;
  for (Index i = 0; i < size; ++i) {
    double* row = root_.row(i);
    const double amount = shrink * turned_[i];
    for (Index j = 0; j < size; ++j) row[j] = (row[j] - amount * gain_[j]) * growth;
    trace_ += dot(row, row, size);
  }
  return gain_;
}

}  // namespace randlearn
