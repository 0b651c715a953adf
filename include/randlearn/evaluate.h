#pragma once

#include <map>
#include <string>
#include <vector>

#include "randlearn/fit.h"

namespace randlearn {

/// A model's errors on labelled rows: "mse", "rmse", "mae" and "r2" for regression, with several
/// targets averaged, or "accuracy" and "log_loss" for classification. Beside them stand the
/// "standard_error" of the RMSE or the accuracy, and the "baseline_rmse" or "baseline_accuracy" of
/// always answering with these rows' mean or commonest class.
///
/// Classes also have "auc" and "average_precision". Under another loss than the squared one, a
/// regression has its "deviance" and "gini", or its "pinball_loss" and "coverage_0.9" and so on;
/// docs/losses.md explains them.
///
/// A reservoir's washout does not count, up to half of a sequence. A model with feedback is given
/// the true outputs during it, and then runs free.
std::map<std::string, double> evaluate(const Model& model, const Dataset& data,
                                       const Options& options = {}, const Monitor& monitor = {},
                                       std::vector<std::string>* warnings = nullptr);

}  // namespace randlearn
