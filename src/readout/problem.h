#pragma once

#include <vector>

#include "readout/design.h"

namespace randlearn {

/// Positions among a problem's rows. Empty stands for all of them.
using Positions = std::vector<Index>;

/// A weighted least-squares problem, whose rows can be computed in either precision. It is all that
/// a readout knows of the feature map.
class Problem {
 public:
  struct Facts {
    Index rows = 0;
    /// Taken off each feature, so that little cancels when the Gram matrix is centred.
    std::vector<double> shift;
    /// The squared length of a typical row of features before the shift, which sets its rounding.
    double magnitude = 0;
    /// The targets are standardised. Errors are multiplied by these to be in the user's units.
    std::vector<double> scales;
    /// With a mean of 1. Empty if all are 1.
    std::vector<double> weights;
    /// Whether a block is cheaper to keep than to compute again.
    bool costly = false;
    /// See `RowMap::least_values`.
    std::vector<double> least_values = {};

    [[nodiscard]] Index features() const { return std::ssize(shift); }
    [[nodiscard]] Index outputs() const { return std::ssize(scales); }
    [[nodiscard]] double weight(Index row) const { return weights.empty() ? 1 : weights[row]; }
  };

  explicit Problem(Facts facts) : facts_(std::move(facts)) {}
  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;
  virtual ~Problem() = default;

  [[nodiscard]] const Facts& facts() const { return facts_; }

  /// The problem and the back end must outlive the design.
  virtual DesignPtr<float> design(Backend<float>& backend, const Positions& positions) const = 0;
  virtual DesignPtr<double> design(Backend<double>& backend, const Positions& positions) const = 0;

 private:
  Facts facts_;
};

}  // namespace randlearn
