#pragma once

#include "data/training.h"
#include "model/model_state.h"

namespace randlearn {

/// A few encoded rows that stand for the training's, for explanations to compare with. Each is put
/// together from the columns of several real ones that lie near each other. Empty for
/// a sparse or very wide table.
Matrix draw_background(const ModelParts& parts, const Training& training);

inline constexpr Index kBackgroundRows = 16;

}  // namespace randlearn
