#pragma once

#include "methods/search/recipe.h"
#include "methods/search/sample.h"

namespace randlearn {

/// The readouts of a step that has drawn a map for each fold.
FoldReadouts fit_readouts(Context& context, const Sample& sample,
                          const std::vector<RowMapPtr>& maps, const RecipeStep& step);

}  // namespace randlearn
