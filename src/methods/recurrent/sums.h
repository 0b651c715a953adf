#pragma once

// Plans and passes for an echo state network.

#include "fit/sums/pass.h"

namespace randlearn {

/// A whole fit to the sample settles everything, the penalty too.
Plan plan_reservoir(Context& context, Survey& survey, const Options& options, bool open);

/// As `tally_block`. A carry has the reservoir's state, the outputs to feed back, and the number of
/// steps that the sequence has had.
Tally tally_sequences(Context& context, const Plan& plan, const Pass& pass, const Block& block,
                      const std::vector<double>& carry);

}  // namespace randlearn
