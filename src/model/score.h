// How good predictions are, how sure that figure is, and what no model at all would score.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/array.h"
#include "randlearn/model.h"

namespace randlearn {

struct Score {
  double error = 0;           ///< The mean square, over rows and outputs.
  double baseline_error = 0;  ///< Of these rows' own mean.
  std::optional<double> accuracy = {};
  std::optional<double> baseline_accuracy = {};  ///< Of their commonest class.
  double standard_error = 0;   ///< Of the accuracy, or else of the root of the error.
  bool beats_baseline = true;  ///< Or the rows are too few to deny it.
  bool weighted = false;
};

/// Both are rows × outputs, in the targets' units or as the codes and scores of `classes`. The
/// `weights` may be empty. Each `run` of so many rows counts as one for the standard error, which
/// suits the steps of a series. A row of classes that is all zeros is of none that is known. The
/// baseline answers with the `means`, if they are given.
Score score_rows(In<double> actual, In<double> predicted, std::span<const double> weights,
                 bool classes, Index run = 1, std::vector<double> means = {});

/// For a score that does not beat its baseline.
std::string baseline_warning(const Score& score);

/// Sets the report's baseline, standard error and `weighted`, and warns if need be.
void report_score(FitReport& report, const Score& score);

}  // namespace randlearn
