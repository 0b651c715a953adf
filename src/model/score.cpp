#include "model/score.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/classes.h"
#include "readout/penalty_search.h"

namespace randlearn {
namespace {

// A model beats the baseline by so many standard errors, or by so much of its squared error.
constexpr double kSureGain = 2.5;
constexpr double kLargeGain = 0.15;
constexpr Index kLeastRows = 30;

constexpr double kRounding = 1e-28;  // of a variance, against the squared mean
constexpr Index kRunsOfSeries = 30;
constexpr Index kMostStretches = 1 << 18;  // which bounds the memory

}  // namespace

void RunningScore::add(In<double> actual, In<double> predicted, std::span<const double> weights,
                       const std::vector<double>& means) {
  const auto weight = [&](Index i) { return weights.empty() ? 1 : weights[i]; };
  const auto size = static_cast<std::size_t>(actual.cols);
  if (rows_ == 0) {
    for (Index i = 0; i < actual.rows; ++i) unit_ += weight(i);
    given_means_ = !means.empty();
    std::vector<double> centres = given_means_ ? means : std::vector<double>(size);
    for (Index i = 0; i < actual.rows && !given_means_; ++i)
      add_multiple(weight(i) / unit_, actual.row(i), centres.data(), actual.cols);
    for (const double centre : centres) outputs_.push_back({centre});
    class_weights_.resize(std::max<std::size_t>(size, 2));
  }
  for (Index i = 0; i < actual.rows; ++i) {
    Stretch row = {};
    const double share = row[kWeight] = weight(i) / unit_;
    const double each = share / static_cast<double>(size);
    for (Index k = 0; k < actual.cols; ++k) {
      Output& output = outputs_[k];
      const double deviation = actual(i, k) - output.centre;
      const double error = predicted(i, k) - actual(i, k);
      // A class's score beyond its code is no error.
      const double held = classes_ ? std::clamp(predicted(i, k), -1.0, 1.0) - actual(i, k) : error;
      output.deviations += share * deviation;
      output.squared_deviations += share * deviation * deviation;
      output.absolute_errors += share * std::abs(error);
      output.squared_errors += share * error * error;
      row[kLoss] += each * error * error;
      row[kGain] += each * (deviation * deviation - held * held);
    }
    if (classes_ && actual(i, 0) != 0) {
      const std::int32_t label = best_class({actual.row(i), size});
      class_weights_[label] += share;
      if (label == best_class({predicted.row(i), size})) row[kRight] = share;
    }
    keep(row);
  }
}

void RunningScore::add_loss(double loss, double baseline, double weight) {
  if (rows_ == 0) unit_ = weight;
  const double share = weight / unit_;
  keep({share * loss, share * (baseline - loss), 0, share});
}

// The runs of a series are known only at its end, so until then its stretches grow in length.
void RunningScore::keep(const Stretch& row) {
  if (rows_++ % stretch_rows_ == 0) {
    if (std::ssize(stretches_) == kMostStretches) series_ ? join_stretches(2) : fold();
    stretches_.emplace_back();
  }
  add_multiple(1.0, row.data(), stretches_.back().data(), kFigures);
}

void RunningScore::join_stretches(Index count) {
  std::vector<Stretch> joined(ceil_div(std::ssize(stretches_), count));
  for (Index i = 0; i < std::ssize(stretches_); ++i)
    add_multiple(1.0, stretches_[i].data(), joined[i / count].data(), kFigures);
  stretches_ = std::move(joined);
  stretch_rows_ *= count;
}

void RunningScore::fold() {
  for (const Stretch& run : stretches_) {
    for (int figure = 0; figure < kFigures; ++figure) {
      const long double sum = run[figure];
      sums_[figure] += sum;
      squares_[figure] += sum * sum;
      by_weight_[figure] += sum * run[kWeight];
    }
  }
  runs_ += std::ssize(std::exchange(stretches_, {}));
}

double RunningScore::mean(Figure figure) const {
  return static_cast<double>(sums_[figure] / sums_[kWeight]);
}

// Zero for a figure that varies only by rounding, or has overflowed.
double RunningScore::standard_error(Figure figure) const {
  const long double mean = sums_[figure] / sums_[kWeight];
  const long double scatter =
      squares_[figure] - 2 * mean * by_weight_[figure] + mean * mean * squares_[kWeight];
  if (!(scatter > 1e-13 * squares_[figure])) return 0;
  return static_cast<double>(std::sqrt(scatter * runs_ / std::max<Index>(runs_ - 1, 1)) /
                             sums_[kWeight]);
}

Score RunningScore::finish() {
  if (series_) join_stretches(std::ssize(stretches_) / kRunsOfSeries + 1);
  fold();
  const auto weight = static_cast<double>(sums_[kWeight]);
  const auto count = static_cast<double>(outputs_.size());
  Score score{.error = mean(kLoss)};
  double gain = mean(kGain);
  score.squares = !outputs_.empty();
  if (!score.squares) score.baseline_error = score.error + gain;
  for (const Output& output : outputs_) {
    const double offset = given_means_ ? 0 : std::pow(output.deviations / weight, 2);
    const double variance = std::max(0.0, output.squared_deviations / weight - offset);
    const double error = output.squared_errors / weight;
    // As in scikit-learn, a constant target scores 1 if it is met and 0 if not.
    const bool varies = variance > kRounding * output.centre * output.centre;
    score.r2 += (varies ? 1 - error / variance : static_cast<double>(error == 0)) / count;
    score.absolute_error += output.absolute_errors / weight / count;
    score.baseline_error += variance / count;
    gain -= offset / count;
  }
  if (score.error > 0)
    score.standard_error = standard_error(kLoss) / (score.squares ? 2 * std::sqrt(score.error) : 1);
  score.beats_baseline =
      rows_ < kLeastRows ||
      (score.squares && score.baseline_error < kRounding * std::pow(outputs_[0].centre, 2)) ||
      gain >= std::min(kSureGain * standard_error(kGain), kLargeGain * score.baseline_error);
  if (!classes_) return score;
  score.accuracy = mean(kRight);
  score.standard_error = standard_error(kRight);
  score.baseline_accuracy = std::ranges::max(class_weights_) / weight;
  // Scores that are no estimates of the codes, as an SVM's, may still sort the rows well.
  if (*score.accuracy > *score.baseline_accuracy + kSureGain * score.standard_error + 1e-9)
    score.beats_baseline = true;
  return score;
}

Score score_rows(In<double> actual, In<double> predicted, std::span<const double> weights,
                 bool classes, Index run, const std::vector<double>& means) {
  RunningScore running(classes, run);
  running.add(actual, predicted, weights, means);
  Score score = running.finish();
  score.weighted =
      std::adjacent_find(weights.begin(), weights.end(), std::not_equal_to()) != weights.end();
  return score;
}

std::string baseline_warning(const Score& score) {
  if (score.accuracy) {
    return fmt::format(
        "the model is no better than a constant: it gets {:.1f}% right, and the baseline of always "
        "answering with the commonest class gets {:.1f}%",
        100 * *score.accuracy, 100 * score.baseline_accuracy.value());
  }
  if (!score.squares) {
    return fmt::format(
        "the model is not clearly better than a constant: its loss is {:.4g}, and "
        "that baseline's is {:.4g}",
        score.error, score.baseline_error);
  }
  return fmt::format(
      "the model is no better than a constant: its RMSE is {:.4g}, and that baseline's is "
      "{:.4g}",
      std::sqrt(score.error), std::sqrt(score.baseline_error));
}

// It replaces any earlier score, with its warning.
void report_score(FitReport& report, const Score& score) {
  static constexpr std::string_view kVerdict = "the model is no";
  report.standard_error = score.standard_error;
  report.baseline_error = score.baseline_error;
  report.baseline_accuracy = score.baseline_accuracy;
  report.beats_baseline = score.beats_baseline;
  report.weighted = score.weighted;
  std::erase_if(report.warnings, [](const std::string& earlier) {
    return earlier.starts_with(kVerdict) && earlier != kNothingLearnt;
  });
  if (score.beats_baseline) return;
  std::erase(report.warnings, kNothingLearnt);  // which says the same without the figures
  report.warnings.push_back(baseline_warning(score));
}

}  // namespace randlearn
