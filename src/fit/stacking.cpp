#include "fit/stacking.h"

#include <cmath>

#include "readout/nnls.h"

namespace randlearn {
namespace {

using Predictions = std::span<const View<const float>>;

constexpr Index kFolds = 10;

// The rows `fold`, `fold + kFolds`, ..., with a row for each output.
TallProblem fold_problem(const Training& training, Predictions predictions, Index fold,
                         bool evenly) {
  Context serial = Context::serial();
  const Targets& targets = training.targets;
  const Index models = std::ssize(predictions);
  const double mean_weight = training.mean_weight();
  const double largest = *std::max_element(targets.scales().begin(), targets.scales().end());
  TallProblem problem(models);
  const Array<double> columns(models + 1, 520);
  Index filled = 0;
  for (Index i = fold; i < training.rows.count; i += kFolds) {
    const double root = std::sqrt(training.rows.weight(i) / mean_weight);
    for (Index k = 0; k < targets.outputs(); ++k) {
      const double factor = evenly ? root : root * targets.scales()[k] / largest;
      for (Index m = 0; m < models; ++m) columns(m, filled) = factor * predictions[m](i, k);
      columns(models, filled) = factor * targets.standardised(training.rows[i], k);
      if (++filled == columns.cols) {
        problem.add(serial, columns.col_range(0, std::exchange(filled, 0)));
      }
    }
  }
  if (filled > 0) problem.add(serial, columns.col_range(0, filled));
  return problem;
}

// From all folds but one. The `excluded` models get no weight.
std::vector<double> weights_without(Context& context,
                                    const std::vector<std::optional<TallProblem>>& folds,
                                    Index left_out, std::span<const double> errors,
                                    const std::vector<Index>& excluded) {
  TallProblem problem(std::ssize(errors));
  for (Index fold = 0; fold < kFolds; ++fold) {
    if (fold != left_out) problem.add(context, folds[fold].value());
  }
  for (const Index model : excluded) problem.exclude(model);
  std::vector<double> weights = problem.solve_non_negative(context);
  if (*std::max_element(weights.begin(), weights.end()) == 0) {
    weights[std::min_element(errors.begin(), errors.end()) - errors.begin()] = 1;
  }
  return weights;
}

// A model with one wild row earns a weight only in the fold that hides that row, and would swamp
// the estimate for an ensemble in which it has next to none.
std::vector<Index> wild_models(std::span<const double> errors, const std::vector<double>& weights) {
  const double best = *std::min_element(errors.begin(), errors.end());
  std::vector<Index> wild;
  for (Index m = 0; m < std::ssize(errors); ++m) {
    if (errors[m] > 10 * best && weights[m] < 0.01) wild.push_back(m);
  }
  return wild;
}

}  // namespace

Array<float> left_out_predictions(const Training& training, const LeaveOneOut& loo) {
  Array<float> predictions(loo.residuals.rows(), loo.residuals.cols());
  for (Index i = 0; i < predictions.rows; ++i) {
    for (Index k = 0; k < predictions.cols; ++k) {
      const double value =
          training.targets.standardised(training.rows[i], k) - loo.residuals(i, k) / loo.slack[i];
      predictions(i, k) = static_cast<float>(std::clamp(value, -1e30, 1e30));
    }
  }
  return predictions;
}

Stacking stack(Context& context, const Training& training, Predictions predictions,
               std::span<const double> errors, bool evenly) {
  const Targets& targets = training.targets;
  const Index rows = training.rows.count;
  const Index models = std::ssize(predictions);
  context.report("combining", 0);
  std::vector<std::optional<TallProblem>> folds(kFolds);
  context.pool().run(kFolds, [&](Index fold, int /*worker*/) {
    folds[fold] = fold_problem(training, predictions, fold, evenly);
  });

  Stacking stacking{weights_without(context, folds, -1, errors, {}),
                    {{}, Matrix(rows, targets.outputs()), std::vector<double>(rows, 1)}};
  const std::vector<Index> wild = wild_models(errors, stacking.weights);
  const double unit = 1 / (training.rows.total_weight() * static_cast<double>(targets.outputs()));
  for (Index fold = 0; fold < kFolds; ++fold) {
    const std::vector<double> weights = weights_without(context, folds, fold, errors, wild);
    for (Index i = fold; i < rows; i += kFolds) {
      for (Index k = 0; k < targets.outputs(); ++k) {
        double residual = targets.standardised(training.rows[i], k);
        for (Index m = 0; m < models; ++m) {
          if (weights[m] > 0) residual -= weights[m] * predictions[m](i, k);
        }
        stacking.loo.residuals(i, k) = residual;
        stacking.loo.error +=
            training.rows.weight(i) * unit * std::pow(residual * targets.scales()[k], 2);
      }
    }
  }
  return stacking;
}

}  // namespace randlearn
