#include "readout/matrix_problem.h"

#include <cmath>

namespace randlearn {
namespace {

Problem::Facts facts_of(In<double> features, std::vector<double> scales,
                        std::vector<double> weights, std::vector<double> shift) {
  Problem::Facts facts{.rows = features.rows,
                       .shift = std::vector<double>(features.cols),
                       .scales = std::move(scales),
                       .weights = std::move(weights)};
  const double share = 1 / static_cast<double>(facts.rows);
  const double mean = std::accumulate(facts.weights.begin(), facts.weights.end(), 0.0) * share;
  for (double& weight : facts.weights) weight /= mean;
  for (Index i = 0; i < facts.rows; ++i) {
    add_multiple(share * facts.weight(i), features.row(i), facts.shift.data(), features.cols);
    facts.magnitude +=
        share * facts.weight(i) * dot(features.row(i), features.row(i), features.cols);
  }
  if (!shift.empty()) facts.shift = std::move(shift);
  return facts;
}

}  // namespace

MatrixProblem::MatrixProblem(In<double> features, Matrix targets, std::vector<double> scales,
                             std::vector<double> weights, std::vector<double> shift)
    : Problem(facts_of(features, std::move(scales), std::move(weights), std::move(shift))),
      features_(features),
      targets_(std::move(targets)) {}

template <class T>
DesignPtr<T> MatrixProblem::design_of(Backend<T>& backend, const Positions& positions) const {
  typename Design<T>::Shape shape{positions.empty() ? features_.rows : std::ssize(positions),
                                  features_.cols, targets_.cols(), 0};
  shape.block_rows = even_blocks(shape.rows, backend.block_rows(shape.cols()));
  return std::make_shared<Design<T>>(backend, shape, [this, positions](Index first, View<T> block) {
    for (Index i = 0; i < block.rows; ++i) {
      const Index row = positions.empty() ? first + i : positions[first + i];
      const double root = std::sqrt(facts().weight(row));
      T* out = write_shifted(features_.row(row), facts().shift.data(), features_.cols, root,
                             block.row(i));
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
