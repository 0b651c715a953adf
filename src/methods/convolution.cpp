// Random convolutions of labelled series, with a ridge readout or alone.

#include "core/machine.h"
#include "features/draw_convolutions.h"
#include "fit/loss_readout.h"
#include "methods/elm.h"
#include "methods/list.h"
#include "readout/map_problem.h"
#include "readout/matrix_problem.h"

namespace randlearn {
namespace {

Index read_feature_count(OptionReader& read) {
  return read(number(10'000, "n_features", "--features", whole(1, 1e6),
                     "How many features the convolutions give. 30,000 are slower and a little "
                     "more accurate."))
      .whole();
}

class Convolution final : public RidgeMethod {
 public:
  explicit Convolution(OptionReader& read)
      : RidgeMethod(read),
        count_(read_feature_count(read)),
        most_solved_(read(number(4000, "max_solved", "--max-solved", whole(1, 1e6),
                                 "With more cases than this, there are no more features than "
                                 "this either. The time of a solve grows with its cube."))
                         .whole()) {
    takes_series = encoder_rules.series = true;
    read_loss(read);
  }

  Network draw(Context& context, const Training& training) const override {
    return {drawn(context, training).map};
  }

  // The draw has computed the features of few cases, and they cost more than their readout.
  Network fit_network(Context& context, const Training& training, const Circumstances& /*given*/,
                      FitReport& /*report*/) const override {
    const auto [map, features] = drawn(context, training);
    std::shared_ptr<const Problem> problem;
    if (features.empty() || context.on_gpu()) {
      problem = std::make_shared<const MapProblem>(training, map, training.rows);
    } else {
      problem = std::make_shared<const MatrixProblem>(
          View<const float>(features), standardised_targets(training.targets, training.rows),
          training.targets.scales(), training.rows.weights);
    }
    if (loss.reweights())
      return fit_loss_readout(context, training, problem, loss.or_squared(), ridge, {map});
    return {map, fit_ridge(context, *problem, ridge.settings(training))};
  }

  [[nodiscard]] Index neurons() const override { return std::min(count_, most_solved_); }

 private:
  DrawnConvolutions drawn(Context& context, const Training& training) const {
    const Index cases = training.rows.count;
    const Index count = cases > most_solved_ ? neurons() : count_;
    require_memory(12 * static_cast<double>(count * std::min(cases, most_solved_)),
                   "the `method` convolution", "lower `n_features`");
    return draw_convolutions(context.pool(), training.table, training.rows, count, seed);
  }

  Index count_;
  Index most_solved_;
};

class ConvolutionFeatures final : public Method {
 public:
  explicit ConvolutionFeatures(OptionReader& read)
      : Method(read), count_(read_feature_count(read)) {
    takes_series = true;
  }

  ModelParts fit(Context& context, const Dataset& data,
                 const Circumstances& /*given*/) const override {
    const RowSet rows = weighted_rows(data.weights, data.inputs.rows());
    if (rows.count < 2) refuse_few_rows(data.inputs, rows);
    ModelParts parts{.info = {.task = Task::none}};
    FitReport& report = parts.info.report;
    parts.encoder =
        fit_encoder(context.pool(), data.inputs, rows, {.series = true}, report.warnings);
    const EncodedTable table(parts.encoder, data.inputs);
    report.rows = rows.count;
    report.precision = "float32";
    parts.members.push_back(
        {draw_convolutions(context.pool(), table, rows, count_, seed).map, Matrix(0, count_)});
    return parts;
  }

 private:
  Index count_;
};

}  // namespace

MethodKind convolution_method() {
  return {"convolution",
          maker<Convolution>(),
          {{"solver", "exact"}},
          with_sketch_options({"solver", "forgetting", "monotone", "precision"})};
}

MethodKind convolution_features_method() {
  return {.name = "convolution-features",
          .make = maker<ConvolutionFeatures>(),
          .product = Product::layer};
}

}  // namespace randlearn
