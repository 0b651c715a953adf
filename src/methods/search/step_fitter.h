#pragma once

#include <map>

#include "methods/search/blending.h"
#include "methods/search/stage_step.h"

namespace randlearn {

/// A step of the search, and what came of it.
struct FittedStep {
  RecipeStep step;
  Index number = 0;                  ///< Among those of its family, which sets its random numbers.
  std::vector<Member> members = {};  ///< One for each fold.
  HeldOutputs held = {};
  double penalty = 0;
  double bytes = 0;  ///< In a model file, roughly.
  double seconds = 0;
  bool done = false;
  bool too_large = false;
};

/// Fits the steps of one search, and keeps what they share. The arguments must outlive it.
class StepFitter {
 public:
  StepFitter(Sample& sample, const Blending& blending, std::uint64_t seed, Precision precision)
      : sample_(sample), blending_(blending), seed_(seed), precision_(precision) {}

  /// Makes ready all that the step needs. No other may be running.
  FittedStep prepare(ThreadPool& pool, const RecipeStep& step);

  /// Several may run at once, but none that is guided beside the guide. A step of stages ends early
  /// once `goes_on` says so, and its width then becomes the number that it drew.
  void fit(Context& context, FittedStep& candidate, const GoesOn& goes_on);

 private:
  void adopt(FittedStep& candidate, StepMembers made) const;

  Sample& sample_;
  const Blending& blending_;
  std::uint64_t seed_;
  Precision precision_;
  ByFamily<Index> numbers_;
  std::vector<Guide> guides_;                        // one for each fold
  std::map<Index, std::vector<BinnedRows>> binned_;  // likewise, by the rows of a step
};

}  // namespace randlearn
