// Random convolutions of labelled series, with a ridge readout or alone.

#include "core/machine.h"
#include "features/draw_convolutions.h"
#include "methods/elm.h"
#include "methods/list.h"

namespace randlearn {
namespace {

Index read_feature_count(OptionReader& read) {
  return read(number(10'000, "n_features", "--features", whole(1, 1e6),
                     "How many features the convolutions give. 50,000 are slower and a little "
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
    const Index cases = training.rows.count;
    const Index count = cases > most_solved_ ? neurons() : count_;
    require_memory(12 * static_cast<double>(count * std::min(cases, most_solved_)),
                   "the `method` convolution", "lower `n_features`");
    return {draw_convolutions(context.pool(), training.table, training.rows, count, seed)};
  }

  [[nodiscard]] Index neurons() const override { return std::min(count_, most_solved_); }

 private:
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
        {draw_convolutions(context.pool(), table, rows, count_, seed), Matrix(0, count_)});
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
