// Rows that are left out one at a time have neighbours in time, and others of their entity, that
// stay in the fit. Later rows and new entities have none, so their errors are measured apart.
#pragma once

#include <optional>
#include <vector>

#include "fit/table_method.h"

namespace randlearn {

/// Each outlook fits a miniature of the model a few times, with a share of the rows and that share
/// of the neurons. What the miniature loses on the new kind of row is added to the model's error.
class Outlooks {
 public:
  /// Finds the columns that call for one. The arguments must outlive it. With `grouped`, the fit's
  /// own estimate is already that for a new entity.
  Outlooks(const Training& training, const Encoder& encoder, const TableMethod& method,
           bool grouped);

  /// Of a `time_budget`, for the model itself.
  [[nodiscard]] double share_of_budget_left() const;

  /// Adds the figures to the report of a fitted model, and their excess to its intervals.
  void measure(Context& context, Clock::time_point since, ModelParts& parts) const;

  /// Some of the training rows, and how they are divided.
  struct Study {
    std::vector<Index> inputs;  ///< That give the time, or the one that names the entity.
    Positions rows = {};
    std::vector<std::pair<Positions, Positions>> folds = {};  ///< To fit and to test, among those.
    double last = 0;                                          ///< Of the times.
    double horizon = 0;                                       ///< That a fold's test covers.
  };

 private:
  const Training& training_;
  const Encoder& encoder_;
  const TableMethod& method_;
  std::optional<Study> later_;
  std::optional<Study> entity_;
};

}  // namespace randlearn
