#pragma once

#include "data/training.h"
#include "readout/compressive.h"

namespace randlearn {

/// The options of a ridge readout, plain or compressive.
struct RidgeOptions {
  RidgeOptions(OptionReader& read, std::uint64_t seed);

  [[nodiscard]] RidgeSettings settings(const Training& training) const;

  /// For an option that is chosen by leave-one-out.
  void require_scoring(std::string_view option) const;

  /// With the basis taken from all rows.
  [[nodiscard]] CompressiveSettings compressive(Index features) const;

  std::uint64_t seed;
  std::optional<double> alpha;  ///< Nothing to tune it.
  Precision precision;
  std::optional<Index> loo_rows;
  bool scores_all;  ///< Whether `loo_rows` is all.

  std::optional<SketchSettings> sketch;
  std::optional<Index> sketch_size;
  bool full_basis;
};

}  // namespace randlearn
