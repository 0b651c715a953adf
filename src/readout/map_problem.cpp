#include "readout/map_problem.h"

#include <cmath>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/layer_kernel.h"

namespace randlearn {
namespace {

// The shift is the features' mean on a few rows, which is all that centring needs.
void measure_features(Problem::Facts& facts, const EncodedTable& table, const RowMap& map,
                      const RowSet& rows) {
  const Index count = std::min<Index>(rows.count, 48);
  Positions positions;
  for (Index i = 0; i < count; ++i) positions.push_back(rows.count * i / count);
  const RowSet sample = rows.subset(positions);
  const Array<double> inputs(count, table.width());
  table.read<double>(sample, 0, inputs);

  facts.shift.assign(map.width(), 0);
  const Array<double> features(count, map.width());
  if (const Layer* layer = map.layer()) {
    const double one = 1;
    cpu::layer_features<double>(cpu::PackedLayer<double>(*layer), inputs, facts.shift.data(),
                                {&one, count, 1, 0}, features);
  } else {
    convert(map(converted<float>(inputs)), features);
  }
  const double total = sample.total_weight();
  for (Index i = 0; i < count; ++i) {
    const double share = sample.weight(i) / total;
    for (Index j = 0; j < map.width(); ++j) {
      facts.shift[j] += share * features(i, j);
      facts.magnitude += share * features(i, j) * features(i, j);
    }
  }
}

Problem::Facts facts_of(const Training& training, const RowMap& map, const RowSet& rows) {
  Problem::Facts facts{.rows = rows.count,
                       .scales = training.targets.scales(),
                       .weights = rows.weights,
                       .costly = MapProblem::is_costly(map),
                       .least_values = map.least_values()};
  const double mean = rows.total_weight() / static_cast<double>(rows.count);
  for (double& weight : facts.weights) weight /= mean;
  measure_features(facts, training.table, map, rows);
  return facts;
}

}  // namespace

template <class T>
class MapProblem::Filler {
 public:
  static DesignPtr<T> design(const MapProblem& problem, Backend<T>& backend,
                             const Positions& positions) {
    const Facts& facts = problem.facts();
    const Index rows = positions.empty() ? problem.rows_.count : std::ssize(positions);
    // Inputs count for more, so that a block of them fits a GPU's buffers for copies.
    const Index widest =
        std::max(facts.features() + 1 + facts.outputs(),
                 stays_sparse(problem, backend) ? 0 : 10 * problem.training_.table.width());
    const Index block_rows = even_blocks(rows, backend.block_rows(widest));
    auto filler = std::make_shared<Filler>(problem, backend, positions, block_rows);
    const bool on_host = !backend.context().on_gpu();
    return std::make_shared<Design<T>>(
        backend,
        typename Design<T>::Shape{rows, facts.features(), facts.outputs(), block_rows, on_host},
        [filler, on_host](Index first, View<T> out) {
          return on_host ? filler->fill_piece(first, out) : filler->fill_block(first, out);
        });
  }

  Filler(const MapProblem& problem, Backend<T>& backend, const Positions& positions,
         Index block_rows)
      : problem_(problem),
        backend_(backend),
        positions_(positions),
        subset_(problem.rows_.subset(positions)),
        shift_(backend.upload(converted<T>(view_of(problem.facts().shift)))) {
    if (stays_sparse(problem, backend)) {
      base_sums_ = packed_.emplace(*problem.map_->layer()).sums_at(problem.training_.table.base());
    } else if (!backend.context().on_gpu()) {
      serial_backend_ = cpu::make_backend<T>(serial_);
      kernel_ = prepare(*serial_backend_, *problem.map_);
    } else {
      kernel_ = prepare(backend, *problem.map_);
      staged_ =
          Array<T>(block_rows, problem.training_.table.width() + 1 + problem.facts().outputs());
      arrived_ = backend.allocate(staged_.rows, staged_.cols);
    }
  }

 private:
  static bool stays_sparse(const MapProblem& problem, Backend<T>& backend) {
    return problem.training_.table.is_sparse() && problem.map_->layer() != nullptr &&
           problem.encoded_.rows == 0 && !backend.context().on_gpu();
  }

