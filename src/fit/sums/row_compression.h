#pragma once

// Conjugate gradients for a planned ELM, with a pass over the rows for each step.

#include "fit/sums/table_plan.h"
namespace randlearn {

/// By the option `solver`, or else by the cost. Refuses options that rule out what it asks for.
bool chooses_row_compression(const Plan& plan, const Survey& survey, const RidgeMethod& method);

/// `rows` are those of `sample`. Nothing if the steps do not converge.
std::optional<Readout> compress_rows(Context& context, const Plan& plan, const Survey& survey,
                                     const SampledRows& sample, PlannedRows& rows,
                                     const RidgeOptions& ridge, const RunPass& run);

}  // namespace randlearn
