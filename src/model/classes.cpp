#include "model/classes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace randlearn {
namespace {

double score_of(std::span<const double> outputs, Index label) {
  if (outputs.size() > 1) return outputs[label];
  return label == 0 ? -outputs[0] : outputs[0];
}

struct Derivatives {
  double slope = 0;
  double curvature = 0;
};

// Left-out scores, against labels that are smoothed by one row's worth. Without that, classes that
// are told apart perfectly would have no finite optimum.
class LogLoss {
 public:
  LogLoss(const Training& training, const LeaveOneOut& loo)
      : outputs_(left_out_outputs(training, loo).predicted),
        classes_(std::ssize(training.targets.labels())) {
    const double smoothing = 2 / (static_cast<double>(outputs_.rows()) + 2);
    const double mean_weight = training.mean_weight();
    for (Index i = 0; i < outputs_.rows(); ++i) {
      const Index row = training.rows[loo.position(i)];
      // A few wild rows should not flatten all the probabilities.
      for (double& output : outputs_.row(i)) output = std::clamp(output, -3.0, 3.0);
      double mean = 0;
      for (Index c = 0; c < classes_; ++c) {
        mean += score_of(outputs_.row(i), c) / static_cast<double>(classes_);
      }
      weights_.push_back(training.rows.weight(loo.position(i)) / mean_weight);
      wanted_ +=
          weights_.back() *
          std::lerp(score_of(outputs_.row(i), training.targets.class_of(row)), mean, smoothing);
    }
  }

  [[nodiscard]] Derivatives at(double sharpness) const {
    Derivatives sum{.slope = -wanted_};
    std::vector<double> probabilities(classes_);
    for (Index i = 0; i < outputs_.rows(); ++i) {
      class_probabilities(outputs_.row(i), sharpness, probabilities);
      double mean = 0;
      double square = 0;
      for (Index c = 0; c < classes_; ++c) {
        const double score = score_of(outputs_.row(i), c);
        mean += probabilities[c] * score;
        square += probabilities[c] * score * score;
      }
      sum.slope += weights_[i] * mean;
      sum.curvature += weights_[i] * (square - mean * mean);
    }
    return sum;
  }

 private:
  Matrix outputs_;
  Index classes_;
  std::vector<double> weights_;
  double wanted_ = 0;  // the weighted sum of the labels' scores
};

}  // namespace

std::int32_t best_class(std::span<const double> outputs) {
  if (outputs.size() == 1) return outputs[0] > 0 ? 1 : 0;
  return static_cast<std::int32_t>(std::ranges::max_element(outputs) - outputs.begin());
}

void class_probabilities(std::span<const double> outputs, double sharpness,
                         std::span<double> probabilities) {
  const Index best = best_class(outputs);
  double sum = 0;
  for (Index c = 0; c < std::ssize(probabilities); ++c) {
    // A score just short of the best must not round to a tie.
    const double gap =
        std::min(sharpness * (score_of(outputs, c) - score_of(outputs, best)), -1e-14);
    probabilities[c] = c == best ? 1 : std::exp(gap);
    sum += probabilities[c];
  }
  for (double& probability : probabilities) probability /= sum;
}

LeftOutOutputs left_out_outputs(const Training& training, const LeaveOneOut& loo) {
  const Targets& targets = training.targets;
  const Matrix empty(loo.residuals.rows(), targets.outputs());
  LeftOutOutputs rows{empty, empty};
  for (Index i = 0; i < empty.rows(); ++i) {
    rows.weights.push_back(training.rows.weight(loo.position(i)));
    rows.exposures.push_back(targets.exposure(training.rows[loo.position(i)]));
    for (Index k = 0; k < targets.outputs(); ++k) {
      rows.actual(i, k) = targets.value(training.rows[loo.position(i)], k);
      rows.predicted(i, k) =
          rows.actual(i, k) - targets.scales()[k] * loo.residuals(i, k) / loo.slack[i];
    }
  }
  return rows;
}

double LeftOutOutputs::accuracy() const {
  double right = 0;
  for (Index i = 0; i < actual.rows(); ++i) {
    if (best_class(predicted.row(i)) == best_class(actual.row(i))) right += weights[i];
  }
  return right / std::accumulate(weights.begin(), weights.end(), 0.0);
}

// The loss is convex, so Newton's method, held within a shrinking bracket, finds the minimum.
double fit_sharpness(const Training& training, const LeaveOneOut& loo) {
  const LogLoss loss(training, loo);
  double low = 0.05;
  double high = 50;
  double sharpness = kDefaultSharpness;
  for (int step = 0; step < 60; ++step) {
    const Derivatives here = loss.at(sharpness);
    (here.slope > 0 ? high : low) = sharpness;
    const double newton = sharpness - here.slope / here.curvature;
    const double next = newton >= low && newton <= high ? newton : std::sqrt(low * high);
    if (std::abs(next - sharpness) < 1e-6 * sharpness) return next;
    sharpness = next;
  }
  return sharpness;
}

}  // namespace randlearn
