#include "methods/search/blender.h"

#include <cmath>

#include "data/values.h"
#include "readout/descent.h"

namespace randlearn {
namespace {

// One over the variance of a weight before any row is seen, around its usual share. A noisy target
// says too little to choose among members, and classes that are told apart have no finite best.
constexpr double kBlendPrior = 8;

// A usual share goes with this power of one over the member's own loss.
constexpr double kUsualFavour = 3;

constexpr double kBlendTolerance = 1e-5;
constexpr int kBlendSteps = 20;
constexpr int kBlendStepsAgain = 3;

}  // namespace

Blender::Blender(const Loss& loss, const PackedRows& rows, std::span<const double> constant,
                 std::span<const View<const float>> members)
    : loss_(loss),
      rows_(rows),
      constant_(constant),
      count_(std::ssize(members)),
      sums_(rows.outputs(), rows.rows()),
      usual_(1, count_ + rows.outputs()) {
  for (const In<float> member : members) {
    const View<float> own = members_.emplace_back(sums_.rows, sums_.cols);
    for (Index k = 0; k < own.rows; ++k) {
      for (Index i = 0; i < own.cols; ++i)
        own(k, i) = static_cast<float>(member(i, k) - constant[k]);
    }
  }
  const std::vector<double> losses = vector_of(count_, [&](Index m) {
    Matrix alone(1, usual_.cols());
    alone(0, m) = 1;
    return count_ == 1 ? 1 : objective(alone) + 1e-30;
  });
  double total = 0;
  for (Index m = 0; m < count_; ++m)
    total += usual_(0, m) = std::pow(std::ranges::min(losses) / losses[m], kUsualFavour);
  for (Index m = 0; m < count_; ++m) usual_(0, m) /= total;
}

void Blender::find_sums(const Matrix& solution) {
  for (Index k = 0; k < sums_.rows; ++k) {
    const auto shift = static_cast<float>(solution(0, count_ + k));
    std::transform(rows_.starts().row(k), rows_.starts().row(k + 1), sums_.row(k),
                   [&](float start) { return start + shift; });
    for (Index m = 0; m < count_; ++m)
      add_multiple(static_cast<float>(solution(0, m)), members_[m].row(k), sums_.row(k),
                   sums_.cols);
  }
}

Slope Blender::slope(const Matrix& at, const std::vector<float>& weights) {
  find_sums(at);
  Slope sum{0, Matrix(1, at.cols())};
  sum.value =
      rows_.slopes(loss_, sums_, weights.data(), [&](Index first, View<float> gradients, auto) {
        for (Index k = 0; k < gradients.rows; ++k) {
          float* own = gradients.row(k);
          sum.gradient(0, count_ + k) += dot(own, &weights[first], gradients.cols);
          std::transform(own, own + gradients.cols, &weights[first], own, std::multiplies());
          for (Index m = 0; m < count_; ++m)
            sum.gradient(0, m) += dot(own, &members_[m](k, first), gradients.cols);
        }
      });
  for (Index j = 0; j < at.cols(); ++j) {
    sum.value += prior_ / 2 * (at(0, j) - usual_(0, j)) * (at(0, j) - usual_(0, j));
    sum.gradient(0, j) += prior_ * (at(0, j) - usual_(0, j));
  }
  return sum;
}

// It also sizes the prior by the rows' noise.
void Blender::find_curvature(const Matrix& at) {
  find_sums(at);
  curvature_ = Array<double>::zeros(at.cols(), at.cols());
  double squares = 0;
  double total = 1e-300;
  rows_.slopes(loss_, sums_, nullptr, [&](Index first, View<float> spare, View<float> curvatures) {
    const Index count = spare.cols;
    const float* weights = &rows_.weights[first];
    for (Index k = 0; k < spare.rows; ++k) {
      float* own = spare.row(k);
      std::transform(own, own + count, own, own, std::multiplies());
      squares += dot(own, weights, count);
      const double sum = dot(curvatures.row(k), weights, count);
      total += sum;
      curvature_(count_ + k, count_ + k) += sum;
      for (Index m = 0; m < count_; ++m) {
        std::transform(weights, weights + count, &members_[m](k, first), own, std::multiplies());
        curvature_(count_ + k, m) += dot(own, curvatures.row(k), count);
        std::transform(own, own + count, curvatures.row(k), own, std::multiplies());
        for (Index n = 0; n <= m; ++n) curvature_(m, n) += dot(own, &members_[n](k, first), count);
      }
    }
  });
  prior_ = kBlendPrior * (loss_.link() == Loss::Link::logit ? 1 : squares / total + 1e-12);
  for (Index j = 0; j < at.cols(); ++j) curvature_(j, j) += prior_;
}

Matrix Blender::descend(Context& context, const std::vector<float>& weights, Matrix start,
                        int steps) {
  Directions signs(count_, 1);
  signs.resize(start.cols() - 1);
  Descent descent(context, std::move(signs));
  descent.aim([&](const Matrix& at) { return slope(at, weights); }, std::move(start),
              static_cast<double>(rows_.rows()) * usual_loss(loss_, rows_.outputs(), rows_.rows()));
  descent.precondition(converted<double>(curvature_), 1e-6);
  descent.run(0, kBlendTolerance, steps);
  return descent.solution();
}

Matrix Blender::solve(Context& context) {
  find_curvature(usual_);
  return descend(context, rows_.weights, usual_, kBlendSteps);
}

Matrix Blender::solve_without(Context& context, Index fold, const Matrix& all) {
  std::vector<float> weights = rows_.weights;
  for (Index i = fold; i < rows_.rows(); i += kFolds) weights[i] = 0;
  return descend(context, weights, all, kBlendStepsAgain);
}

std::vector<double> Blender::intercepts(const Matrix& solution) const {
  const double rest = 1 - std::accumulate(solution.data(), solution.data() + count_, 0.0);
  return vector_of(sums_.rows,
                   [&](Index k) { return rest * constant_[k] + solution(0, count_ + k); });
}

void Blender::write_sums(const Matrix& solution, Index first, Index step, View<double> sums) const {
  for (Index k = 0; k < sums.cols; ++k) {
    for (Index i = first; i < sums.rows; i += step) {
      double sum = constant_[k] + solution(0, count_ + k);
      for (Index m = 0; m < count_; ++m) sum += solution(0, m) * members_[m](k, i);
      sums(i, k) = sum;
    }
  }
}

double Blender::objective(const Matrix& solution) {
  find_sums(solution);
  return rows_.objective(loss_, sums_);
}

}  // namespace randlearn
