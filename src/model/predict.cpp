#include <algorithm>
#include <cmath>

#include "core/context.h"
#include "core/fail.h"
#include "core/option_table.h"
#include "data/outcomes.h"
#include "data/watch.h"
#include "model/sum_members.h"

namespace randlearn {
namespace {

enum class Computed { outputs, features };

constexpr std::string_view kOverflow = "the inputs are so large that the model overflows";

bool all_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

void check_rows(const Table& inputs, const Matrix& result, Index first, Index count) {
  for (Index row = first; row < first + count; ++row)
    require_finite_outputs(inputs, row, result.row(row));
}

// On all threads, a few rows at a time. Sparse rows stay so if one layer takes them.
template <class T>
void map_rows(Context& context, const ModelState& state, const MemberKernels<T>& kernels,
              const Table& inputs, Computed wanted, Matrix& result) {
  const EncodedTable table(state.encoder, inputs);
  const RowSet rows{inputs.rows()};
  const bool sparse = table.is_sparse() && kernels.size() == 1 && kernels[0].layer() != nullptr;
  const Array<T> base_sums = sparse ? kernels[0].layer()->sums_at(table.base()) : Array<T>();

  Index tile = 1;
  for (const Member& member : state.members)
    tile = std::max(tile, dynamic_cast<const RowMap&>(*member.map).rows_in_task());
  const auto map_range = [&](Index begin, Index end) {
    const Index most = std::min(end - begin, tile);
    const Array<T> buffer(sparse ? 0 : most, table.width());
    const Array<double> sums(most, state.outputs());
    const Array<float> scratch(1, scratch_size(kernels));
    SparseBlock<T> block;
    for (Index first = begin; first < end; first += most) {
      const View<double> out = view_of(result).row_range(first, std::min(most, end - first));
      const auto compute = [&](const auto& x) {
        const std::span spare(scratch.data, scratch.row(1));
        if (wanted == Computed::features) return kernels[0].features(x, out, spare);
        sum_members(state, kernels, x, out, sums.row_range(0, out.rows), spare);
      };
      if (sparse) {
        table.read(rows, first, out.rows, block);
        compute(cpu::SparseInputs<T>{block, base_sums.data});
      } else {
        table.read<T>(rows, first, buffer.row_range(0, out.rows));
        compute(In<T>(buffer.row_range(0, out.rows)));
      }
      check_rows(inputs, result, first, out.rows);
    }
  };

  // A task is long enough to be worth handing to a thread, and a round short enough to cancel.
  const Index work = 1 + state.info.neurons * (table.width() + 16 + state.outputs());
  const Index grain = round_up((Index{1} << 22) / work + 1, tile);
  const Index round =
      grain * context.threads() * std::max<Index>(1, (Index{1} << 30) / (grain * work));
  for (Index start = 0; start < rows.count; start += round) {
    context.report("predicting", static_cast<double>(start) / static_cast<double>(rows.count));
    context.pool().run_ranges(std::min(round, rows.count - start), grain,
                              [&](Index offset, Index count, int /*worker*/) {
                                map_range(start + offset, start + offset + count);
                              });
  }
}

// Stages are looked up and not multiplied, so they stay on the host.
void add_on_host(ThreadPool& pool, const Member& member, const EncodedTable& table,
                 View<double> result) {
  const MemberKernel<float> kernel(member, table.width());
  const Index tile = dynamic_cast<const RowMap&>(*member.map).rows_in_task();
  pool.run_ranges(result.rows, tile, [&](Index first, Index count, int /*worker*/) {
    const Array<float> x(count, table.width());
    const Array<double> sums(count, result.cols);
    std::vector<float> scratch(kernel.scratch_size());
    table.read<float>({result.rows}, first, x);
    kernel.sums(x, sums, scratch);
    member.add_outputs(sums, result.row_range(first, count));
  });
}

template <class T>
void add_member(Backend<T>& backend, const Member& member, const EncodedTable& table,
                Computed wanted, View<double> result) {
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
    if (wanted == Computed::features) {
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

// Through the operations of the context's back end. The CPU has a faster way, which never stores
// a layer's features.
void compute_on_device(Context& context, const ModelState& state, const Table& inputs,
                       Computed wanted, View<double> result) {
  const EncodedTable table(state.encoder, inputs);
  for (Index i = 0; i < result.rows && wanted == Computed::outputs; ++i)
    std::copy_n(state.intercepts.data(), result.cols, result.row(i));
  const auto run = [&]<class T>(const MemberKernels<T>& /*kernels*/) {
    const auto backend = make_backend<T>(context);
    for (const Member& member : state.members) {
      if (member.map->neurons() < member.map->width()) {
        add_on_host(context.pool(), member, table, result);
      } else {
        add_member(*backend, member, table, wanted, result);
      }
    }
  };
  std::visit(run, state.kernels);
}

Matrix compute(Context& context, const ModelState& state, const Table& inputs, Computed wanted) {
  if (const auto* map = state.map_as<SequenceMap>())
    return wanted == Computed::features ? map->features(context, state, inputs)
                                        : map->outputs(context, state, inputs);
  Matrix result(inputs.rows(), wanted == Computed::features ? state.info.neurons : state.outputs());
  if (context.on_gpu()) {
    compute_on_device(context, state, inputs, wanted, view_of(result));
    check_rows(inputs, result, 0, result.rows());
  } else {
    std::visit(
        [&](const auto& kernels) { map_rows(context, state, kernels, inputs, wanted, result); },
        state.kernels);
  }
  return result;
}

}  // namespace

void require_finite_outputs(const Table& inputs, Index row, std::span<const double> outputs) {
  if (!all_finite(outputs)) fail<DataError>("{}: {}", inputs.place(row), kOverflow);
}

void require_finite_outputs(std::span<const double> outputs) {
  if (!all_finite(outputs)) fail<DataError>("{}", kOverflow);
}

Matrix sum_model(Context& context, const ModelState& state, const Table& inputs) {
  return compute(context, state, inputs, Computed::outputs);
}

Matrix predict(Context& context, const ModelState& state, const Table& inputs) {
  Matrix outputs = sum_model(context, state, inputs);
  respond(state, view_of(outputs));
  if (state.loss->link() == Loss::Link::log) check_rows(inputs, outputs, 0, outputs.rows());
  return outputs;
}

Matrix Model::predict(const Table& inputs, const Options& options, const Monitor& monitor,
                      const Table& exposure) const {
  require_readout(*state_);
  require_same_units(state_->encoder, inputs);
  check_exposure(*state_->loss, inputs, exposure, {inputs.rows()});
  Context context(options, monitor);
  Matrix outputs = randlearn::predict(context, *state_, inputs);
  for (Index row = 0; row < exposure.rows(); ++row) {
    outputs(row, 0) *= exposure[0].number(row);
    require_finite_outputs(inputs, row, outputs.row(row));
  }
  return outputs;
}

Matrix Model::features(const Table& inputs, const Options& options, const Monitor& monitor) const {
  if (state_->only() == nullptr)
    fail<UsageError>("a model of the `method` {} has no single hidden layer",
                     method_kind(info().options).name);
  Context context(options, monitor);
  return compute(context, *state_, inputs, Computed::features);
}

}  // namespace randlearn
