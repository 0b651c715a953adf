#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/array.h"
#include "randlearn/model.h"

namespace randlearn {

/// What a loss needs of some rows.
struct Responses {
  Matrix targets;               ///< rows × outputs. Classes are coded −1 and 1.
  std::vector<double> offsets;  ///< Added to each of a row's sums.
  std::vector<double> weights;

  [[nodiscard]] Index rows() const { return targets.rows(); }
  [[nodiscard]] Index outputs() const { return targets.cols(); }
  [[nodiscard]] std::vector<double> column(Index output) const;
  [[nodiscard]] Responses subset(std::span<const Index> positions) const;
};

/// What a readout minimises, one row at a time. A row's "sums" are the outputs of the readout, on
/// the scale of the link. docs/losses.md has the formulas. It is immutable.
class Loss {
 public:
  enum class Link { identity, log, logit };
  using Values = std::span<const double>;

  explicit Loss(LossInfo info) : info(std::move(info)) {}
  virtual ~Loss() = default;

  [[nodiscard]] virtual Link link() const { return Link::identity; }

  /// Returns the row's part of the objective, which is convex, smooth and not negative, and writes
  /// its derivatives in each sum. The `curvature` may be rough, but must be positive.
  virtual double slope(Values targets, Values sums, double* gradient, double* curvature) const = 0;

  /// Rows in float32, which run across arrays that have a row for each output.
  struct Rows {
    In<float> targets;
    In<float> sums;
    View<float> gradients;
    View<float> curvatures;
    float* values;  ///< Their parts of the objective. Null if those are not wanted.
  };

  /// `slope` for each of them. A loss need override it only to be faster.
  virtual void slopes(const Rows& rows) const;

  /// The error that is reported, for what `expect` gives.
  [[nodiscard]] virtual double deviance(Values targets, Values expected) const = 0;

  /// The sums of a model without inputs.
  [[nodiscard]] virtual std::vector<double> constant(const Responses& rows) const = 0;

  /// From the sums to what a model predicts, which for classes is their scores.
  virtual void respond(std::span<double> /*sums*/) const {}

  /// From the sums to estimates of the targets.
  virtual void expect(std::span<double> sums) const { respond(sums); }

  /// For a loss that has a width, the one for so many rows whose errors have this deviation.
  [[nodiscard]] virtual double width_for(double /*deviation*/, Index /*rows*/) const { return 0; }

  /// Why a target cannot have this value, and the way out. Empty if it can.
  [[nodiscard]] virtual std::string refusal(double /*target*/) const { return {}; }

  [[nodiscard]] std::shared_ptr<const Loss> with_width(double width) const;

  /// Whether its errors are those of a plain fit: squares, of the targets or the classes' codes.
  [[nodiscard]] bool reports_squares() const {
    return info.name == "squared" || link() == Link::logit;
  }

  const LossInfo info;
};

using LossPtr = std::shared_ptr<const Loss>;

/// Refuses a name that is not among the `loss_names`.
LossPtr make_loss(LossInfo info);
std::vector<std::string> loss_names();

// The list in loss.cpp has these.
LossPtr squared_loss(LossInfo info);
LossPtr tweedie_loss(LossInfo info);
LossPtr huber_loss(LossInfo info);
LossPtr quantile_loss(LossInfo info);
LossPtr logistic_loss(LossInfo info);

/// The least value that has this share of the weight at or below it.
double weighted_quantile(Loss::Values values, Loss::Values weights, double share);

/// For rows with these sums, which are without their offsets.
double mean_deviance(const Loss& loss, const Responses& rows, In<double> sums);

/// More than a usual row adds to the objective. A few wild targets can make the whole of it so
/// large that any gain would seem nothing. Infinite for a loss without a width.
double usual_loss(const Loss& loss, Index outputs, Index count);

/// The median, and a standard deviation that a few wild values do not move.
std::pair<double, double> robust_moments(std::vector<double> values);

/// The width that their errors call for in a fit to `count` rows.
double width_of(const Loss& loss, const Responses& rows, In<double> sums, Index count);

}  // namespace randlearn
