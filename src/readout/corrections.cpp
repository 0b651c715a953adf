#include "readout/corrections.h"

#include <cmath>
#include <numeric>

#include "backend/cpu/histogram_kernel.h"
#include "linalg/factor.h"
#include "readout/leaf_values.h"

namespace randlearn {
namespace {

constexpr Index kBinnedAtOnce = 1 << 15;

// A sweep over the stages takes so many of Newton's steps in all, each of at most that share.
constexpr double kStepsInSweep = 60;
constexpr double kLongestShare = 0.3;
constexpr double kLeafPenalty = 5;  // in rows

constexpr Index kGramRowsForFeature = 30;
constexpr Index kLeastGramRows = 10'000;
constexpr double kDamping = 3e-6;  // of the mean diagonal, which is above the rounding of float32

double sum_of(In<float> values, Index row) {
  return std::accumulate(values.row(row), values.row(row) + values.cols, 0.0);
}

Array<std::uint8_t> bins_of(ThreadPool& pool, const Binning& binning, const SlopedRows& all,
                            Index first, Index count) {
  auto bins = Array<std::uint8_t>::zeros(binning.width(), round_up(count, cpu::kStageLanes));
  pool.run_ranges(count, Binning::kTile, [&](Index offset, Index some, int /*worker*/) {
    const Array<float> x(some, all.table.width());
    std::vector<float> scratch(binning.scratch_size());
    all.table.read<float>(all.rows, first + offset, x);
    binning.apply(x, bins.col_range(offset, some), scratch);
  });
  return bins;
}

Matrix gradient_of_stages(Context& context, const Stages& map, const SlopedRows& all) {
  const In<float> gradients = all.slopes.gradients;
  const std::vector<float> ones(kBinnedAtOnce, 1);
  Matrix sums(gradients.rows, map.width());
  for (Index first = 0; first < all.rows.count; first += kBinnedAtOnce) {
    context.report("", 0);
    const Array<std::uint8_t> bins = bins_of(context.pool(), map.binning(), all, first,
                                             std::min(kBinnedAtOnce, all.rows.count - first));
    const Array<float> pulls(gradients.rows, 2 * bins.cols);
    for (Index k = 0; k < pulls.rows; ++k) {
      cpu::weigh_pulls(std::span(ones).first(bins.cols), &gradients(k, first), ones.data(),
                       pulls.row(k));
    }
    context.pool().run_ranges(map.neurons(), 16, [&](Index start, Index count, int /*worker*/) {
      std::vector<std::uint8_t> leaves(bins.cols);
      for (Index s = start; s < start + count; ++s) {
        const Index size = std::ssize(map.stage(s)) + 1;
        cpu::find_leaves(map.stage(s), bins, leaves.data());
        for (Index k = 0; k < pulls.rows; ++k) {
          const LeafPulls own = sum_leaves(pulls.row(k), leaves, size);
          for (Index leaf = 0; leaf < size; ++leaf)
            sums(k, map.first_leaf(s) + leaf) += own[leaf].gradient;
        }
      }
    });
  }
  return sums;
}

// One stage after another takes a part of what is left of the gradient, as when they were drawn.
Matrix sweep_stages(Context& context, const Stages& map, const SlopedRows& all, Loss::Link link,
                    const Matrix& gradient) {
  const In<float> curvatures = all.slopes.curvatures;
  const Array<std::uint8_t> bins = bins_of(context.pool(), map.binning(), all, 0, all.rows.count);
  const Directions directions = map.binning().variables().directions(all.table.directions());
  const double rate = std::min(kLongestShare, kStepsInSweep / static_cast<double>(map.neurons()));
  const std::vector<float> ones(bins.cols, 1);
  Matrix change(gradient.rows(), map.width());
  context.pool().run(change.rows(), [&](Index k, int /*worker*/) {
    const double usual = sum_of(curvatures, k) / static_cast<double>(all.rows.count);
    std::vector<float> moved(bins.cols);
    std::vector<float> pulls(2 * bins.cols);
    std::vector<std::uint8_t> leaves(bins.cols);
    for (Index s = 0; s < map.neurons(); ++s) {
      const Index size = std::ssize(map.stage(s)) + 1;
      cpu::find_leaves(map.stage(s), bins, leaves.data());
      cpu::weigh_pulls({curvatures.row(k), moved.size()}, moved.data(), ones.data(), pulls.data());
      LeafPulls sums = sum_leaves(pulls.data(), leaves, size);
      for (Index leaf = 0; leaf < size; ++leaf)
        sums[leaf].gradient += static_cast<float>(gradient(k, map.first_leaf(s) + leaf));
      const LeafValues values =
          solve_leaves(map.stage(s), sums, {rate, kLeafPenalty * usual + 1e-30, link, directions});
      cpu::add_leaves(values, size, leaves.data(), moved);
      std::copy_n(values.begin(), size, &change(k, map.first_leaf(s)));
    }
  });
  return change;
}

// Calls `visit(first, features)` for blocks of the first rows on the back end, each row times its
// factor.
template <class Visit>
void for_features(Backend<float>& backend, const RowMap& map, const SlopedRows& all,
                  std::span<const float> factors, const Visit& visit) {
  const Index rows = std::ssize(factors);
  const Index step = std::min(rows, backend.block_rows(std::max(map.width(), all.table.width())));
  const auto kernel = prepare(backend, map);
  const Array<float> no_shift = backend.upload(Array<float>::zeros(1, map.width()));
  const Array<float> features = backend.allocate(step, map.width());
  for (Index first = 0; first < rows; first += step) {
    backend.context().report("", 0);
    const Index count = std::min(step, rows - first);
    Array<float> x(count, all.table.width());
    backend.context().pool().run_ranges(count, 256, [&](Index row, Index some, int /*worker*/) {
      all.table.read<float>(all.rows, first + row, x.row_range(row, some));
    });
    const Array<float> inputs = backend.from_host(std::move(x));
    const Array<float> scales = backend.upload({&factors[first], count, 1, 1});
    kernel->apply(inputs, no_shift, scales, features.row_range(0, count));
    visit(first, features.row_range(0, count));
    backend.wait();
  }
}

Matrix gradient_of_neurons(Context& context, const RowMap& map, const SlopedRows& all) {
  const auto backend = make_backend<float>(context);
  const In<float> gradients = all.slopes.gradients;
  Array<double> sums = backend->allocate<double>(gradients.rows, map.width());
  for_features(*backend, map, all, std::vector<float>(all.rows.count, 1),
               [&](Index first, In<float> features) {
                 Array<float> some(features.rows, gradients.rows);
                 transpose(gradients.col_range(first, features.rows), some);
                 const Array<float> there = backend->from_host(std::move(some));
                 backend->accumulate(there, features, sums, first > 0);
                 backend->wait();
               });
  return matrix_of(backend->to_host(std::move(sums)));
}

// The outputs share one Gram matrix, of the first rows, whose curvature is the sum of theirs.
Corrector corrector_of_neurons(Context& context, const RowMap& map, const SlopedRows& all) {
  const In<float> curvatures = all.slopes.curvatures;
  std::vector<float> roots(
      std::min(all.rows.count, std::max(kLeastGramRows, kGramRowsForFeature * map.width())));
  double summed = 0;
  for (Index i = 0; i < std::ssize(roots); ++i) {
    for (Index k = 0; k < curvatures.rows; ++k) roots[i] += curvatures(k, i);
    summed += std::exchange(roots[i], std::sqrt(roots[i]));
  }
  const auto backend = make_backend<float>(context);
  Array<double> gram = backend->allocate<double>(map.width(), map.width());
  for_features(*backend, map, all, roots, [&](Index first, In<float> features) {
    backend->accumulate(features, features, gram, first > 0);
  });
  const auto factor = std::make_shared<const Array<double>>(backend->to_host(std::move(gram)));
  double mean = 0;
  for (Index j = 0; j < map.width(); ++j)
    mean += (*factor)(j, j) / static_cast<double>(map.width());
  for (Index j = 0; j < map.width(); ++j) (*factor)(j, j) += kDamping * mean;
  if (!linalg::cholesky(context, *factor)) return {};
  return [factor, curvatures, summed](Context& /*context*/, Matrix change) {
    linalg::cholesky_solve(*factor, view_of(change));
    for (Index k = 0; k < change.rows(); ++k) {
      const double scale = -summed / (sum_of(curvatures, k) + 1e-30);
      for (double& value : change.row(k)) value *= scale;
    }
    return change;
  };
}

}  // namespace

Matrix gradient_of(Context& context, const RowMap& map, const SlopedRows& rows) {
  if (map.width() == 0) return {rows.slopes.gradients.rows, 0};
  const auto* stages = dynamic_cast<const Stages*>(&map);
  return stages != nullptr ? gradient_of_stages(context, *stages, rows)
                           : gradient_of_neurons(context, map, rows);
}

Corrector corrector_for(Context& context, const RowMap& map, const SlopedRows& rows,
                        Loss::Link link) {
  if (map.width() == 0) return {};
  if (const auto* stages = dynamic_cast<const Stages*>(&map)) {
    return [stages, &rows, link](Context& own, const Matrix& gradient) {
      return sweep_stages(own, *stages, rows, link, gradient);
    };
  }
  return rows.table.directions().empty() ? corrector_of_neurons(context, map, rows) : Corrector();
}

}  // namespace randlearn
