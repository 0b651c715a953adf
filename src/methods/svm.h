#pragma once

#include "methods/elm.h"

namespace randlearn {

/// The ELM-kernel SVM (Frénay and Verleysen): a linear support vector machine on the hidden layer,
/// for each target, or for each class against the rest.
Network fit_svm(Context& context, const Training& training, const Options& options,
                FitReport& report);

}  // namespace randlearn
