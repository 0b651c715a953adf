#include "model/background.h"

#include <cmath>

#include "data/values.h"
#include "random/stream.h"

namespace randlearn {
namespace {

constexpr Index kWidestBackground = 4096;
constexpr Index kRealRows = 256;
constexpr Index kMadeUpRows = 80;
constexpr Index kNeighbours = 5;

// Each column comes from another of the rows that lie nearest to the one at `centre`.
void make_up(const Encoder& encoder, In<double> real, Index centre, double* out) {
  auto near = vector_of(real.rows, [&](Index i) {
    const double square = dot(real.row(i), real.row(i), real.cols) -
                          2 * dot(real.row(i), real.row(centre), real.cols);
    return std::pair(std::isnan(square) ? HUGE_VAL : square, i);
  });
  const Index neighbours = std::min(kNeighbours, real.rows);
  std::partial_sort(near.begin(), near.begin() + neighbours, near.end());
  Index first = 0;
  Index turn = centre;
  for (const ColumnCode& code : encoder.columns) {
    if (!code.used) continue;
    std::copy_n(real.row(near[turn++ % neighbours].second) + first, code.width(), out + first);
    first += code.width();
  }
}

// Of the first output, without its intercept.
std::vector<double> first_sums(const ModelParts& parts, In<double> rows) {
  const Array<float> x = converted<float>(rows);
  const Array<double> sums(x.rows, parts.outputs());
  const Array<double> all = Array<double>::zeros(x.rows, parts.outputs());
  for (const Member& member : parts.members) {
    const MemberKernel<float> kernel(member, x.cols);
    std::vector<float> scratch(kernel.scratch_size());
    kernel.sums(x, sums, scratch);
    member.add_outputs(sums, all);
  }
  return vector_of(x.rows, [&](Index i) { return std::isfinite(all(i, 0)) ? all(i, 0) : 0; });
}

}  // namespace

// Made-up rows lie nearer the middle than real ones. So each is chosen for an equal part of the
// real rows, by their predictions, and makes up for what those before it fell short.
Matrix draw_background(const ModelParts& parts, const Training& training) {
  const Index width = training.table.width();
  if (training.table.is_sparse() || parts.encoder.takes_series() || width == 0 ||
      width > kWidestBackground)
    return {};
  const Index count = std::min(training.rows.count, kRealRows);
  const RowSet rows = training.rows.subset(spread_sample(training.rows.count, count, 0));
  const Array<double> x(count + std::min(count, kMadeUpRows), width);
  training.table.read<double>(rows, 0, x.row_range(0, count));
  for (Index i = count; i < x.rows; ++i)
    make_up(parts.encoder, x.row_range(0, count), (i - count) * count / (x.rows - count), x.row(i));
  if (!std::isfinite(dot(x.data, x.data, x.rows * width))) return {};

  const std::vector<double> sums = first_sums(parts, x);
  const double unit = kBackgroundRows / rows.total_weight();
  Matrix background(kBackgroundRows, width);
  std::vector<int> uses(x.rows);
  double due = 0;
  double wanted = 0;
  Index filled = 0;
  for (const Index i : rising_order({sums.data(), static_cast<std::size_t>(count)})) {
    due += unit * rows.weight(i);
    wanted += unit * rows.weight(i) * sums[i];
    while (due > 1 - 1e-9 && filled < kBackgroundRows) {
      due -= 1;
      const double own = wanted - due * sums[i];
      const auto misfit = [&](Index j) { return std::pair(uses[j] / 2, std::abs(sums[j] - own)); };
      Index best = count;
      for (Index j = count; j < x.rows; ++j) best = misfit(j) < misfit(best) ? j : best;
      ++uses[best];
      wanted -= sums[best];
      std::copy_n(x.row(best), width, background.row(filled++).data());
    }
  }
  return background;
}

}  // namespace randlearn
