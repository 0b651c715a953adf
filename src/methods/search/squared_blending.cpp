#include <cmath>

#include "fit/stacking.h"
#include "methods/search/blending.h"

namespace randlearn {
namespace {

// A class's score is kept beyond ±1, where it still tells how sure the model is.
constexpr double kScoreMargin = 2;

class SquaredBlending final : public Blending {
 public:
  SquaredBlending(const Training& training, const Sample& sample)
      : training_(training),
        sample_(sample),
        held_rows_(training.rows.subset(sample.held_out_positions())),
        classes_(training.targets.task() == Task::classification) {}

  // Only a linear member may go beyond the targets that it has seen.
  [[nodiscard]] std::pair<double, double> bounds(Family family, Index k) const override {
    const Censoring& ends = traits_of(family).linear ? sample_.censoring() : sample_.range();
    const double margin = classes_ ? kScoreMargin : 0;
    return {std::max(ends.low[k] - margin, -1e30), std::min(ends.high[k] + margin, 1e30)};
  }

  void judge(HeldOutputs& step) const override {
    step.in_range = Array<float>(step.values.rows, step.values.cols);
    const Censoring& ends = sample_.censoring();
    for (Index k = 0; k < step.values.cols; ++k) {
      const double unit = training_.targets.scales()[k];
      for (Index i = 0; i < step.values.rows; ++i) {
        step.in_range(i, k) = std::clamp(step.values(i, k), ends.low[k], ends.high[k]);
        step.error +=
            held_rows_.weight(i) * std::pow(unit * (step.in_range(i, k) - sample_.y()(i, k)), 2);
      }
    }
    step.error /= held_rows_.total_weight() * static_cast<double>(step.values.cols);
  }

  Blend weigh(Context& context, Steps steps) const override {
    std::vector<View<const float>> predictions;
    std::vector<double> errors;
    for (const HeldOutputs* step : steps) {
      predictions.push_back(step->in_range);
      errors.push_back(step->error);
    }
    Stacking stacking =
        stack(context, {training_.table, training_.targets, held_rows_, training_.sampler},
              predictions, errors, true);
    return {std::move(stacking.weights), stacking.loo.error, {}, std::move(stacking.loo)};
  }

  // Stacking saw scores cut off at ±1, but probabilities come from the whole ones.
  void finish(Context& /*context*/, Steps steps, std::optional<std::size_t> alone,
              Blend& blend) const override {
    LeaveOneOut& held_out = blend.held_out;
    held_out.positions = sample_.held_out_positions();
    if (alone) {
      std::ranges::fill(blend.weights, 0);
      blend.weights[*alone] = 1;
      held_out.error = steps[*alone]->error;
    }
    for (Index i = 0; i < held_rows_.count; ++i) {
      for (Index k = 0; k < sample_.outputs(); ++k) {
        if (alone) held_out.residuals(i, k) = sample_.y()(i, k) - steps[*alone]->in_range(i, k);
        for (std::size_t m = 0; m < steps.size() && classes_; ++m)
          held_out.residuals(i, k) -=
              blend.weights[m] * (steps[m]->values(i, k) - steps[m]->in_range(i, k));
      }
    }
    blend.intercepts.assign(sample_.outputs(), 0);
  }

 private:
  const Training& training_;
  const Sample& sample_;
  RowSet held_rows_;
  bool classes_;
};

}  // namespace

std::unique_ptr<Blending> squared_blending(const Training& training, const Sample& sample) {
  return std::make_unique<SquaredBlending>(training, sample);
}

}  // namespace randlearn
