#pragma once

#include "model/sequences/recurrence.h"
#include "randlearn/reservoir.h"

namespace randlearn {

/// Refuses a model without a reservoir, or with `per_step` one that has no output at each step.
const Recurrence& recurrence_of(const ModelParts& model, bool per_step = false);

void check_state(const Recurrence& recurrence, std::span<const double> state);

[[noreturn]] void refuse_divergence(const std::string& place, const FeedbackCode& code,
                                    double output);

}  // namespace randlearn
