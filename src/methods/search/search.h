#pragma once

#include "fit/network.h"

namespace randlearn {

struct SearchOptions {
  std::uint64_t seed = 0;
  std::optional<double> budget;  ///< In seconds.
  std::optional<double> most_mb;
  std::optional<std::string> recipe;
  bool in_time = false;
  Precision precision = Precision::float32;  ///< Or int8.
  LossPtr loss = {};                         ///< Of the model as a whole.
  /// Whether neurons get ridge readouts even so, whose scores for classes are then turned into log
  /// odds. That is several times as fast, and nearly as good beside stages.
  bool ridges = true;
};

/// Fits members of several families, and blends those that earn a weight. The left-out errors are
/// those of rows that had no part in drawing the neurons or fitting the readouts.
Network search_members(Context& context, const Training& training, const SearchOptions& options,
                       const Circumstances& given, FitReport& report);

}  // namespace randlearn
