#include "data/row_sampler.h"

#include <numbers>
#include <numeric>

#include "random/stream.h"

namespace randlearn {

void RowSampler::line_up(ThreadPool& pool) {
  std::vector<double> direction(table_.width());
  Stream stream(0, Purpose::row_order, 0);
  for (double& value : direction) value = stream.normal();

  line_.resize(rows_.count);
  const auto dense = [&](Index first, Index count, int /*worker*/) {
    const Array<double> inputs(count, table_.width());
    table_.read<double>(rows_, first, inputs);
    for (Index i = 0; i < count; ++i) {
      line_[first + i] = {
          std::inner_product(direction.begin(), direction.end(), inputs.row(i), 0.0), first + i};
    }
  };
  const auto sparse = [&](Index first, Index count, int /*worker*/) {
    SparseBlock<double> block;
    table_.read(rows_, first, count, block);
    for (Index i = 0; i < count; ++i) {
      line_[first + i] = {0, first + i};
      for (Index at = block.starts[i]; at < block.starts[i + 1]; ++at)
        line_[first + i].first += direction[block.inputs[at]] * block.changes[at];
    }
  };
  if (table_.is_sparse()) {
    pool.run_ranges(rows_.count, 512, sparse);
  } else {
    pool.run_ranges(rows_.count, table_.rows_at_once(512), dense);
  }
  std::sort(line_.begin(), line_.end());
  double total = 0;
  for (auto& [key, position] : line_) key = total += rows_.weight(position);
}

RowSet RowSampler::pick(ThreadPool& pool, Index count, std::uint64_t seed) {
  std::call_once(lined_up_, [&] { line_up(pool); });
  RowSet picks{count};
  double quantile = Stream(seed, Purpose::row_order, 1).uniform();
  for (Index i = 0; i < count; ++i) {
    quantile = std::fmod(quantile + std::numbers::phi, 1.0);  // spreads evenly at any length
    const std::pair<double, Index> wanted(quantile * line_.back().first, 0);
    picks.indices.push_back(
        rows_[std::lower_bound(line_.begin(), line_.end() - 1, wanted)->second]);
  }
  return picks;
}

Matrix RowSampler::pick_inputs(ThreadPool& pool, Index count, std::uint64_t seed) {
  Matrix inputs(count, table_.width());
  table_.read<double>(pick(pool, count, seed), 0, view_of(inputs));
  return inputs;
}

}  // namespace randlearn
