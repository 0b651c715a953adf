#pragma once

// Ridge regression without the Gram matrix of all rows. That of a sample preconditions conjugate
// gradients, each step of which computes the features again.

#include <functional>
#include <memory>
#include <optional>

#include "readout/ridge.h"

namespace randlearn {

/// For each row v of `vectors`, and the design D: the features' and the intercept's part of
/// Dᵀ · D · v, and then ‖D · v‖². O(rows · features) for each vector.
///
/// With `probes`, it also appends each row's squared length after they are applied to `scores`.
template <class T>
Matrix gram_times(Design<T>& design, const Matrix& vectors, const Matrix& probes,
                  std::vector<double>& scores);

/// The rows of which a sample was taken.
struct Population {
  /// Some of those with a score above 1, the highest first.
  struct Outliers {
    const Problem* problem = nullptr;  ///< Null if there are none.
    Positions in_sample = {};          ///< Of those that the sample has too.
  };

  Index rows;
  /// `gram_times` for all rows, in float32 if `single`. With probes, it fills in the outliers.
  std::function<Matrix(const Matrix& vectors, bool single, const Matrix& probes, Outliers& found)>
      multiply;
};

/// The rows that a preconditioner wants.
constexpr Index preconditioner_rows(Index features) { return 8 * features; }

struct RidgeShape {
  Index rows;
  Index sampled;
  Index inputs;  ///< That a feature is computed from.
  Index features;
  Index outputs;
};

/// The time of the exact solver over that of conjugate gradients, by a model of a CPU.
double conjugate_gain(const RidgeShape& shape, bool single_gram);

/// The sample's weights are in units of the population's mean weight. A tuned penalty follows
/// the sample's own. Nothing if the steps do not converge while they are still the cheaper way.
std::optional<Readout> solve_by_conjugate_gradients(Context& context, const Problem& sample,
                                                    const Population& population,
                                                    const RidgeSettings& settings);

}  // namespace randlearn
