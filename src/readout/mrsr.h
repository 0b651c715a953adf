#pragma once

#include <vector>

#include "core/context.h"
#include "readout/elimination.h"

namespace randlearn {

/// Multiresponse sparse regression (Similä and Tikka) with the 2-norm, which for one target is
/// least angle regression: takes up to `most` features, in the order in which they enter. Features
/// count as scaled to one length.
///
/// A feature is passed over once its remainder is down to its value in `floors`.
/// O(features · most · (most + outputs)).
void rank_by_mrsr(Context& context, Elimination& fit, const std::vector<double>& floors,
                  Index most);

}  // namespace randlearn
