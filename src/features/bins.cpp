#include "features/bins.h"

#include <hwy/contrib/sort/vqsort.h>

#include <bit>
#include <cmath>

namespace randlearn {
namespace {

constexpr Index kMostSortedRows = 1 << 14;
constexpr Index kMostSortedValues = 1 << 20;

// Of a bin's due, the share that goes by its length and not by its rows. A long tail has few rows
// but may hold most of the error.
constexpr double kLengthShare = 0.3;

// No value counts for more than a bin, so that a common one leaves the other bins to the rest.
Edges edges_of(std::span<const float> sorted) {
  Edges middles;
  std::vector<double> dues;
  const double most = 1.0 / kMostEdges;
  const double row = (1 - kLengthShare) / static_cast<double>(sorted.size());
  const double length = kLengthShare / (double{sorted.back()} - sorted.front() + 1e-30);
  double left = 0;
  for (std::size_t start = 0, i = 1; i < sorted.size(); ++i) {
    const double gap = double{sorted[i]} - sorted[i - 1];
    // A variable that is a sum of inputs may round otherwise on another machine.
    if (gap <= 1e-6 * std::abs(sorted[i])) continue;
    middles.push_back(static_cast<float>(sorted[i - 1] + gap / 2));
    left += dues.emplace_back(
        std::min(most, row * static_cast<double>(i - std::exchange(start, i)) + length * gap));
  }
  if (std::ssize(middles) <= kMostEdges) return middles;
  Edges edges;
  double due = 0;
  for (std::size_t i = 0; i < middles.size() && std::ssize(edges) < kMostEdges; ++i) {
    due += dues[i];
    if (due * static_cast<double>(kMostEdges - std::ssize(edges)) < left * (1 - 1e-9)) continue;
    edges.push_back(middles[i]);
    left -= std::exchange(due, 0);
  }
  return edges;
}

// As `find_bins`, and likewise without a branch.
std::uint8_t bin_of(const Edges& padded, float value) {
  std::size_t below = 0;
  for (std::size_t half = (padded.size() + 1) / 2; half > 0; half /= 2)
    below += half * static_cast<std::size_t>(value > padded[below + half - 1]);
  return static_cast<std::uint8_t>(below);
}

}  // namespace

Binning::Binning(Variables variables, std::vector<Edges> edges)
    : variables_(std::move(variables)), edges_(std::move(edges)), padded_(edges_) {
  for (Edges& own : padded_) own.resize(std::bit_ceil(own.size() + 1) - 1, HUGE_VALF);
}

Binning Binning::fit(ThreadPool& pool, Variables variables, In<float> x) {
  const Index count =
      std::min({x.rows, kMostSortedRows, 2000 + kMostSortedValues / (variables.width() + 1)});
  const Array<float> columns(variables.width(), count);
  pool.run_ranges(count, kTile, [&](Index first, Index some, int /*worker*/) {
    transpose(variables(x.row_range(x.rows - count + first, some)), columns.col_range(first, some));
  });
  const std::vector<hwy::Sorter> sorters(pool.threads());
  std::vector<Edges> edges(columns.rows);
  pool.run(columns.rows, [&](Index j, int worker) {
    sorters[worker](columns.row(j), count, hwy::SortAscending());
    edges[j] = edges_of({columns.row(j), columns.row(j + 1)});
  });
  return {std::move(variables), std::move(edges)};
}

void Binning::apply(In<float> x, View<std::uint8_t> bins, std::span<float> scratch) const {
  for (Index first = 0; first < x.rows; first += kTile) {
    const Index rows = std::min(kTile, x.rows - first);
    const View<float> values{&scratch[kTile], rows, width(), width()};
    const std::span<float> column = scratch.first(round_up(rows, cpu::kStageLanes));
    variables_.apply(x.row_range(first, rows), values, {});
    std::ranges::fill(column, 0.0F);
    for (Index j = 0; j < width(); ++j) {
      if (edges_[j].empty()) continue;
      if (rows == 1) {
        bins(j, first) = bin_of(padded_[j], values(0, j));
        continue;
      }
      for (Index i = 0; i < rows; ++i) column[i] = values(i, j);
      cpu::find_bins(padded_[j], column, &bins(j, first));
    }
  }
}

BinnedRows::BinnedRows(ThreadPool& pool, Variables variables, In<float> x, const Directions& inputs)
    : binning(Binning::fit(pool, std::move(variables), x)),
      bins(Array<std::uint8_t>::zeros(binning.width(), round_up(x.rows, cpu::kStageLanes))),
      directions(binning.variables().directions(inputs)) {
  const Array<float> scratch(pool.threads(), binning.scratch_size());
  pool.run_ranges(x.rows, 2 * Binning::kTile, [&](Index first, Index count, int worker) {
    binning.apply(x.row_range(first, count), bins.col_range(first, count),
                  {scratch.row(worker), scratch.row(worker + 1)});
  });
}

}  // namespace randlearn
