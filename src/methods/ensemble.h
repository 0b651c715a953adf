#pragma once

#include <functional>

#include "methods/elm.h"
#include "randlearn/model.h"

namespace randlearn {

struct EnsembleMember {
  Options options;
  Network network = {};
  Array<float> left_out = {};  ///< Takes the place of the network's leave-one-out rows.
  std::string failure = {};

  /// Runs `work`, and returns whether it went well. A fault of the options or of the device would
  /// hit every member, and is thrown on.
  bool survives(const std::function<void()>& work);
};

/// Weighs members that have their networks. A weighted sum of ELMs on one encoder is itself an ELM,
/// with their neurons side by side, and that is the result. `report` gets the lists of members.
Network join_members(Context& context, const Training& training,
                     std::vector<EnsembleMember>& members, FitReport& report);

/// Fits the members, and joins them.
Network fit_ensemble(Context& context, const Training& training, const Options& options,
                     FitReport& report);

}  // namespace randlearn
