#include "data/effects/linear_term.h"

#include "data/values.h"
#include "linalg/blas.h"
#include "linalg/factor.h"
#include "random/stream.h"

namespace randlearn::effects {
namespace {

constexpr Index kMostLinearInputs = 128;
constexpr Index kScreenedRows = 1000;
constexpr Index kRowsAtOnce = 256;

// The inputs have about one variance, so their products with the aims rank them.
std::vector<Index> chosen_inputs(const EncodedTable& table, const Parts& parts,
                                 const std::vector<LaneVector>& aims) {
  if (table.width() <= kMostLinearInputs) return vector_of(table.width(), std::identity());
  const Array<float> sums = Array<float>::zeros(std::ssize(aims), table.width());
  const Array<float> x(1, table.width());
  for (const Index i : spread_sample(parts.count(), std::min(parts.count(), kScreenedRows), 0)) {
    table.read<float>(parts.rows, i, x);
    for (Index k = 0; k < sums.rows; ++k)
      add_multiple(parts.weights[i] * aims[k][i][kFullFit], x.data, sums.row(k), x.cols);
  }
  std::vector<double> ranks(table.width());
  for (Index at = 0; at < sums.rows * sums.cols; ++at)
    ranks[at % sums.cols] -= std::pow(sums.data[at], 2);
  std::vector<Index> order = rising_order(ranks);
  order.resize(kMostLinearInputs);
  return order;
}

}  // namespace

LinearTerm::LinearTerm(Context& context, const EncodedTable& table, const Parts& parts,
                       const std::vector<LaneVector>& aims)
    : parts_(parts),
      roots_(vector_of(parts.count(), [&](Index i) { return std::sqrt(parts.weights[i]); })) {
  const std::vector<Index> inputs = chosen_inputs(table, parts, aims);
  const Index width = std::ssize(inputs);
  x_ = Array<float>(parts.count(), width + 1);
  context.pool().run_ranges(parts.count(), table.rows_at_once(kRowsAtOnce),
                            [&](Index first, Index count, int /*worker*/) {
                              const Array<float> all(count, table.width());
                              table.read<float>(parts.rows, first, all);
                              for (Index i = first; i < first + count; ++i) {
                                for (Index j = 0; j < width; ++j)
                                  x_(i, j) = roots_[i] * all(i - first, inputs[j]);
                                x_(i, width) = roots_[i];
                              }
                            });
  // As if the inputs explained half of the variance, and well above the rounding of the sums.
  penalty_ = static_cast<double>(width) + 1e-4 * static_cast<double>(parts.count());
  coefficients_.assign(aims.size(), Matrix(kLanes, x_.cols));
  factorise(context);
}

void LinearTerm::factorise(Context& context) {
  const Index width = x_.cols;
  const Array<float> grams = Array<float>::zeros(kParts * width, width);
  context.pool().run(kParts, [&](Index part, int /*worker*/) {
    const Index count = parts_.starts[part + 1] - parts_.starts[part];
    if (count > 0)
      linalg::gram_lower<float>(x_.row_range(parts_.starts[part], count),
                                grams.row_range(part * width, width));
  });
  for (Index lane = 0; lane < kLanes; ++lane) {
    Array<double> sum = Array<double>::zeros(width, width);
    for (Index part = 0; part < kParts; ++part) {
      for (Index at = 0; at < width * width; ++at)
        sum.data[at] += parts_.learners[part][lane] * grams.row(part * width)[at];
    }
    for (Index j = 0; j < width; ++j) sum(j, j) += penalty_;
    if (linalg::cholesky(context, sum)) factors_[lane] = std::move(sum);
  }
}

void LinearTerm::refit(ThreadPool& pool, Index output, LaneVector& residuals) {
  const Index width = x_.cols;
  const auto for_blocks = [&](const auto& visit) {
    pool.run(kParts, [&](Index part, int /*worker*/) {
      std::array<Lanes, kRowsAtOnce> block{};
      for (Index first = parts_.starts[part]; first < parts_.starts[part + 1];
           first += kRowsAtOnce) {
        const Index count = std::min(kRowsAtOnce, parts_.starts[part + 1] - first);
        visit(part, first, block,
              View<float>{reinterpret_cast<float*>(block.data()), count, kLanes, kLanes});
      }
    });
  };
  const Array<float> sums = Array<float>::zeros(kParts * width, kLanes);
  for_blocks([&](Index part, Index first, auto& block, View<float> view) {
    for (Index i = 0; i < view.rows; ++i) block[i] = roots_[first + i] * residuals[first + i];
    linalg::multiply_tn<float>(x_.row_range(first, view.rows), view,
                               sums.row_range(part * width, width), true);
  });

  const Array<float> steps = Array<float>::zeros(width, kLanes);
  for (Index lane = 0; lane < kLanes; ++lane) {
    if (factors_[lane].empty()) continue;
    const std::span<double> coefficients = coefficients_[output].row(lane);
    std::vector<double> step =
        vector_of(width, [&](Index j) { return -penalty_ * coefficients[j]; });
    for (Index at = 0; at < sums.rows; ++at)
      step[at % width] += parts_.learners[at / width][lane] * sums(at, lane);
    linalg::cholesky_solve(factors_[lane], view_of(step));
    for (Index j = 0; j < width; ++j)
      coefficients[j] += steps(j, lane) = static_cast<float>(step[j]);
  }

  for_blocks([&](Index /*part*/, Index first, auto& block, View<float> view) {
    linalg::multiply<float>(x_.row_range(first, view.rows), steps, view);
    for (Index i = 0; i < view.rows; ++i) residuals[first + i] -= 1 / roots_[first + i] * block[i];
  });
}

}  // namespace randlearn::effects
