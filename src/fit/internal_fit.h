#pragma once

// The ways into a fit that the command and the bindings have, besides the public ones.

#include "backend/backend.h"
#include "core/clock.h"
#include "fit/sums/learning.h"
#include "randlearn/fit.h"

namespace randlearn {

/// The resources of a fit. While it lives, BLAS stays on one thread and a GPU keeps its memory.
struct FitSession {
  FitSession(const Options& options, const Monitor& monitor);

  Context context;
  std::unique_ptr<Backend<float>> backend;
};

inline Model model_of(ModelParts parts) {
  return Model(std::make_shared<const ModelState>(std::move(parts)));
}

/// `fit`, with a `time_budget` that has been running since `start`, while the data was read. If
/// the fit can go on with more rows at little cost, `rest` gets what that takes.
Model fit_since(Clock::time_point start, const Dataset& data, const Options& options,
                const Monitor& monitor, std::optional<Learning>* rest = nullptr);

/// A plain fit to the survey's sample.
ModelParts fit_surveyed(Context& context, Survey& survey, const Options& options,
                        Clock::time_point since = Clock::now());

}  // namespace randlearn
