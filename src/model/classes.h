#pragma once

// From a classifier's outputs to classes and probabilities. Two classes have one output s, which
// stands for the scores (−s, s).

#include <cstdint>
#include <span>

#include "data/training.h"
#include "readout/readout.h"

namespace randlearn {

/// The first of the highest scores.
std::int32_t best_class(std::span<const double> outputs);

/// The softmax of `sharpness` times the scores.
void class_probabilities(std::span<const double> outputs, double sharpness,
                         std::span<double> probabilities);

/// The rows that were scored, in the targets' units or as the codes and scores of classes.
struct LeftOutOutputs {
  Matrix actual;
  Matrix predicted;
  std::vector<double> weights;
  std::vector<double> exposures;

  /// The weighted share of rows that are classified correctly.
  [[nodiscard]] double accuracy() const;
};

LeftOutOutputs left_out_outputs(const Training& training, const LeaveOneOut& loo);

/// For a fit without leave-one-out.
inline constexpr double kDefaultSharpness = 2;

/// The sharpness with the lowest log loss on the left-out rows. It is positive, so the likeliest
/// class is always the predicted one.
double fit_sharpness(const Training& training, const LeaveOneOut& loo);

}  // namespace randlearn
