// A hidden layer alone.

#include "core/fail.h"
#include "methods/elm.h"
#include "methods/list.h"

namespace randlearn {
namespace {

class Features final : public Method {
 public:
  explicit Features(OptionReader& read)
      : Method(read), layer_(read, seed), precision_(read_precision(read)) {
    read_device(read);
    if (layer_.adapt == LayerOptions::Adapt::to_best_mean)
      fail<UsageError>("`plasticity` cannot be loo without targets; give it a mean");
  }

  ModelParts fit(Context& context, const Dataset& data,
                 const Circumstances& /*given*/) const override {
    const RowSet rows = weighted_rows(data.weights, data.inputs.rows());
    if (rows.count < 2) refuse_few_rows(data.inputs, rows);
    ModelParts parts{.info = {.task = Task::none}};
    FitReport& report = parts.info.report;
    parts.encoder =
        fit_encoder(context.pool(), data.inputs, rows, layer_.encoder_rules(), report.warnings);
    require_fit_memory(context, {rows.count, parts.encoder.width(), 0}, {layer_.neurons});

    const EncodedTable table(parts.encoder, data.inputs);
    RowSampler sampler(table, rows);
    const Network network = fit_drawn_layer(context, table, sampler, layer_,
                                            [](RowMapPtr map) { return Network{std::move(map)}; });
    report.rows = rows.count;
    report.precision =
        name_of(precision_ == Precision::automatic ? Precision::float64
                                                   : std::max(precision_, Precision::float32));
    report.plasticity_mean = network.plasticity_mean;
    parts.members.push_back({network.map, Matrix(0, network.map->width())});
    return parts;
  }

 private:
  LayerOptions layer_;
  Precision precision_;
};

}  // namespace

MethodKind features_method() {
  return {.name = "features", .make = maker<Features>(), .product = Product::layer};
}

}  // namespace randlearn
