// Targets and exposures as a loss takes them.
#pragma once

#include <optional>

#include "data/targets.h"
#include "loss/loss.h"
#include "randlearn/fit.h"

namespace randlearn {

/// The options `loss`, `power`, `quantile` and `monotone`.
struct LossRules {
  /// Also settles what the loss implies for the `targets`.
  static LossRules read(OptionReader& read, TargetRules& targets);

  LossPtr given = {};  ///< Null for auto.
  ClassWeights monotone = {};

  /// Whether they rule out a plain ridge readout.
  [[nodiscard]] bool reweights() const {
    return (given && given->info.name != "squared") || !monotone.empty();
  }
  /// Refuses a monotone column for more than two.
  void check_classes(const Targets& targets) const;
  [[nodiscard]] LossPtr or_squared() const { return given ? given : make_loss({}); }
};

/// Refuses a table that is not one positive number for each of the inputs' `rows`, or none. Only a
/// loss with a log link takes any.
void check_exposure(const Loss& loss, const Table& inputs, const Table& exposure,
                    const RowSet& rows);

/// Also refuses targets that the loss cannot predict.
void check_outcomes(const Loss& loss, const Dataset& data, const RowSet& rows);

/// The share of their number that the rows are worth. Under a link, a rare class or a long tail can
/// leave most of what there is to learn in a few.
double worth_of(const Loss& loss, const Targets& targets, const RowSet& rows);

/// What a readout under this loss is fitted to. Only without a link are the targets standardised,
/// and `code_for` says how. The weights are divided by `unit`.
Responses responses_of(const Loss& loss, const Targets& targets, const RowSet& rows, double unit);
TargetCode code_for(const Loss& loss, TargetCode code);

}  // namespace randlearn
