#pragma once

// Files as a fitted model takes them.

#include <functional>

#include "fit/files/reading.h"
#include "model/sequences/step_order.h"

namespace randlearn::files {

/// Some rows. A sequence that a column names is whole, and one without a name may go on.
struct ModelData {
  /// Where targets and weights are: all columns of a table, or the targets of a file of trees.
  Table columns;
  Table inputs;
  RowOrder order = RowOrder();  ///< Of both, among the file's rows.
  bool whole = false;           ///< Whether there are no others.
  Monitor monitor = {};         ///< For the work on them, if they are whole.
};

struct ModelReading {
  bool one_piece = false;  ///< Whether a sequence without a name must come whole too.
  bool only_start = false;
  /// Sees each block before its rows are visited.
  std::function<void(const FileBlock&)> see = {};
};

/// Visits the rows a block at a time, and trees a file at a time. Refuses files without any.
void read_for_model(const Model& model, const DataFiles& data, const ReadPlan& plan,
                    const Listener& listener, const std::function<void(const ModelData&)>& visit,
                    const ModelReading& reading = {});

}  // namespace randlearn::files
