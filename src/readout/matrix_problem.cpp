#include "readout/matrix_problem.h"

#include <cmath>
#include <utility>

namespace randlearn {
namespace {

template <class Value>
Problem::Facts facts_of(View<const Value> features, Problem::Facts facts) {
  std::vector<double> shift = std::exchange(facts.shift, std::vector<double>(features.cols));
  facts.rows = features.rows;
  const double share = 1 / static_cast<double>(facts.rows);
  const double mean = std::accumulate(facts.weights.begin(), facts.weights.end(), 0.0) * share;
  for (double& weight : facts.weights) weight /= mean;
  for (Index i = 0; i < facts.rows; ++i) {
    const double part = share * facts.weight(i);
    std::transform(features.row(i), features.row(i) + features.cols, facts.shift.begin(),
                   facts.shift.begin(),
                   [part](double value, double sum) { return sum + part * value; });
    facts.magnitude += part * dot(features.row(i), features.row(i), features.cols);
  }
  if (!shift.empty()) facts.shift = std::move(shift);
  return facts;
}

}  // namespace

Matrix standardised_targets(const Targets& targets, const RowSet& rows) {
  Matrix values(rows.count, targets.outputs());
  for (Index i = 0; i < rows.count; ++i) {
    for (Index k = 0; k < values.cols(); ++k) values(i, k) = targets.standardised(rows[i], k);
  }
  return values;
}

MatrixProblem::MatrixProblem(In<double> features, Matrix targets, std::vector<double> scales,
                             std::vector<double> weights, std::vector<double> shift)
    : Problem(facts_of(
          features,
          {.shift = std::move(shift), .scales = std::move(scales), .weights = std::move(weights)})),
      features_(features),
      targets_(std::move(targets)) {}

MatrixProblem::MatrixProblem(In<float> features, Matrix targets, std::vector<double> scales,
                             std::vector<double> weights)
    : Problem(facts_of(features,
                       {.shift = {}, .scales = std::move(scales), .weights = std::move(weights)})),
      features_(features),
      targets_(std::move(targets)) {}

template <class T>
DesignPtr<T> MatrixProblem::design_of(Backend<T>& backend, const Positions& positions) const {
  typename Design<T>::Shape shape{positions.empty() ? facts().rows : std::ssize(positions),
                                  facts().features(), targets_.cols(), 0, true};
  shape.block_rows = even_blocks(shape.rows, backend.block_rows(shape.cols()));
  return std::make_shared<Design<T>>(backend, shape, [this, positions](Index first, View<T> block) {
    for (Index i = 0; i < block.rows; ++i) {
      const Index row = positions.empty() ? first + i : positions[first + i];
      const double root = std::sqrt(facts().weight(row));
      const auto write = [&](const auto& all) {
        return write_shifted(all.row(row), facts().shift.data(), all.cols, root, block.row(i));
      };
      T* out = std::visit(write, features_);
      *out++ = static_cast<T>(root);
      for (const double target : targets_.row(row)) *out++ = static_cast<T>(root * target);
    }
  });
}

DesignPtr<float> MatrixProblem::design(Backend<float>& backend, const Positions& positions) const {
  return design_of(backend, positions);
}
DesignPtr<double> MatrixProblem::design(Backend<double>& backend,
                                        const Positions& positions) const {
  return design_of(backend, positions);
}

}  // namespace randlearn
