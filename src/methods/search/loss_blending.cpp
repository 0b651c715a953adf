#include <cmath>

#include "data/values.h"
#include "fit/loss_readout.h"
#include "methods/search/blender.h"
#include "methods/search/blending.h"

namespace randlearn {
namespace {

// A member's log odds stay this near those of the constant.
constexpr double kLinkReach = 12;

// A ridge's scores times this are roughly log odds, for two classes and for more.
constexpr double kUsualSharpness = 4;
constexpr double kWildScore = 3;

// A member with less of the weight is not worth its time in a prediction.
constexpr double kLeastShare = 0.02;

class LossBlending final : public Blending {
 public:
  LossBlending(const Training& training, const Sample& sample)
      : training_(training),
        sample_(sample),
        held_(sample.responses().subset(vector_of(sample.held_out(), std::identity()))),
        constant_(sample.constant()),
        packed_(*sample.loss(), sample.responses(), constant_, 0, sample.held_out()) {
    const Responses& all = sample.responses();
    for (Index i = 0; i < all.rows() && sample.loss()->link() == Loss::Link::log; ++i)
      highest_ = std::max(highest_, std::log(all.targets(i, 0)) - all.offsets[i]);
  }

  // A ridge's scores for classes become log odds, with the sharpness that suits the held-out rows.
  void calibrate(Family family, FoldReadouts& fitted) const override {
    if (family == Family::stages || sample_.reweights()) return;
    const Targets& targets = training_.targets;
    const View<float> scores = fitted.held_out;
    const Array<float> odds(scores.rows, scores.cols);
    std::vector<double> means(odds.cols);
    for (Index i = 0; i < odds.rows; ++i) {
      for (Index k = 0; k < odds.cols; ++k)
        means[k] += std::clamp<double>(scores(i, k), -1e3, 1e3) / static_cast<double>(odds.rows);
    }
    for (Index i = 0; i < odds.rows; ++i) {
      for (Index k = 0; k < odds.cols; ++k) {
        const double score = targets.scales()[k] * (scores(i, k) - means[k]);
        odds(i, k) = static_cast<float>(
            constant_[k] + kUsualSharpness * std::clamp(score, -kWildScore, kWildScore));
      }
    }
    Context serial = Context::serial();
    const std::array<View<const float>, 1> member = {odds};
    Blender blender(*sample_.loss(), packed_, constant_, member);
    Matrix found(1, 1 + odds.cols);
    found(0, 0) = 1;
    if (!sample_.too_few()) found = blender.solve(serial);
    for (Index k = 0; k < odds.cols; ++k) {
      const double factor = found(0, 0) * kUsualSharpness * targets.scales()[k];
      const double shift = constant_[k] + found(0, 1 + k) - factor * means[k];
      for (Index i = 0; i < odds.rows; ++i)
        scores(i, k) = static_cast<float>(factor * scores(i, k) + shift);
      for (Readout& readout : fitted.readouts) {
        for (double& coefficient : readout.coefficients.row(k)) coefficient *= factor;
        readout.intercepts[k] = factor * readout.intercepts[k] + shift;
      }
    }
  }

  [[nodiscard]] std::pair<double, double> bounds(Family family, Index k) const override {
    const Loss::Link link = sample_.loss()->link();
    if (link == Loss::Link::logit) return {constant_[k] - kLinkReach, constant_[k] + kLinkReach};
    if (link == Loss::Link::log) return {-1e30, std::max(highest_, constant_[k])};
    if (traits_of(family).linear) return {-1e30, 1e30};
    return {sample_.range().low[k], sample_.range().high[k]};
  }

  void judge(HeldOutputs& step) const override {
    const Array<double> sums = converted<double>(step.values);
    step.error = error_of(*settled(sums), sums);
  }

  Blend weigh(Context& context, Steps steps) const override { return blend(context, steps, false); }

  void finish(Context& context, Steps steps, std::optional<std::size_t> alone,
              Blend& found) const override {
    if (!alone) {
      found = blend(context, steps, true);
      return;
    }
    std::ranges::fill(found.weights, 0);
    found.weights[*alone] = 1;
    std::ranges::fill(found.intercepts, 0);
    found.held_out = errors(converted<double>(steps[*alone]->values));
  }

 private:
  [[nodiscard]] LossPtr settled(In<double> sums) const {
    return sample_.loss()->with_width(width_of(*sample_.loss(), held_, sums, sample_.rows()));
  }

  [[nodiscard]] LeaveOneOut errors(In<double> sums) const {
    return errors_of_sums(training_, *sample_.loss(), sample_.held_out_positions(), sums);
  }

  // In the target's units.
  [[nodiscard]] double error_of(const Loss& loss, In<double> sums) const {
    if (loss.reports_squares()) return errors(sums).error;
    const double scale = loss.link() == Loss::Link::log ? 1 : training_.targets.scales()[0];
    return mean_deviance(loss, held_, sums) * (loss.info.quantiles.empty() ? scale * scale : scale);
  }

  // With `apart`, each row's sums come from weights that other rows chose.
  Blend blend(Context& context, Steps steps, bool apart) const {
    const HeldOutputs* best = std::ranges::min(steps, {}, &HeldOutputs::error);
    const LossPtr loss = settled(converted<double>(best->values));
    std::vector<Index> kept = vector_of(std::ssize(steps), std::identity());
    std::optional<Blender> blender;
    Matrix all;
    std::size_t before = 0;
    do {
      before = kept.size();
      blender.emplace(*loss, packed_, constant_, vector_of(std::ssize(kept), [&](Index m) {
        return View<const float>(steps[kept[m]]->values);
      }));
      all = blender->solve(context);
      const std::span weights(all.data(), before);
      const double least = kLeastShare * std::ranges::max(weights);
      if (apart)
        std::erase_if(kept, [&](const Index& m) { return weights[&m - kept.data()] < least; });
    } while (kept.size() != before);
    Matrix sums(held_.rows(), held_.outputs());
    for (Index fold = 0; fold < Blender::kFolds; ++fold) {
      const bool without = apart && sums.rows() > Blender::kFolds;
      blender->write_sums(without ? blender->solve_without(context, fold, all) : all, fold,
                          Blender::kFolds, view_of(sums));
    }
    Blend found{std::vector<double>(steps.size()), error_of(*loss, view_of(sums)),
                blender->intercepts(all), apart ? errors(view_of(sums)) : LeaveOneOut(), loss};
    for (Index m = 0; m < std::ssize(kept); ++m) found.weights[kept[m]] = all(0, m);
    // A model has a member, even if it is a constant.
    if (std::ranges::max(found.weights) == 0) found.weights[0] = 1e-12;
    return found;
  }

  const Training& training_;
  const Sample& sample_;
  Responses held_;
  const std::vector<double>& constant_;
  PackedRows packed_;
  double highest_ = -1e30;  // of the logarithms of the rows' rates
};

}  // namespace

std::unique_ptr<Blending> loss_blending(const Training& training, const Sample& sample) {
  return std::make_unique<LossBlending>(training, sample);
}

}  // namespace randlearn
