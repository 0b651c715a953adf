#pragma once

#include <map>
#include <string>

#include "randlearn/fit.h"

namespace randlearn {

/// A model's errors on labelled rows: "mse", "rmse", "mae" and "r2" for regression, with several
/// targets averaged, or "accuracy" and "log_loss" for classification.
///
/// A reservoir's washout does not count, up to half of a sequence. A model with feedback is given
/// the true outputs during it, and then runs free.
std::map<std::string, double> evaluate(const Model& model, const Dataset& data,
                                       const Options& options = {}, const Monitor& monitor = {});

}  // namespace randlearn
