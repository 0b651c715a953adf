#pragma once

#include <memory>

#include "core/safetensors.h"
#include "data/training.h"
#include "features/variables.h"
#include "readout/readout.h"

namespace randlearn {

/// Conformal intervals. A small ELM predicts how large a row's error is likely to be, from its
/// inputs and its prediction. The left-out errors, each over its own such size, give the factor
/// that covers any share of rows.
class Spread {
 public:
  /// Null if there are too few rows.
  static std::shared_ptr<const Spread> fit(const Training& training, const LeaveOneOut& loo,
                                           std::uint64_t seed);

  /// Null if the file has none.
  static std::shared_ptr<const Spread> read(const Safetensors& file, Index inputs, Index outputs);
  void write(Safetensors& file) const;

  /// For each output. Refuses a level that the rows are too few to vouch for.
  [[nodiscard]] std::vector<double> factors(double level) const;

  /// The likely size of each error, in the targets' units.
  void sizes(In<float> x, In<double> predictions, View<double> out) const;

  Spread(Variables map, Matrix outputs) : map_(std::move(map)), outputs_(std::move(outputs)) {}

 private:
  [[nodiscard]] Array<float> features(In<float> x, In<double> predictions) const;
  [[nodiscard]] double size(Index output, double root, double length) const;

  Variables map_;
  Matrix outputs_;  // for each: the target's mean and scale, the least root, and the usual length
                    // of a row
  Matrix coefficients_;  // outputs × (neurons, and then the intercept), for the root of the size
  Matrix scores_;        // outputs × some of the sorted ratios, evenly spaced by rank
  double count_ = 0;     // of all the ratios
};

}  // namespace randlearn
