#pragma once

#include <string>
#include <vector>

#include "randlearn/options.h"

namespace randlearn::cli {

/// One model of a sweep.
struct Contestant {
  std::string series;  ///< What it shares with the same model at other sizes.
  Options options;

  /// The options as the flags of `fit`.
  [[nodiscard]] std::string flags() const;
};

/// What to sweep, as the flags give it.
struct Sweep {
  std::string methods;
  std::vector<std::string> variants;  ///< "name: flags"
  std::string neurons;
  std::string sketches;
  std::string sketch_sizes;
  Options shared;  ///< Each goes to the methods that read it.
};

/// The series in the order given, each with its sizes rising. Throws UsageError.
std::vector<Contestant> list_contestants(const Sweep& sweep);

}  // namespace randlearn::cli
