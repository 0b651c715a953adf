#pragma once

#include <vector>

#include "randlearn/model.h"

namespace randlearn {

/// Each is rows × targets.
struct Intervals {
  Matrix values;
  Matrix lower;
  Matrix upper;
};

/// Predictions of a regression on a table, with bounds that hold the true value for about `level`
/// of new rows like the training ones. They are wider where the model's errors were larger.
Intervals predict_interval(const Model& model, const Table& inputs, double level = 0.9,
                           const Options& options = {}, const Monitor& monitor = {});

/// For each of `info().inputs`, its share of how much the predictions for these rows change when
/// one column at a time is shuffled. Inputs that go together can share or swap their credit.
std::vector<double> importances(const Model& model, const Table& inputs,
                                const Options& options = {}, const Monitor& monitor = {});

}  // namespace randlearn
