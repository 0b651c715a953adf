#pragma once

#include <optional>

#include "randlearn/model.h"
#include "randlearn/options.h"
#include "randlearn/progress.h"
#include "randlearn/table.h"

namespace randlearn {

/// Rows to learn from, or to test on.
struct Dataset {
  Table inputs;
  /// Any number of numeric columns, or one column of classes.
  Table targets;
  /// One column of importances, none negative, or no column. A zero drops its row.
  Table weights = {};
  /// For the method "auto", one column or none. Rows that share a value are held out together.
  Table groups = {};
  /// For a `loss` with a log link, one column or none: how long or how much each row was at risk.
  /// The target is expected to be in proportion to it.
  Table exposure = {};
};

/// Trains a model. docs/options.md lists the options.
Model fit(const Dataset& data, const Options& options = {}, const Monitor& monitor = {});

/// Adds neurons to a model of the method "em-elm" or "eem-elm", given its data again. `changes`,
/// such as a larger `n_neurons`, replace the model's own options.
Model grow(const Model& model, const Dataset& data, const Options& changes,
           const Monitor& monitor = {});

}  // namespace randlearn
