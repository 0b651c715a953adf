// Tables for the method "convolution". Each row is a case, and each column one of its channels, as
// `Column::series` makes them.
#pragma once

#include "randlearn/model.h"

namespace randlearn {

/// From a table of numbers in which each row is a series, to one of a single channel.
Table cases_in_rows(const Table& wide);

/// From a table with a row for each step, as from `Table::in_sequences`. Any times put the steps in
/// order, and are no channel. With `channels`, only the columns of those names are.
Table cases_of_sequences(const Table& steps, const std::vector<std::string>& channels = {});

/// For each case, what each of so many equal stretches of its length adds to the first target or,
/// for classes, to the log odds of the predicted one. That is what is lost on average if the same
/// stretch of one of the `background` cases takes its place. By default those are the `cases`.
Matrix stretch_shares(const Model& model, const Table& cases, Index stretches,
                      const Table& background = {}, const Options& options = {});

}  // namespace randlearn
