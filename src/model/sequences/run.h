#pragma once

#include "model/model_state.h"
#include "randlearn/reservoir.h"

namespace randlearn {

/// Refuses a model without a reservoir, or with `per_step` one that has no output at each step.
const Recurrence& recurrence_of(const ModelState& model, bool per_step = false);

bool takes_trees(const ModelState& model);

/// `Model::predict` and `Model::features` for a reservoir.
Matrix reservoir_outputs(const Model& model, const Table& inputs, const Options& options,
                         const Monitor& monitor);
Matrix reservoir_features(const Model& model, const Table& inputs, const Options& options,
                          const Monitor& monitor);

void check_state(const Recurrence& recurrence, std::span<const double> state);

[[noreturn]] void refuse_divergence(const std::string& place, const FeedbackCode& code,
                                    double output);

}  // namespace randlearn
