#include <cmath>

#include "data/values.h"
#include "fit/loss_readout.h"
#include "methods/search/blending.h"
#include "readout/descent.h"

namespace randlearn {
namespace {

constexpr Index kBlendFolds = 5;

// A member's log odds stay this near those of the constant.
constexpr double kLinkReach = 12;

// One over the variance of a weight before any row is seen, around an even share. A noisy target
// says too little to choose among members, and classes that are told apart have no finite best.
constexpr double kBlendPrior = 8;

// A solution has the members' weights, and then a shift of all outputs. Each member counts as it
// differs from its mean, so that a weight does not move the level of an output.
class Blender {
 public:
  Blender(const Loss& loss, const Responses& rows, std::span<const View<const float>> members)
      : loss_(loss),
        rows_(rows),
        members_(members),
        count_(std::ssize(members)),
        even_(1 / static_cast<double>(count_)),
        means_(rows.outputs(), count_),
        levels_(rows.outputs()) {
    for (Index k = 0; k < rows.outputs(); ++k) {
      for (Index m = 0; m < count_; ++m) {
        for (Index i = 0; i < rows.rows(); ++i) means_(k, m) += members[m](i, k);
        levels_[k] += even_ * (means_(k, m) /= static_cast<double>(rows.rows()));
      }
    }
  }

  // Without the rows of one fold, if it is not -1.
  Matrix solve(Context& context, Index fold, std::optional<Matrix> start = {}) {
    if (!start) {
      start = Matrix(1, count_ + 1);
      std::fill_n(start->data(), count_, even_);
    }
    Array<double> curvature = Array<double>::zeros(count_ + 1, count_ + 1);
    slope(*start, fold, curvature);
    for (Index m = 0; m < count_; ++m) curvature(m, m) += prior_;
    Descent descent(context, Directions(count_, 1));
    descent.aim(
        [&](const Matrix& at) { return slope(at, fold, {}); }, std::move(*start),
        static_cast<double>(rows_.rows()) * usual_loss(loss_, rows_.outputs(), rows_.rows()));
    descent.precondition(std::move(curvature), 1e-14);
    descent.run(0, 1e-6, 30);
    return descent.solution();
  }

  [[nodiscard]] double intercept(const Matrix& solution, Index output) const {
    return levels_[output] + solution(0, count_) -
           dot(solution.data(), means_.row(output).data(), count_);
  }

  void write_sums(const Matrix& solution, Index row, std::span<double> sums) const {
    for (Index k = 0; k < rows_.outputs(); ++k) {
      sums[k] = intercept(solution, k);
      for (Index m = 0; m < count_; ++m) sums[k] += solution(0, m) * members_[m](row, k);
    }
  }

 private:
  // With room for the `curvature`, it also sizes the prior by the rows' noise.
  Slope slope(const Matrix& at, Index fold, View<double> curvature) {
    const Index outputs = rows_.outputs();
    Slope sum{0, Matrix(1, count_ + 1)};
    Matrix room(3, outputs);
    std::vector<double> terms(count_ + 1, 1);
    double squares = 0;
    for (Index i = 0; i < rows_.rows(); ++i) {
      if (i % kBlendFolds == fold) continue;
      const double weight = rows_.weights[i];
      write_sums(at, i, room.row(0));
      for (double& value : room.row(0)) value += rows_.offsets[i];
      sum.value +=
          weight * loss_.slope(rows_.targets.row(i), room.row(0), &room(1, 0), &room(2, 0));
      for (Index k = 0; k < outputs; ++k) {
        for (Index m = 0; m < count_; ++m) terms[m] = members_[m](i, k) - means_(k, m);
        add_multiple(weight * room(1, k), terms.data(), sum.gradient.data(), count_ + 1);
        squares += weight * room(1, k) * room(1, k);
        for (Index m = 0; m < curvature.rows; ++m)
          add_multiple(weight * room(2, k) * terms[m], terms.data(), curvature.row(m), m + 1);
      }
    }
    if (curvature.rows > 0)
      prior_ =
          kBlendPrior *
          (loss_.link() == Loss::Link::logit ? 1 : squares / (curvature(count_, count_) + 1e-300));
    for (Index m = 0; m < count_; ++m) {
      sum.value += prior_ / 2 * (at(0, m) - even_) * (at(0, m) - even_);
      sum.gradient(0, m) += prior_ * (at(0, m) - even_);
    }
    return sum;
  }

  const Loss& loss_;
  const Responses& rows_;
  std::span<const View<const float>> members_;
  Index count_;
  double even_;
  Matrix means_;  // outputs × members
  std::vector<double> levels_;
  double prior_ = 0;
};

class LossBlending final : public Blending {
 public:
  LossBlending(const Training& training, const Sample& sample)
      : training_(training),
        sample_(sample),
        held_(sample.responses().subset(vector_of(sample.held_out(), std::identity()))),
        constant_(sample.loss()->constant(sample.responses())) {
    const Responses& all = sample.responses();
    for (Index i = 0; i < all.rows() && sample.loss()->link() == Loss::Link::log; ++i)
      highest_ = std::max(highest_, std::log(all.targets(i, 0)) - all.offsets[i]);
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
    std::vector<View<const float>> members;
    for (const HeldOutputs* step : steps) members.push_back(step->values);
    Blender blender(*loss, held_, members);
    const Matrix all = blender.solve(context, -1);
    Matrix sums(held_.rows(), held_.outputs());
    for (Index fold = 0; fold < kBlendFolds; ++fold) {
      const Matrix own =
          apart && sums.rows() > kBlendFolds ? blender.solve(context, fold, all) : all;
      for (Index i = fold; i < sums.rows(); i += kBlendFolds)
        blender.write_sums(own, i, sums.row(i));
    }
    Blend found{{all.data(), all.data() + members.size()},
                error_of(*loss, view_of(sums)),
                vector_of(sums.cols(), [&](Index k) { return blender.intercept(all, k); }),
                errors(view_of(sums)),
                loss};
    // A model has a member, even if it is a constant.
    if (std::ranges::max(found.weights) == 0) found.weights[0] = 1e-12;
    return found;
  }

  const Training& training_;
  const Sample& sample_;
  Responses held_;
  std::vector<double> constant_;
  double highest_ = -1e30;  // of the logarithms of the rows' rates
};

}  // namespace

std::unique_ptr<Blending> loss_blending(const Training& training, const Sample& sample) {
  return std::make_unique<LossBlending>(training, sample);
}

}  // namespace randlearn
