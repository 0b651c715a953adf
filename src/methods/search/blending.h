#pragma once

#include "fit/network.h"
#include "methods/search/recipe.h"
#include "methods/search/sample.h"

namespace randlearn {

/// What a step's members say of the held-out rows, in the units of their readouts.
struct HeldOutputs {
  Family family;
  Array<float> values;         ///< Within the members' bounds.
  Array<float> in_range = {};  ///< For a ridge, within the targets' range.
  double error = 0;            ///< As `FitReport::loo_error` is measured.
};

/// The steps' members, each times its weight, plus the intercepts.
struct Blend {
  std::vector<double> weights;
  double error = 0;
  std::vector<double> intercepts = {};
  LeaveOneOut held_out = {};
  LossPtr loss = {};  ///< Null for a ridge.
};

/// How the steps of a search are judged and joined: by least squares, or by the sample's loss.
class Blending {
 public:
  using Steps = std::span<const HeldOutputs* const>;

  virtual ~Blending() = default;

  /// Brings a step's readouts into the units of the blend.
  virtual void calibrate(Family /*family*/, FoldReadouts& /*fitted*/) const {}

  /// On the sum of a member of that family.
  [[nodiscard]] virtual std::pair<double, double> bounds(Family family, Index output) const = 0;

  /// Fills in the rest, given the values.
  virtual void judge(HeldOutputs& step) const = 0;

  /// The weights and the error, for the search to go on by.
  virtual Blend weigh(Context& context, Steps steps) const = 0;

  /// Completes that. If a step is to stand `alone`, it takes all the weight.
  virtual void finish(Context& context, Steps steps, std::optional<std::size_t> alone,
                      Blend& blend) const = 0;
};

/// The arguments must outlive the result.
std::unique_ptr<Blending> squared_blending(const Training& training, const Sample& sample);
std::unique_ptr<Blending> loss_blending(const Training& training, const Sample& sample);

}  // namespace randlearn
