#pragma once

#include "model/model_state.h"

namespace randlearn {

enum class Wanted { outputs, features };

/// Through the operations of the context's back end. The CPU has a faster way, which never stores
/// a layer's features.
void compute_on_device(Context& context, const ModelState& state, const Table& inputs,
                       Wanted wanted, View<double> result);

}  // namespace randlearn
