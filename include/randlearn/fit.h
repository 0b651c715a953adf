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
};

/// Trains a model. docs/options.md lists the options.
Model fit(const Dataset& data, const Options& options = {}, const Monitor& monitor = {});

}  // namespace randlearn
