#pragma once

#include "core/context.h"
#include "model/model_state.h"

namespace randlearn {

/// The model's outputs, or its features, through the operations of the context's back end. The CPU
/// has a faster way, which never stores the features.
Matrix predict_on_device(Context& context, const ModelState& state, const Table& inputs,
                         bool features_only);

}  // namespace randlearn
