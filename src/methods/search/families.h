#pragma once

// How each family of Auto draws its neurons and weighs them. No draw sees the held-out rows of its
// fold.

#include "methods/search/recipe.h"
#include "methods/search/sample.h"

namespace randlearn {

inline constexpr Index kMostVariables = 512;  ///< Of the inputs, for boxes and stages.

/// The `count` inputs that go most with the targets, in their own order.
std::vector<std::int32_t> screened(const Batch& batch, Index count);

/// Without biases.
Layer layer_of(Activation activation, Matrix weights);

/// What a step has made for each fold.
struct StepMembers {
  std::vector<RowMapPtr> maps;
  FoldReadouts fitted;
};

/// Gradients of a small pilot model at some rows, which show where the targets change.
struct Guide {
  Array<double> gradients;
  std::vector<double> sizes;  ///< Their root mean square, for each input.
};

Guide find_guide(Context& context, const Sample& sample, Index fold, const RecipeStep& step,
                 Stream& stream);

/// `guide` may be null for a family that has no use for one.
RowMapPtr draw_map(Context& context, const Sample& sample, Index fold, const RecipeStep& step,
                   const Guide* guide, Stream& stream);

/// The readouts of a step that has drawn a map for each fold.
FoldReadouts fit_readouts(Context& context, const Sample& sample,
                          const std::vector<RowMapPtr>& maps, const RecipeStep& step,
                          Precision precision);

}  // namespace randlearn
