#pragma once

// All that the work on files needs to know of a method and its options.

#include <string>

#include "randlearn/options.h"

namespace randlearn::files {

struct MethodFacts {
  explicit MethodFacts(const Options& options);

  [[nodiscard]] bool summed() const { return why_not_summed.empty(); }

  std::string name;
  std::string why_not_summed;
  bool trees = name == "tree-esn";
  bool sequences;
  bool reservoir = trees || sequences;
  bool layer_alone = name == "features";
  bool groups = name == "auto";
  bool finishes_early = name == "auto";
  bool makes_do_with_sample = name == "auto";
  bool tunes_on_long_start = name == "esn";
  bool can_score_all_rows = name == "elm";
  bool classifies;  ///< By the user's word, rather than by the targets.
  bool validates_in_time;
  bool feeds_back;
  bool tunes_alpha;
};

/// With "auto" as the default method. Refuses one that makes no model, and its idle options.
Options options_of_fit(Options options);

/// Refuses options that a plan cannot serve.
Options options_of_plan(Options options);

}  // namespace randlearn::files
