#include "readout/byte_sums.h"

#include <cmath>
#include <map>

#include "random/stream.h"

namespace randlearn {
namespace {

constexpr double kMostSteps = 127;  // on either side of the middle of a feature's range
constexpr int kLightestOctave = -12;

// A row is rounded with the root of its weight in it. So that it fills the range of a byte, rows
// are summed by the power of two just above their weight, which then multiplies their products.
int octave_of(double weight) {
  return weight == 1 ? 0
                     : static_cast<int>(
                           std::max<double>(std::ceil(std::log2(0.999 * weight)), kLightestOctave));
}

// A shifted feature is at `gain · (feature + offset)` steps from the middle of its range.
struct Axis {
  Axis(const Problem::Facts& facts, Index j)
      : gain(2 * kMostSteps / (1 - facts.least_values[j])),
        offset(facts.shift[j] - (1 + facts.least_values[j]) / 2) {}

  double gain;
  double offset;
};

// A row of gains and one of offsets, as a `ByteGrid` has them.
Array<float> axes_of(const Problem::Facts& facts, double factor) {
  auto axes = Array<float>::zeros(2, round_up(facts.features(), 16));
  for (Index j = 0; j < facts.features(); ++j) {
    const Axis axis(facts, j);
    axes(0, j) = static_cast<float>(factor * axis.gain);
    axes(1, j) = static_cast<float>(factor * axis.gain * axis.offset);
  }
  return axes;
}

}  // namespace

void sum_bytes(const Problem& problem, Design<float>& all, View<double> sums, bool add) {
  const Problem::Facts& facts = problem.facts();
  std::map<int, Positions> octaves;
  for (Index row = 0; row < std::ssize(facts.weights); ++row)
    octaves[octave_of(facts.weights[row])].push_back(row);
  if (octaves.empty()) octaves[0] = {};
  for (const auto& [octave, positions] : octaves) {
    const double root = std::exp2(-0.5 * octave);
    const Array<float> axes = all.backend().from_host(axes_of(facts, root));
    const DesignPtr<float> some =
        octaves.size() > 1 ? problem.design(all.backend(), positions) : nullptr;
    (some ? *some : all)
        .accumulate_bytes({axes.row_range(0, 1), axes.row_range(1, 1), facts.features(),
                           static_cast<float>(root), std::exp2(octave)},
                          sums, std::exchange(add, true));
  }
}

// A column of the design is its steps over the gain, less the offset times the column of ones.
void leave_grid(const Problem::Facts& facts, View<double> sums) {
  const Index ones = facts.features();
  std::vector<double> units;
  std::vector<double> offsets;
  for (Index j = 0; j < ones; ++j) {
    units.push_back(1 / Axis(facts, j).gain);
    offsets.push_back(Axis(facts, j).offset);
  }
  const std::vector<double> steps(sums.row(ones), sums.row(ones) + ones);
  for (Index i = ones; i < sums.rows; ++i) {
    for (Index j = 0; j < ones; ++j)
      sums(i, j) = sums(i, j) * units[j] - sums(i, ones) * offsets[j];
  }
  const double* totals = sums.row(ones);
  for (Index i = 0; i < ones; ++i) {
    double* row = sums.row(i);
    const double unit = units[i];
    const double total = steps[i] * unit;
    const double offset = offsets[i];
    for (Index j = 0; j <= i; ++j)
      row[j] = row[j] * unit * units[j] - total * offsets[j] - offset * totals[j];
  }
}

ByteNoise::ByteNoise(Context& context, const Problem& problem, Index at_hand, double unit)
    : backend_(make_backend<float>(context)), problem_(problem), at_hand_(at_hand), unit_(unit) {
  const Problem::Facts& facts = problem.facts();
  const Positions some = spread_sample(at_hand, std::min<Index>(at_hand, 96), 0);
  // The noise goes with a row's octave, and the few rows may lack the heavy ones.
  const auto level = [&](Index row) { return std::exp2(octave_of(facts.weight(row) / unit)); };
  double in_some = 0;
  double in_all = facts.weights.empty() ? level(0) * static_cast<double>(at_hand) : 0;
  for (const Index row : some) in_some += level(row);
  for (Index row = 0; row < std::ssize(facts.weights); ++row) in_all += level(row);
  const double each = measure(some, {}).errors / in_some / static_cast<double>(facts.features());
  // Features that are all on the grid, as saturated ones are, still leave the solver a margin.
  penalty_ = std::max(1e-9, each) * in_all * static_cast<double>(facts.rows) /
             static_cast<double>(at_hand);
}

// Noise in the features is noise in the targets, of which a fit takes in features / rows. But where
// inputs have few values, the errors are features in their own right, and a readout that leans on
// them changes by more than noise would explain.
double ByteNoise::harm(const Readout& readout) const {
  const Problem::Facts& facts = problem_.facts();
  const Squares squares =
      measure(spread_sample(at_hand_, std::min<Index>(at_hand_, 512), 0), readout);
  const auto features = static_cast<double>(facts.features());
  double as_noise = 0;
  for (Index k = 0; k < facts.outputs(); ++k) {
    const double* row = readout.coefficients.row(k).data();
    as_noise += std::pow(facts.scales[k], 2) * dot(row, row, facts.features());
  }
  as_noise *= squares.errors / features;
  constexpr double kChance = 1.25;  // by which so few rows may exceed what is expected
  return (std::max(0.0, squares.changes - kChance * as_noise) +
          squares.changes * features / static_cast<double>(facts.rows)) /
         squares.residuals;
}

double ByteNoise::unrounded_ratio(const Readout& readout) const {
  const Squares squares = measure(readout.loo.value().positions, readout);
  return squares.rounded > 0 ? squares.residuals / squares.rounded : 1;
}

ByteNoise::Squares ByteNoise::measure(const Positions& positions, const Readout& readout) const {
  const Problem::Facts& facts = problem_.facts();
  const Index features = facts.features();
  const Array<float> axes = axes_of(facts, 1);
  const Array<float> weights = converted<float>(view_of(readout.coefficients));
  std::vector<double> intercepts = readout.intercepts;  // for the shifted features
  for (Index k = 0; k < weights.rows; ++k)
    intercepts[k] += dot(readout.coefficients.row(k).data(), facts.shift.data(), features);

  Squares squares;
  std::vector<float> errors(features);
  Array<float> buffer;
  problem_.design(*backend_, positions)->for_each("checking", [&](Index first, In<float> block) {
    block = backend_->on_host(block, buffer);
    for (Index i = 0; i < block.rows; ++i) {
      const float* row = block.row(i);
      const float root = row[features];
      const auto factor = static_cast<float>(
          std::exp2(-0.5 * octave_of(facts.weight(positions[first + i]) / unit_)) /
          std::sqrt(unit_));
      for (Index j = 0; j < features; ++j) {
        constexpr float kRounder = 0x1.8p23F;
        const float steps = factor * (row[j] * axes(0, j) + root * axes(1, j));
        errors[j] = (steps + kRounder - kRounder - steps) / (factor * axes(0, j));
      }
      squares.errors += dot(errors.data(), errors.data(), features);
      for (Index k = 0; k < weights.rows; ++k) {
        const double change = facts.scales[k] * dot(errors.data(), weights.row(k), features);
        const double residual = facts.scales[k] * (row[features + 1 + k] - root * intercepts[k] -
                                                   dot(row, weights.row(k), features));
        squares.changes += change * change;
        squares.residuals += residual * residual;
        squares.rounded += (residual - change) * (residual - change);
      }
    }
  });
  return squares;
}

}  // namespace randlearn
