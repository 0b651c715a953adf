#include "model/device_predict.h"

#include "backend/backend.h"

namespace randlearn {
namespace {

template <class T>
Matrix run(Context& context, const ModelState& state, const Table& inputs, bool features_only,
           const PackedModel<T>& packed) {
  const auto backend = make_backend<T>(context);
  const EncodedTable table(state.encoder, inputs);
  const RowSet rows{inputs.rows()};
  const Index neurons = state.layer.neurons();
  const Index outputs = state.coefficients.rows();
  const Index step =
      std::min(rows.count, backend->block_rows(std::max({neurons, outputs, table.width()})));

  const std::vector<double>& scales = packed.readout.scales;
  const Array<T> scaled(outputs, neurons);
  for (Index k = 0; k < outputs; ++k) {
    for (Index j = 0; j < neurons; ++j) {
      scaled(k, j) = static_cast<T>(state.coefficients(k, j) / scales[k]);
    }
  }
  const Array<T> readout = backend->upload(scaled);
  const Array<T> no_shift = backend->upload(Array<T>::zeros(1, neurons));
  const T one = 1;
  const Array<T> ones = backend->upload({&one, step, 1, 0});
  const auto kernel = backend->prepare(state.layer);
  const Array<T> encoded(step, table.width());
  const Array<T> x = backend->allocate(step, table.width());
  const Array<T> features = backend->allocate(step, neurons);
  const Array<T> sums = backend->allocate(step, outputs);

  Matrix result(rows.count, features_only ? neurons : outputs);
  for (Index first = 0; first < rows.count; first += step) {
    context.report("predicting", static_cast<double>(first) / static_cast<double>(rows.count));
    const Index count = std::min(step, rows.count - first);
    context.pool().run_ranges(count, 256, [&](Index row, Index length, int /*worker*/) {
      table.read<T>(rows, first + row, encoded.row_range(row, length));
    });
    backend->template copy<T>(encoded.row_range(0, count), x.row_range(0, count));
    kernel->apply(x.row_range(0, count), no_shift, ones, features.row_range(0, count));
    if (!features_only) {
      backend->multiply(features.row_range(0, count), readout, sums.row_range(0, count),
                        Rounding::full);
    }
    const View<double> out = view_of(result).row_range(first, count);
    convert(backend->template download<T>((features_only ? features : sums).row_range(0, count)),
            out);
    if (!features_only) packed.readout.restore(out);
  }
  return result;
}

}  // namespace

Matrix predict_on_device(Context& context, const ModelState& state, const Table& inputs,
                         bool features_only) {
  return std::visit(
      [&](const auto& packed) { return run(context, state, inputs, features_only, packed); },
      state.packed);
}

}  // namespace randlearn
