#pragma once

#include "methods/search/sample.h"
#include "model/member_kernel.h"

namespace randlearn {

/// A held-out row is predicted by its own fold alone, but the model is the mean of all folds. The
/// mean's squared error is lower by the variance between them, which takes no targets to measure.
/// This scales the held-out errors down to match. The members come fold by fold.
void allow_for_averaging(const std::vector<Member>& members, const Sample& sample,
                         LeaveOneOut& held_out);

}  // namespace randlearn
