#include "model/score.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "model/classes.h"
#include "readout/spectral.h"

namespace randlearn {
namespace {

// A model beats the baseline by so many standard errors, or by so much of its squared error.
constexpr double kSureGain = 2.5;
constexpr double kLargeGain = 0.15;
constexpr Index kLeastRows = 30;

struct Mean {
  double value = 0;
  double standard_error = 0;
};

// The `shares` add up to 1.
Mean mean_of(const std::vector<double>& values, const std::vector<double>& shares, Index run) {
  const Index count = std::ssize(values);
  const double mean = std::inner_product(values.begin(), values.end(), shares.begin(), 0.0);
  double size = 0;  // so that the squares do not overflow
  for (const double value : values) size = std::max(size, std::abs(value - mean));
  if (size <= 1e-12 * std::abs(mean) || !std::isfinite(size)) return {mean};
  double variance = 0;
  for (Index first = 0; first < count; first += run) {
    double sum = 0;
    for (Index i = first; i < std::min(count, first + run); ++i)
      sum += shares[i] * (values[i] - mean) / size;
    variance += sum * sum;
  }
  const auto runs = static_cast<double>(ceil_div(count, run));
  return {mean, size * std::sqrt(variance * runs / std::max(runs - 1, 1.0))};
}

void score_classes(Score& score, In<double> actual, In<double> predicted,
                   const std::vector<double>& shares, Index run) {
  std::vector<double> right(actual.rows);
  std::vector<double> totals(std::max<Index>(actual.cols, 2));
  const auto size = static_cast<std::size_t>(actual.cols);
  for (Index i = 0; i < actual.rows; ++i) {
    const std::int32_t label = best_class({actual.row(i), size});
    if (std::abs(actual(i, actual.cols == 1 ? 0 : label)) == 0) continue;  // of no known class
    totals[label] += shares[i];
    right[i] = label == best_class({predicted.row(i), size}) ? 1 : 0;
  }
  const Mean accuracy = mean_of(right, shares, run);
  score.accuracy = accuracy.value / std::accumulate(shares.begin(), shares.end(), 0.0);
  score.standard_error = accuracy.standard_error;
  score.baseline_accuracy = *std::max_element(totals.begin(), totals.end());
  // Scores that are no estimates of the codes, as an SVM's, may still sort the rows well.
  if (accuracy.value > *score.baseline_accuracy + kSureGain * accuracy.standard_error + 1e-9)
    score.beats_baseline = true;
}

}  // namespace

Score score_rows(In<double> actual, In<double> predicted, std::span<const double> weights,
                 bool classes, Index run, std::vector<double> means) {
  const Index rows = actual.rows;
  std::vector<double> shares(weights.begin(), weights.end());
  shares.resize(rows, 1);
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  if (means.empty()) {
    means.resize(actual.cols);
    for (Index i = 0; i < rows; ++i)
      add_multiple(shares[i], actual.row(i), means.data(), actual.cols);
  }

  // A class's score beyond its code is no error.
  std::vector<double> losses(rows);
  std::vector<double> gains(rows);
  Score score{.weighted = !std::equal(shares.begin() + 1, shares.end(), shares.begin())};
  const double unit = 1 / static_cast<double>(actual.cols);
  for (Index i = 0; i < rows; ++i) {
    for (Index k = 0; k < actual.cols; ++k) {
      const double held = classes ? std::clamp(predicted(i, k), -1.0, 1.0) : predicted(i, k);
      const double trivial = unit * std::pow(means[k] - actual(i, k), 2);
      losses[i] += unit * std::pow(predicted(i, k) - actual(i, k), 2);
      gains[i] += trivial - unit * std::pow(held - actual(i, k), 2);
      score.baseline_error += shares[i] * trivial;
    }
  }
  const Mean loss = mean_of(losses, shares, run);
  const Mean gain = mean_of(gains, shares, run);
  score.error = loss.value;
  score.standard_error = loss.value > 0 ? loss.standard_error / (2 * std::sqrt(loss.value)) : 0;
  score.beats_baseline =
      rows < kLeastRows || score.baseline_error < 1e-28 * means[0] * means[0] ||
      gain.value >= std::min(kSureGain * gain.standard_error, kLargeGain * score.baseline_error);
  if (classes) score_classes(score, actual, predicted, shares, run);
  return score;
}

std::string baseline_warning(const Score& score) {
  if (score.accuracy) {
    return fmt::format(
        "the model is no better than a constant: it gets {:.1f}% right, and the baseline of always "
        "answering "
        "with "
        "the commonest class gets {:.1f}%",
        100 * *score.accuracy, 100 * score.baseline_accuracy.value());
  }
  return fmt::format(
      "the model is no better than a constant: its RMSE is {:.4g}, and that baseline's is "
      "{:.4g}",
      std::sqrt(score.error), std::sqrt(score.baseline_error));
}

void report_score(FitReport& report, const Score& score) {
  report.standard_error = score.standard_error;
  report.baseline_error = score.baseline_error;
  report.baseline_accuracy = score.baseline_accuracy;
  report.beats_baseline = score.beats_baseline;
  report.weighted = score.weighted;
  if (score.beats_baseline) return;
  std::erase(report.warnings, kNothingLearnt);  // which says the same without the figures
  report.warnings.push_back(baseline_warning(score));
}

}  // namespace randlearn
