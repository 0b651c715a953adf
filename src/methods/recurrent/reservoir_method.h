#pragma once

#include "fit/method.h"
#include "methods/recurrent/validation.h"
#include "model/score.h"

namespace randlearn {

/// An echo state network, R2SP, a liquid or a tree reservoir.
class ReservoirMethod final : public Method {
 public:
  ReservoirMethod(OptionReader& read, ReservoirKind kind);

  ModelParts fit(Context& context, const Dataset& data, const Circumstances& given) const override;
  [[nodiscard]] std::shared_ptr<const Summing> summing() const override;

  [[nodiscard]] Figures figures(const ModelInfo& info) const override;

  ReservoirOptions options;

 private:
  bool summed_;
};

/// The steps must be in order; see `oldest_first`.
ModelParts fit_reservoir(Context& context, const Dataset& data, const ReservoirOptions& options);

struct FittedReservoir {
  Recurrence recurrence;
  Readout readout;
};

/// Its two kinds. Each sets the sharpness and its own part of the report.
FittedReservoir fit_steps(Context& context, const SequenceData& data, ModelParts& parts);
FittedReservoir fit_pooled(Context& context, const SequenceData& data, ModelParts& parts);

/// Puts the score of held-out rows in the report, and fits a classifier's sharpness to them.
Score assess(const SequenceData& data, HeldOut held, ModelParts& parts);

}  // namespace randlearn
