#pragma once

// Error estimates from rows that took no part in a fit, or in any choice that it made.

#include "fit/table_method.h"
#include "model/classes.h"

namespace randlearn {

/// Up to so many rows, even the choice of a size or of a few weights flatters.
inline constexpr Index kFewRows = 200;

/// The positions outside one of five folds, and those in it.
std::pair<Positions, Positions> fold_of(Index rows, Index fold, std::uint64_t seed);

/// How many of those it takes for a steady estimate.
Index folds_to_test(Index rows);

/// From the outputs for some rows, in the targets' units.
LeaveOneOut errors_of(const Training& training, Positions positions, const Matrix& outputs);

/// Gives the network the errors of a whole fit again for each fold, if there are rows enough.
Network cross_validated(Context& context, const Training& training, const TableMethod& method,
                        Network network);

/// `fit_network` for a method that chooses its features by the targets, and then fits this `ridge`.
/// Of many rows, a fold sits out of the choice.
Network fit_choice(Context& context, const Training& training, const TableMethod& method,
                   const RidgeOptions& ridge, const Circumstances& given, FitReport& report);

/// A model's estimates of the targets, for a subset of the rows.
Matrix estimates_for(Context& context, ModelParts parts, const Table& inputs,
                     const Targets& targets, const RowSet& rows);

/// A fit to some rows, put to the test on others.
struct Trial {
  Matrix outputs;      ///< For the rows of the test, as estimates of their targets.
  LeftOutOutputs own;  ///< The fit's view of itself.
};

/// The encoder is fitted to the `training` rows too, which are rows of the inputs and the targets,
/// as those of the `test` are. Nothing if they cannot be fitted.
std::optional<Trial> try_on(Context& context, const Table& inputs, const Targets& targets,
                            const RowSet& training, const RowSet& test, const TableMethod& method);

/// Takes copies together, and says so in the report. See `merge_copies` for the `thinning`.
void hold_copies_together(Context& context, const EncodedTable& table, const Targets& targets,
                          const TableMethod& method, RowSet& rows, FitReport& report,
                          double thinning = 1);

}  // namespace randlearn
