// From prepared rows to the network of any method for tables.
#pragma once

#include "core/clock.h"
#include "methods/elm.h"
#include "model/classes.h"
#include "model/model_state.h"

namespace randlearn {

/// What only some methods take.
struct Circumstances {
  const Layer* start = nullptr;  ///< To grow from.
  Table groups = {};
  Clock::time_point since = Clock::now();  ///< When the `time_budget` began.
};

bool is_growing(std::string_view method);

/// Auto's blend goes into `parts`, in place of a layer and its coefficients.
Network fit_network(Context& context, const Training& training, const Options& options,
                    const Circumstances& given, ModelParts& parts);

/// The same. If the method chooses by the targets, the left-out errors are those of rows that took
/// no part in the choice.
Network fit_honestly(Context& context, const Training& training, const Options& options,
                     const Circumstances& given, ModelParts& parts);

/// A fit to some rows, put to the test on others.
struct Trial {
  Matrix outputs;      ///< For the rows of the test.
  LeftOutOutputs own;  ///< The fit's view of itself.
};

/// The encoder is fitted to the `training` rows too, which are rows of the inputs and the targets,
/// as those of the `test` are. Nothing if they cannot be fitted.
std::optional<Trial> try_on(Context& context, const Table& inputs, const Targets& targets,
                            const RowSet& training, const RowSet& test, const Options& options);

/// Takes copies together, and says so in the report. See `merge_copies` for the `thinning`.
void hold_copies_together(Context& context, const EncodedTable& table, const Targets& targets,
                          const Options& options, RowSet& rows, FitReport& report,
                          double thinning = 1);

}  // namespace randlearn
