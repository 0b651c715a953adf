#include <cmath>

#include "backend/cpu/layer_kernel.h"
#include "core/context.h"
#include "core/fail.h"
#include "data/watch.h"
#include "methods/search/blend.h"
#include "model/device_predict.h"
#include "model/model_state.h"
#include "model/sequences/run.h"

namespace randlearn {
namespace {

constexpr std::string_view kOverflow = "the inputs are so large that the model overflows";

bool all_finite(std::span<const double> values) {
  return std::all_of(values.begin(), values.end(),
                     [](double value) { return std::isfinite(value); });
}

void check_rows(const Table& inputs, const Matrix& result, Index first, Index count) {
  for (Index row = first; row < first + count; ++row) {
    if (!all_finite(result.row(row))) fail<DataError>("{}: {}", inputs.place(row), kOverflow);
  }
}

Matrix on_device(Context& context, const ModelState& state, const Table& inputs,
                 bool features_only) {
  Matrix result = predict_on_device(context, state, inputs, features_only);
  check_rows(inputs, result, 0, result.rows());
  return result;
}

// Calls `compute(encoded inputs, rows of the result)` on all threads, a few rows at a time. Sparse
// rows stay so if there is a `layer` to take them.
template <class T, class Compute>
Matrix map_rows(Context& context, const ModelState& state, const Table& inputs, Index cols,
                const cpu::PackedLayer<T>* layer, const Compute& compute) {
  const EncodedTable table(state.encoder, inputs);
  const RowSet rows{inputs.rows()};
  Matrix result(rows.count, cols);
  const bool sparse = layer != nullptr && table.is_sparse();
  const Array<T> base_sums = sparse ? layer->sums_at(table.base()) : Array<T>();
  const auto map_range = [&](Index begin, Index end) {
    const Array<T> buffer(sparse ? 0 : std::min(end - begin, cpu::kLayerGrain), table.width());
    SparseBlock<T> block;
    for (Index first = begin; first < end; first += cpu::kLayerGrain) {
      const View<double> out =
          view_of(result).row_range(first, std::min(cpu::kLayerGrain, end - first));
      if (!sparse) {
        table.read<T>(rows, first, buffer.row_range(0, out.rows));
        compute(In<T>(buffer.row_range(0, out.rows)), out);
      } else if constexpr (std::is_invocable_v<Compute, cpu::SparseInputs<T>, View<double>>) {
        table.read(rows, first, out.rows, block);
        compute(cpu::SparseInputs<T>{block, base_sums.data}, out);
      }
      check_rows(inputs, result, first, out.rows);
    }
  };
  // A task is long enough to be worth handing to a thread, and a round short enough to cancel.
  const Index work = 1 + state.info.neurons * (table.width() + 16 + state.coefficients.rows());
  const Index grain = round_up((Index{1} << 22) / work + 1, cpu::kLayerGrain);
  const Index round =
      grain * context.threads() * std::max<Index>(1, (Index{1} << 30) / (grain * work));
  for (Index start = 0; start < rows.count; start += round) {
    context.report("predicting", static_cast<double>(start) / static_cast<double>(rows.count));
    context.pool().run_ranges(std::min(round, rows.count - start), grain,
                              [&](Index offset, Index count, int /*worker*/) {
                                map_range(start + offset, start + offset + count);
                              });
  }
  return result;
}

Matrix table_outputs(Context& context, const ModelState& state, const Table& inputs) {
  if (const Blend* blend = state.blend.get()) {
    if (context.on_gpu())
      fail<UsageError>("a model of the `method` auto runs on the `device` cpu only");
    return map_rows<float>(
        context, state, inputs, state.coefficients.rows(), nullptr,
        [&](In<float> x, View<double> out) {
          const Array<float> scratch(1, blend->scratch_size());
          blend->predict(x, state.intercepts, out, {scratch.data, scratch.row(1)});
        });
  }
  if (context.on_gpu()) return on_device(context, state, inputs, false);
  const auto run = [&]<class T>(const PackedModel<T>& packed) {
    return map_rows<T>(context, state, inputs, state.coefficients.rows(), &packed.layer,
                       [&](const auto& x, View<double> out) {
                         cpu::layer_predict<T>(packed.layer, packed.readout, x, out);
                       });
  };
  return std::visit(run, state.packed);
}

template <class T>
void predict_row(const ModelState& state, std::span<const double> row, std::vector<T>& encoded,
                 std::vector<double>& outputs) {
  const auto& packed = std::get<PackedModel<T>>(state.packed);
  state.encoder.encode(row, encoded.data());
  cpu::layer_predict<T>(packed.layer, packed.readout, view_of(encoded), view_of(outputs));
}

}  // namespace

Matrix Model::predict(const Table& inputs, const Options& options, const Monitor& monitor) const {
  require_readout(*state_);
  require_same_units(state_->encoder, inputs);
  if (state_->recurrence) return reservoir_outputs(*this, inputs, options, monitor);
  Context context(options, monitor);
  Matrix outputs = table_outputs(context, *state_, inputs);
  apply_floors(*state_, view_of(outputs));
  return outputs;
}

Matrix Model::features(const Table& inputs, const Options& options, const Monitor& monitor) const {
  if (state_->blend) fail<UsageError>("a model of the `method` auto has no single hidden layer");
  if (state_->recurrence) return reservoir_features(*this, inputs, options, monitor);
  Context context(options, monitor);
  if (context.on_gpu()) return on_device(context, *state_, inputs, true);
  const auto run = [&]<class T>(const PackedModel<T>& packed) {
    const std::vector<T> no_shift(state_->layer.neurons());
    const T one = 1;
    return map_rows<T>(context, *state_, inputs, state_->layer.neurons(), &packed.layer,
                       [&](const auto& x, View<double> out) {
                         const Array<T> features(out.rows, out.cols);
                         cpu::layer_features<T>(packed.layer, x, no_shift.data(),
                                                {&one, out.rows, 1, 0}, features);
                         convert(features, out);
                       });
  };
  return std::visit(run, state_->packed);
}

RowPredictor::RowPredictor(const Model& model)
    : state_(model.state_),
      encoded32_(state_->encoder.width()),
      encoded64_(state_->layer.inputs()),
      outputs_(state_->coefficients.rows()),
      scratch_(state_->blend ? state_->blend->scratch_size() : 0) {
  require_readout(*state_);
  if (state_->recurrence) fail<UsageError>("a reservoir has a state, so it needs a Stepper");
}

std::span<const double> RowPredictor::operator()(std::span<const double> row) {
  if (state_->blend) {
    state_->encoder.encode(row, encoded32_.data());
    state_->blend->predict(view_of(encoded32_), state_->intercepts, view_of(outputs_), scratch_);
  } else if (std::holds_alternative<PackedModel<float>>(state_->packed)) {
    predict_row(*state_, row, encoded32_, outputs_);
  } else {
    predict_row(*state_, row, encoded64_, outputs_);
  }
  if (!all_finite(outputs_)) fail<DataError>("{}", kOverflow);
  apply_floors(*state_, view_of(outputs_));
  return outputs_;
}

}  // namespace randlearn
