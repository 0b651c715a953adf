#pragma once

#include <map>
#include <string>

#include "loss/loss.h"
#include "model/ranking.h"
#include "model/score.h"

namespace randlearn {

/// The figures that go with a model's loss or with classes, for rows that come one at a time.
/// docs/losses.md lists them.
class Measures {
 public:
  explicit Measures(const ModelInfo& info);

  /// `label` is -1 for a class that the model does not know.
  void add_class(Index label, std::span<const double> probabilities, double weight);

  /// A row's target for each output, and its predictions for that exposure.
  void add_values(Loss::Values actual, Loss::Values predicted, double weight, double exposure);

  /// The loss's own score, unless it `reports_squares`.
  std::optional<Score> score();

  std::map<std::string, double> finish();

 private:
  LossPtr loss_;
  RunningScore losses_{false, 1};
  double weight_ = 0;
  double log_losses_ = 0;
  std::vector<double> below_;      // for each quantile
  std::vector<Ranking> rankings_;  // for each class, or the second of two, or under a log link
};

/// "deviance" or "pinball_loss".
const char* error_name(const LossInfo& loss);

/// Whether the model's errors are those of its loss, rather than squares.
inline bool has_own_error(const ModelInfo& info) {
  return !make_loss(info.loss)->reports_squares();
}

/// The names of the targets, for a page.
std::string targets_text(const ModelInfo& info);

/// The name of each output of a regression, such as "price" or "price_q0.9".
std::vector<std::string> output_names(const ModelInfo& info);

}  // namespace randlearn
