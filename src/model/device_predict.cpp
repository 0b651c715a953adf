#include "model/device_predict.h"

#include <algorithm>

namespace randlearn {
namespace {

template <class T>
void add_member(Backend<T>& backend, const Member& member, const EncodedTable& table, Wanted wanted,
                View<double> result) {
  Context& context = backend.context();
  const RowSet rows{result.rows};
  const Index width = member.map->width();
  const ScaledReadout<T> scaled(member.coefficients);
  const Index outputs = scaled.weights.rows;
  const Index step =
      std::min(rows.count, backend.block_rows(std::max({width, outputs, table.width()})));

  const Array<T> readout = backend.upload(scaled.weights);
  const Array<T> no_shift = backend.upload(Array<T>::zeros(1, width));
  const T one = 1;
  const Array<T> ones = backend.upload({&one, step, 1, 0});
  const auto kernel = prepare(backend, dynamic_cast<const RowMap&>(*member.map));
  const Array<T> encoded(step, table.width());
  const Array<T> x = backend.allocate(step, table.width());
  const Array<T> features = backend.allocate(step, width);
  const Array<T> products = backend.allocate(step, outputs);

  for (Index first = 0; first < rows.count; first += step) {
    context.report("predicting", static_cast<double>(first) / static_cast<double>(rows.count));
    const Index count = std::min(step, rows.count - first);
    context.pool().run_ranges(count, 256, [&](Index row, Index length, int /*worker*/) {
      table.read<T>(rows, first + row, encoded.row_range(row, length));
    });
    backend.template copy<T>(encoded.row_range(0, count), x.row_range(0, count));
    kernel->apply(x.row_range(0, count), no_shift, ones.row_range(0, count),
                  features.row_range(0, count));
    if (wanted == Wanted::features) {
      convert(backend.template download<T>(features.row_range(0, count)),
              result.row_range(first, count));
      continue;
    }
    backend.multiply(features.row_range(0, count), readout, products.row_range(0, count),
                     Rounding::full);
    const Array<double> sums =
        converted<double>(backend.template download<T>(products.row_range(0, count)));
    for (Index i = 0; i < count * outputs; ++i) sums.data[i] *= scaled.scales[i % outputs];
    member.add_outputs(sums, result.row_range(first, count));
  }
}

}  // namespace

void compute_on_device(Context& context, const ModelState& state, const Table& inputs,
                       Wanted wanted, View<double> result) {
  const EncodedTable table(state.encoder, inputs);
  for (Index i = 0; i < result.rows && wanted == Wanted::outputs; ++i)
    std::copy_n(state.intercepts.data(), result.cols, result.row(i));
  const auto run = [&]<class T>(const MemberKernels<T>& /*kernels*/) {
    const auto backend = make_backend<T>(context);
    for (const Member& member : state.members) add_member(*backend, member, table, wanted, result);
  };
  std::visit(run, state.kernels);
}

}  // namespace randlearn
