#pragma once

#include "methods/search/sample.h"
#include "model/member_kernel.h"

namespace randlearn {

/// A held-out row is predicted by its own fold alone, but the model is the mean of all folds. The
/// mean's squared error is lower by the variance between them, which takes no targets to measure.
/// This scales the held-out errors down to match. The members come fold by fold.
void allow_for_averaging(const std::vector<Member>& members, const Sample& sample,
                         LeaveOneOut& held_out);

struct Tilt {
  double share = 0;  ///< Of the linear member's standardised score; not negative.
  double offset = 0;
};

/// A censored fit cannot rank the rows that it is sure of, and a rare class often hides among them.
/// For two classes, this finds by logistic regression what to add to the blend's score, and updates
/// `held_out` to match. `linear` has the linear member's held-out scores.
Tilt fit_tilt(Context& context, const Training& training, In<float> linear, LeaveOneOut& held_out);

}  // namespace randlearn
