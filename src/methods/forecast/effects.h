// The effects of the inputs that are known ahead. They are taken out of a series before it is
// forecast, and put back for each step, so that all steps can still share one readout.
#pragma once

#include "backend/cpu/packed_layer.h"
#include "core/context.h"
#include "methods/forecast/inputs.h"
#include "methods/forecast/seasons.h"
#include "methods/forecast/shape.h"

namespace randlearn::forecasting {

/// A ridge regression for all series, on the inputs of a step and of those before it.
struct InputEffects {
  static constexpr Index kViews = 3;  ///< Of each input: now, a step ago, and its running mean.

  Layer layer;
  std::vector<double> weights;  ///< Of the neurons and then of their inputs. Empty for no effect.
  bool multiply = false;        ///< Whether an effect is one on the logarithm.
  double persistence = 0;       ///< The autocorrelation that the regression filters out.
  /// Of an added effect. With 0, each series has its own scale and its own corrections.
  double scale = 0;
};

InputEffects fit_input_effects(Context& context, const Panel& panel, Index channel,
                               const Shape& shape, const InputCode& code, const Cutoffs& cutoffs,
                               std::uint64_t seed);

/// All the arguments must outlive it.
class EffectReader {
 public:
  EffectReader(const InputEffects& effects, const InputCode& code, const Shape& shape);

  /// For each step of the series. Of the channel, it reads only the rows before `known`.
  [[nodiscard]] std::vector<Adjustment> read(const Series& series, Index channel,
                                             Index known) const;

 private:
  const InputEffects& effects_;
  const InputCode& code_;
  const Shape& shape_;
  cpu::PackedLayer<float> layer_;
};

}  // namespace randlearn::forecasting