  [[nodiscard]] const RowSet& rows() const { return positions_.empty() ? problem_.rows_ : subset_; }

  [[nodiscard]] Index position(Index row) const {
    return positions_.empty() ? row : positions_[row];
  }

  // On the calling thread, in host memory.
  void fill_piece(Index first, View<T> out) const {
    const View<T> features = out.col_range(0, problem_.map_->width());
    const View<T> tail = out.col_range(features.cols, out.cols - features.cols);
    write_tail(first, tail);
    if (packed_) {
      SparseBlock<T> inputs;
      problem_.training_.table.read(rows(), first, out.rows, inputs);
      return cpu::layer_features<T>(*packed_, cpu::SparseInputs<T>{inputs, base_sums_.data},
                                    shift_.data, tail.col_range(0, 1), features);
    }
    const Array<T> inputs(out.rows, problem_.training_.table.width());
    write_inputs(first, inputs);
    kernel_->apply(inputs, shift_, tail.col_range(0, 1), features);
  }

  void fill_block(Index first, View<T> block) const {
    const Index inputs = problem_.training_.table.width();
    const Index features = problem_.map_->width();
    backend_.context().pool().run_ranges(
        block.rows, 64 + 8192 / staged_.cols, [&](Index row, Index count, int /*worker*/) {
          const View<T> out = staged_.row_range(row, count);
          write_inputs(first + row, out.col_range(0, inputs));
          write_tail(first + row, out.col_range(inputs, out.cols - inputs));
        });
    const View<T> arrived = arrived_.row_range(0, block.rows);
    backend_.template copy<T>(staged_.row_range(0, block.rows), arrived);
    kernel_->apply(arrived.col_range(0, inputs), shift_, arrived.col_range(inputs, 1),
                   block.col_range(0, features));
    backend_.template copy<T>(arrived.col_range(inputs, arrived.cols - inputs),
                              block.col_range(features, block.cols - features));
  }

  void write_inputs(Index first, View<T> out) const {
    if (problem_.encoded_.rows == 0)
      return problem_.training_.table.template read<T>(rows(), first, out);
    for (Index i = 0; i < out.rows; ++i)
      std::copy_n(problem_.encoded_.row(position(first + i)), out.cols, out.row(i));
  }

  // Writes rows of [√weight | √weight · standardised targets].
  void write_tail(Index first, View<T> out) const {
    const Targets& targets = problem_.training_.targets;
    for (Index i = 0; i < out.rows; ++i) {
      const double root = std::sqrt(problem_.facts().weight(position(first + i)));
      out(i, 0) = static_cast<T>(root);
      for (Index k = 0; k < targets.outputs(); ++k)
        out(i, 1 + k) = static_cast<T>(root * targets.standardised(rows()[first + i], k));
    }
  }

  const MapProblem& problem_;
  Backend<T>& backend_;
  Positions positions_;
  RowSet subset_;
  Array<T> shift_;
  std::optional<cpu::PackedLayer<T>> packed_;  // with the next, for sparse rows
  Array<T> base_sums_;
  Context serial_ = Context::serial();  // whose kernels any number of threads may run at once
  std::unique_ptr<Backend<T>> serial_backend_;
  std::unique_ptr<LayerKernel<T>> kernel_;
  Array<T> staged_;  // with the next, for the way to a device
  Array<T> arrived_;
};

MapProblem::MapProblem(const Training& training, RowMapPtr map, RowSet rows, In<float> encoded)
    : Problem(facts_of(training, *map, rows)),
      training_(training),
      map_(std::move(map)),
      rows_(std::move(rows)),
      encoded_(encoded) {}

DesignPtr<float> MapProblem::design(Backend<float>& backend, const Positions& positions) const {
  return Filler<float>::design(*this, backend, positions);
}

DesignPtr<double> MapProblem::design(Backend<double>& backend, const Positions& positions) const {
  return Filler<double>::design(*this, backend, positions);
}

}  // namespace randlearn
