// How good predictions are, how sure that figure is, and what no model at all would score.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/array.h"
#include "randlearn/model.h"

namespace randlearn {

struct Score {
  double error = 0;           ///< The mean square, over rows and outputs.
  double baseline_error = 0;  ///< Of these rows' own mean.
  double absolute_error = 0;
  double r2 = 0;  ///< The mean over the outputs.
  std::optional<double> accuracy = {};
  std::optional<double> baseline_accuracy = {};  ///< Of their commonest class.
  double standard_error = 0;   ///< Of the accuracy, or else of the root of the error.
  bool beats_baseline = true;  ///< Or the rows are too few to deny it.
  bool weighted = false;
  bool squares = true;  ///< If not, the errors and the standard error are those of another loss.
};

/// Both are rows × outputs, in the targets' units or as the codes and scores of `classes`. The
/// `weights` may be empty. Each `run` of so many rows counts as one for the standard error, which
/// suits the steps of a series. A row of classes that is all zeros is of none that is known. The
/// baseline answers with the `means`, if they are given.
Score score_rows(In<double> actual, In<double> predicted, std::span<const double> weights,
                 bool classes, Index run = 1, const std::vector<double>& means = {});

/// `score_rows`, for rows that come in blocks.
class RunningScore {
 public:
  /// Without a `run`, the rows are the steps of a series, and make 30 runs in all.
  RunningScore(bool classes, std::optional<Index> run)
      : classes_(classes), series_(!run), stretch_rows_(run.value_or(1)) {}

  void add(In<double> actual, In<double> predicted, std::span<const double> weights,
           const std::vector<double>& means = {});

  /// In place of that, a row's loss beside that of the baseline.
  void add_loss(double loss, double baseline, double weight);

  Score finish();

  [[nodiscard]] Index rows() const { return rows_; }

 private:
  enum Figure { kLoss, kGain, kRight, kWeight, kFigures };
  using Stretch = std::array<double, kFigures>;    // weighted sums over neighbouring rows
  using Sums = std::array<long double, kFigures>;  // whose squares do not overflow

  /// Weighted sums of the deviations from the centre, and of the errors.
  struct Output {
    double centre = 0;  ///< The mean that was given, or that of the first block.
    double deviations = 0;
    double squared_deviations = 0;
    double absolute_errors = 0;
    double squared_errors = 0;
  };

  void keep(const Stretch& row);
  void join_stretches(Index count);
  void fold();
  [[nodiscard]] double mean(Figure figure) const;
  [[nodiscard]] double standard_error(Figure figure) const;

  bool classes_;
  bool series_;
  Index stretch_rows_;
  Index rows_ = 0;
  double unit_ = 0;  // of the weights: their sum in the first block
  bool given_means_ = false;
  std::vector<Output> outputs_;
  std::vector<double> class_weights_;
  std::vector<Stretch> stretches_;  // that are not yet in the sums
  Index runs_ = 0;
  Sums sums_ = {};
  Sums squares_ = {};
  Sums by_weight_ = {};
};

/// For a score that does not beat its baseline.
std::string baseline_warning(const Score& score);

/// Sets the report's baseline, standard error and `weighted`, and warns if need be.
void report_score(FitReport& report, const Score& score);

}  // namespace randlearn
