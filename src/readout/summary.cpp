#include "readout/summary.h"

#include <cmath>
#include <limits>

#include "readout/byte_sums.h"

namespace randlearn {
namespace {

// What the rounding of the features themselves adds to their Gram matrix.
template <class T>
double feature_noise(const Problem::Facts& facts) {
  constexpr double kEpsilon = std::numeric_limits<T>::epsilon();
  return static_cast<double>(facts.rows) * kEpsilon * kEpsilon * facts.magnitude;
}

constexpr double kLeastFloor = 1e-280;

}  // namespace

template <class T>
Summary::Summary(Design<T>& design, Index known)
    : features_(design.shape().features), known_(known) {
  Backend<T>& backend = design.backend();
  const Index cols = design.shape().cols();
  Array<double> sums = backend.template allocate<double>(cols - known, cols);
  design.for_each("summing", [&](Index first, In<T> block) {
    const In<T> fresh = block.col_range(known, sums.rows);
    backend.accumulate(fresh, fresh, sums.col_range(known, sums.rows), first > 0);
    if (known > 0)
      backend.accumulate(fresh, block.col_range(0, known), sums.col_range(0, known), first > 0);
  });
  sums_ = backend.to_host(std::move(sums));
}

Summary::Summary(const Problem& problem, const Positions& positions, Design<float>& design)
    : features_(design.shape().features),
      known_(0),
      sums_(design.backend().allocate<double>(design.shape().cols(), design.shape().cols())) {
  sum_bytes(problem, positions, design, sums_, false);
  sums_ = design.backend().to_host(std::move(sums_));
  leave_grid(problem.facts(), sums_);
}

Summary::Summary(const Totals& totals, const Problem::Facts& facts)
    : features_(facts.features()), known_(0), sums_(converted<double>(totals.matrix)) {
  reweigh_reduced(totals.rung, sums_, totals.factor);
  if (totals.rung == Rung::int8) leave_grid(facts, sums_);
}

double symmetric_norm(In<double> lower) {
  double largest = 0;
  for (Index i = 0; i < lower.rows; ++i) largest = std::max(largest, lower(i, i));
  const double unit = 1 / std::max(largest, kLeastFloor);
  // The diagonal counts twice, which is near enough; sums by column vectorise.
  std::vector<double> squares(lower.rows);
  for (Index i = 0; i < lower.rows; ++i) {
    const double* row = lower.row(i);
    for (Index j = 0; j <= i; ++j) squares[j] += (row[j] * unit) * (row[j] * unit);
  }
  return largest * std::sqrt(2 * std::accumulate(squares.begin(), squares.end(), 0.0));
}

Centre Summary::centre() const {
  Centre centre{.weight = weight()};
  for (Index j = 0; j < features_; ++j) centre.features.push_back(sum(features_, j) / weight());
  for (Index row = features_ + 1; row < sums_.cols; ++row) {
    const double mean = sum(row, features_) / weight();
    centre.targets.push_back(mean);
    centre.target_squares.push_back(std::max(0.0, sum(row, row) - weight() * mean * mean));
  }
  return centre;
}

template <class T>
double gram_floor(const Problem::Facts& facts, double norm) {
  const double noise = feature_noise<T>(facts);
  const bool out_of_range = sizeof(T) == 4 && !(norm > std::max(1e-15, 1e6 * noise) && norm < 1e25);
  if (out_of_range || !std::isfinite(norm)) return std::numeric_limits<double>::infinity();
  return std::max(std::numeric_limits<T>::epsilon() * norm + noise, kLeastFloor);
}

// At this floor, leverages are still good to five digits.
double factor_floor(const Problem::Facts& facts, double norm) {
  return std::max(1e-21 * norm + 1e6 * feature_noise<double>(facts), kLeastFloor);
}

template Summary::Summary(Design<float>&, Index);
template Summary::Summary(Design<double>&, Index);
template double gram_floor<float>(const Problem::Facts&, double);
template double gram_floor<double>(const Problem::Facts&, double);

}  // namespace randlearn
