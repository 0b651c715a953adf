#include "readout/byte_sums.h"

#include <cmath>
#include <limits>
#include <map>

#include "core/fail.h"
#include "random/stream.h"
#include "readout/solution.h"

namespace randlearn {
namespace {

constexpr double kMostSteps = 127;  // on either side of the middle of a feature's range

int octave_of_weight(double weight) { return octave_of(static_cast<float>(std::sqrt(weight))); }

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

// Rows are summed by their octaves, each of which then multiplies its products.
void sum_bytes(const Problem& problem, const Positions& positions, Design<float>& design,
               View<double> sums, bool add) {
  const Problem::Facts& facts = problem.facts();
  std::map<int, Positions> octaves;
  if (facts.weights.empty()) octaves[0] = {};
  for (Index i = 0; i < design.shape().rows && !facts.weights.empty(); ++i) {
    const Index row = positions.empty() ? i : positions[i];
    octaves[octave_of_weight(facts.weights[row])].push_back(row);
  }
  for (const auto& [octave, rows] : octaves) {
    const double root = std::exp2(-0.5 * octave);
    const Array<float> axes = design.backend().from_host(axes_of(facts, root));
    const DesignPtr<float> some =
        octaves.size() > 1 ? problem.design(design.backend(), rows) : nullptr;
    (some ? *some : design)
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

DesignPtr<float> RoundedProblem::design(Backend<float>& backend, const Positions& positions) const {
  DesignPtr<float> design = source_.design(backend, positions);
  const auto axes = std::make_shared<Array<float>>(backend.from_host(axes_of(facts(), 1)));
  const ByteGrid grid{axes->row_range(0, 1), axes->row_range(1, 1), facts().features(),
                      static_cast<float>(1 / std::sqrt(unit_)), 1};
  design->change_rows(
      [&backend, axes, grid](View<float> rows) { backend.round_to_bytes(rows, grid); });
  return design;
}

DesignPtr<double> RoundedProblem::design(Backend<double>& /*backend*/,
                                         const Positions& /*positions*/) const {
  fail<SolverError>("rounded features are computed in float32");
}

double RoundedProblem::noise(Context& context, Index at_hand) const {
  const Positions some = spread_sample(at_hand, std::min<Index>(at_hand, 48), 0);
  const auto backend = make_backend<float>(context);
  const auto rows_of = [&](const Problem& problem) {
    return backend->download(problem.design(*backend, some)->block(0));
  };
  const Array<float> errors = rows_of(*this);
  add_multiple(-1.0F, rows_of(source_).data, errors.data, errors.rows * errors.cols);

  // The noise goes with a row's octave, and the few rows may lack the heavy ones.
  const auto level = [&](Index row) {
    return std::exp2(octave_of_weight(facts().weight(row) / unit_));
  };
  double in_some = 0;
  for (const Index row : some) in_some += level(row);
  double in_all = 0;
  double weight = 0;  // which is more than their count if they stand for their copies
  for (Index row = 0; row < at_hand; ++row) {
    in_all += level(row);
    weight += facts().weight(row);
  }
  const double each = dot(errors.data, errors.data, errors.rows * errors.cols) / in_some /
                      static_cast<double>(facts().features());
  // Features that are all on the grid, as saturated ones are, still leave the solver a margin.
  return std::max(1e-9, each) * in_all * static_cast<double>(facts().rows) / weight;
}

RoundedProblem::Effect RoundedProblem::effect(Context& context, Index at_hand, Index count,
                                              const Readout& readout) const {
  const Positions some = spread_sample(at_hand, std::min(at_hand, count), 0);
  const Matrix rounded = residuals_of<float>(context, *this, some, readout);
  const Matrix exact = residuals_of<float>(context, source_, some, readout);
  double squares = std::numeric_limits<double>::min();
  Effect sums{};
  for (Index i = 0; i < exact.rows(); ++i) {
    for (Index k = 0; k < exact.cols(); ++k) {
      const double unit = std::pow(facts().scales[k], 2);
      squares += unit * std::pow(rounded(i, k), 2);
      sums.change += unit * std::pow(exact(i, k) - rounded(i, k), 2);
      sums.loss += unit * (std::pow(exact(i, k), 2) - std::pow(rounded(i, k), 2));
    }
  }
  return {sums.change / squares, sums.loss / squares};
}

void RoundedProblem::unround_residuals(Context& context, Readout& readout) const {
  LeaveOneOut& loo = readout.loo.value();
  Positions rows;
  for (Index i = 0; i < loo.residuals.rows(); ++i) rows.push_back(loo.position(i));
  const Matrix rounded = residuals_of<float>(context, *this, rows, readout);
  const Matrix exact = residuals_of<float>(context, source_, rows, readout);
  for (Index i = 0; i < exact.rows(); ++i) {
    const double factor = loo.slack[i] / std::sqrt(facts().weight(rows[i]));
    for (Index k = 0; k < exact.cols(); ++k)
      loo.residuals(i, k) += factor * (exact(i, k) - rounded(i, k));
  }
}

}  // namespace randlearn
