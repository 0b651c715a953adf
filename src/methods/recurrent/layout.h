// Data that has the form of sequences, but is plainly meant otherwise.
#pragma once

#include <optional>

#include "data/row_times.h"
#include "randlearn/fit.h"

namespace randlearn {

/// For rows with a target each and no names of sequences: refuses to take them as the steps of one
/// if each is a whole series, or if a column shows them to be of several.
void refuse_cases_as_steps(const Table& steps, const Table& targets,
                           const std::optional<RowTimes>& times);

/// For sequences with a target each: refuses those whose steps run along their rows.
void refuse_steps_as_channels(const Table& steps);

}  // namespace randlearn
