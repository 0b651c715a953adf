#pragma once

#include "data/effects/fit_effects.h"
#include "fit/memory.h"
#include "fit/method.h"
#include "fit/network.h"

namespace randlearn {

/// A method for the rows of a table. Its `fit` checks and encodes them, holds copies together, and
/// afterwards adds the estimates, the probabilities and the intervals.
class TableMethod : public Method {
 public:
  explicit TableMethod(OptionReader& read);

  ModelParts fit(Context& context, const Dataset& all, const Circumstances& given) const final;

  /// The rest of that, for a model that has its encoder and the description of its targets.
  void fit_encoded(Context& context, const Dataset& data, const Targets& coded, RowSet rows,
                   const Circumstances& given, ModelParts& parts) const;

  /// Features and their readout, with left-out errors. The method's own figures go in the `report`.
  virtual Network fit_network(Context& context, const Training& training,
                              const Circumstances& given, FitReport& report) const = 0;

  /// The same, with errors that owe nothing to a choice by the targets; see fit/honesty.h.
  virtual Network fit_honestly(Context& context, const Training& training,
                               const Circumstances& given, FitReport& report) const {
    return fit_network(context, training, given, report);
  }

  /// About how many features a readout has.
  [[nodiscard]] virtual Index neurons() const = 0;

  virtual void require_room(Context& context, const FitShape& shape) const = 0;

  /// For trials on `rows` rows, which are this `share` of those behind the `report`.
  [[nodiscard]] virtual std::shared_ptr<const TableMethod> miniature(const FitReport& /*report*/,
                                                                     double /*share*/,
                                                                     Index /*rows*/) const {
    return shared<TableMethod>();
  }

  /// For a method that can fit under them.
  void read_loss(OptionReader& read);

  /// For `fit_effects`.
  [[nodiscard]] EffectRules effect_rules(const Table& groups = {}) const {
    return {encoder_rules, loss.or_squared(), seed, groups, in_time, effect_bytes};
  }

  EncoderRules encoder_rules;
  Index effect_bytes = kUsualEffectBytes;
  bool scores = true;    ///< Whether it leaves any rows out.
  bool bounded = false;  ///< Whether its outputs stay near the targets that it has seen.
  std::optional<double> time_budget;
};

/// A miniature's share of a size, but no less than `least`.
inline Index shrunk(Index size, double share, Index least) {
  return std::min(size, std::max(least, static_cast<Index>(share * static_cast<double>(size))));
}

}  // namespace randlearn
