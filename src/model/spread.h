#pragma once

#include <memory>

#include "core/safetensors.h"
#include "data/training.h"
#include "features/variables.h"
#include "readout/readout.h"

namespace randlearn {

/// Conformal intervals. A small ELM predicts how large a row's error is likely to be, from its
/// inputs and its prediction. The left-out errors, each over its own such size, give the factors
/// that cover any share of rows: one for the errors below, and one for those above.
class Spread {
 public:
  /// Null if there are too few rows. `power` is that of `LossInfo`, as for `sizes`.
  static std::shared_ptr<const Spread> fit(const Training& training, const LeaveOneOut& loo,
                                           double power, std::uint64_t seed);

  /// Null if the file has none.
  static std::shared_ptr<const Spread> read(const Safetensors& file, Index inputs, Index outputs);
  void write(Safetensors& file) const;

  /// For each output, the sizes from a prediction down to the lower bound, and up to the upper one.
  /// Refuses a level that the rows are too few to vouch for.
  [[nodiscard]] std::vector<std::pair<double, double>> factors(double level) const;

  /// The likely size of each error, in the targets' units.
  void sizes(In<float> x, In<double> predictions, double power, View<double> out) const;

  Spread(Variables map, Matrix outputs) : map_(std::move(map)), outputs_(std::move(outputs)) {}

 private:
  [[nodiscard]] Array<float> features(In<float> x, In<double> predictions, double power) const;
  [[nodiscard]] double unit(Index output, double prediction, double power) const;
  [[nodiscard]] double size(Index output, double root, double length) const;

  Variables map_;
  Matrix outputs_;  // for each: the target's mean and scale, the least root, and the usual length
                    // of a row
  Matrix coefficients_;  // outputs × (neurons, and then the intercept), for the root of the size
  Matrix scores_;        // outputs × some of the upper half of the ratios, evenly spaced by rank
  Matrix lower_scores_;  // the same of the lower half, negated
  double count_ = 0;     // of the ratios in a half
};

}  // namespace randlearn
