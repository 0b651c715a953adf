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
/// of new rows like the training ones. They are wider where the model's errors were larger, and
/// miss about as often below as above. `exposure` is as for `Model::predict`.
Intervals predict_interval(const Model& model, const Table& inputs, double level = 0.9,
                           const Options& options = {}, const Monitor& monitor = {},
                           const Table& exposure = {});

struct Comparison {
  /// Rows that the others are compared with, of which up to 1000 are used. By default they are 16
  /// that the model has made up to resemble its training rows.
  Table background = {};
  Table exposure = {};  ///< Of the explained rows. Its logarithm goes to their base values.
};

/// For each output, rows × (`info().inputs` + 1): each column's Shapley value, and last the base
/// value, which is the mean for the background. A row adds up to its prediction, or under a log
/// link to its logarithm, or to its class score.
std::vector<Matrix> explain(const Model& model, const Table& inputs,
                            const Comparison& comparison = {}, const Options& options = {},
                            const Monitor& monitor = {});

/// For each of `info().inputs`, its share of how much the predictions for these rows change when
/// one column at a time is shuffled. Inputs that go together can share or swap their credit.
std::vector<double> importances(const Model& model, const Table& inputs,
                                const Options& options = {}, const Monitor& monitor = {});

}  // namespace randlearn
