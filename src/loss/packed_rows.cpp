#include "loss/packed_rows.h"

#include <cmath>

namespace randlearn {
namespace {

constexpr Index kRowsAtOnce = 512;

}  // namespace

// Under a log link, a change of the targets' unit only scales the loss. So they get one in which
// float32 holds them.
PackedRows::PackedRows(const Loss& loss, const Responses& responses,
                       std::span<const double> constant, Index first, Index count, Index lanes)
    : weights(round_up(count, lanes)),
      targets_(responses.outputs(), std::ssize(weights)),
      starts_(targets_.rows, targets_.cols) {
  const double level = loss.link() == Loss::Link::log ? constant[0] + responses.offsets[0] : 0;
  const double unit = std::exp(level);
  std::copy_n(responses.weights.begin() + first, count, weights.begin());
  for (Index k = 0; k < outputs(); ++k) {
    for (Index i = 0; i < rows(); ++i) {
      const Index row = first + std::min(i, count - 1);
      targets_(k, i) = static_cast<float>(responses.targets(row, k) / unit);
      starts_(k, i) = static_cast<float>(constant[k] + responses.offsets[row] - level);
    }
  }
}

double PackedRows::slopes(const Loss& loss, In<float> sums, const float* factors,
                          const Visit& visit) const {
  const Array<float> room(2 * outputs() + 1, std::min(kRowsAtOnce, rows()));
  double total = 0;
  for (Index first = 0; first < rows(); first += kRowsAtOnce) {
    const Index count = std::min(kRowsAtOnce, rows() - first);
    const Loss::Rows some{targets_.col_range(first, count), sums.col_range(first, count),
                          room.corner(outputs(), count),
                          room.row_range(outputs(), outputs()).col_range(0, count),
                          factors != nullptr ? room.row(2 * outputs()) : nullptr};
    loss.slopes(some);
    if (factors != nullptr) total += dot<float>(some.values, factors + first, count);
    visit(first, some.gradients, some.curvatures);
  }
  return total;
}

}  // namespace randlearn
