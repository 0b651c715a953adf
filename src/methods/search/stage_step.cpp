#include "methods/search/stage_step.h"

#include <cmath>

#include "core/clock.h"
#include "data/values.h"
#include "features/monotone.h"
#include "linalg/blas.h"
#include "linalg/factor.h"
#include "readout/stagewise.h"

namespace randlearn {
namespace {

constexpr Index kFrontRows = 20'000;
constexpr Index kTrendInputs = 128;
constexpr Index kMostTrends = 16;

constexpr Index kStagesAtOnce = 8;

// A step ends once it has gone so far past its lowest error: in stages times their rate, and as a
// share of those before.
constexpr double kPatience = 2;
constexpr double kPatienceShare = 0.25;

// A ridge fit of each of the first outputs, on the inputs that go most with them.
Matrix trends_of(const Batch& batch) {
  const std::vector<std::int32_t> columns = screened(batch, kTrendInputs);
  const Index width = std::ssize(columns);
  const Index outputs = std::min(batch.targets.cols, kMostTrends);
  const Array<float> design(batch.inputs.rows, width + outputs);
  Variables(columns).apply(batch.inputs, design.col_range(0, width), {});
  convert(batch.targets.col_range(0, outputs), design.col_range(width, outputs));
  const Array<float> gram = Array<float>::zeros(design.cols, design.cols);
  linalg::gram_lower<float>(design, gram);
  const Array<double> sums = converted<double>(gram);
  for (Index j = 0; j < width; ++j) sums(j, j) += static_cast<double>(width) + 1e-3 * sums(j, j);
  Context serial = Context::serial();
  Matrix trends(outputs, batch.inputs.cols);
  if (!linalg::cholesky(serial, sums.corner(width, width))) return trends;
  const View<double> solved = sums.row_range(width, outputs).col_range(0, width);
  linalg::cholesky_solve(sums.corner(width, width), solved);
  for (Index k = 0; k < outputs; ++k) {
    for (Index j = 0; j < width; ++j) trends(k, columns[j]) = solved(k, j);
  }
  return trends;
}

// Sums of inputs, which steps across single ones could follow only with many cuts.
Layer front_of(const Sample& sample, const Batch& batch) {
  Matrix trends = sample.inputs() > 1 ? trends_of(batch) : Matrix();
  free_weights(trends, sample.directions());
  return layer_of(Activation::linear, std::move(trends));
}

// Deep stages go without the trends, so that their errors differ more from those of shallow ones.
StagewiseRules rules_of(const RecipeStep& step, const Variables& all) {
  constexpr Index kShallowLeaves = 16;
  constexpr Index kManyVariables = 24;
  const Index usable = step.leaves <= kShallowLeaves ? all.width() : all.plain();
  return {{.leaves = step.leaves,
           .usable = usable,
           .variables = std::min<Index>(usable > kManyVariables ? 16 : 8, ceil_div(4 * usable, 5))},
          step.rate};
}

}  // namespace

std::vector<BinnedRows> bin_rows(ThreadPool& pool, const Sample& sample, Index rows) {
  std::vector<Variables> variables(sample.folds().size());
  pool.run(std::ssize(variables), [&](Index fold, int /*worker*/) {
    const Batch batch = sample.batch(fold, rows, kFrontRows);
    variables[fold] = Variables(screened(batch, kMostVariables), front_of(sample, batch));
  });
  return vector_of(std::ssize(variables), [&](Index fold) {
    return BinnedRows(pool, std::move(variables[fold]),
                      sample.x().row_range(0, sample.end_of(rows)), sample.directions());
  });
}

StepMembers fit_stages(ThreadPool& pool, const Sample& sample, std::span<const BinnedRows> binned,
                       RecipeStep& step, std::span<const Stream> streams, const GoesOn& goes_on) {
  using Marks = std::vector<StagewiseFit::Mark>;
  const Index folds = std::ssize(binned);
  const Index rows = sample.end_of(step.rows);
  std::vector<StagewiseFit> fits = vector_of(folds, [&](Index fold) {
    return StagewiseFit({binned[fold], sample.responses(), sample.constant(), rows,
                         sample.folds()[fold].first, sample.folds()[fold].count},
                        sample.loss(), rules_of(step, binned[fold].binning.variables()),
                        streams[fold]);
  });
  const auto marks = [&] {
    return vector_of(folds, [&](Index fold) { return fits[fold].mark(); });
  };
  const auto loss_of = [&](const Marks& some) {
    double sum = 0;
    for (Index fold = 0; fold < folds; ++fold) sum += fits[fold].loss_of(some[fold]);
    return sum;
  };

  Marks best = marks();
  double lowest = loss_of(best);
  Index drawn = 0;
  Index kept = 0;
  for (bool more = true; more;) {
    const Clock::time_point start = Clock::now();
    const Index count = std::min(kStagesAtOnce, step.width - drawn);
    pool.run(folds, [&](Index fold, int /*worker*/) { fits[fold].advance(count); });
    drawn += count;
    Marks latest = marks();
    if (sample.loss()->width_for(1, 1) > 0) lowest = loss_of(best);
    if (const double loss = loss_of(latest); loss < lowest)
      std::tie(best, lowest, kept) = std::tuple(std::move(latest), loss, drawn);
    const double finishing =
        fits[0].solving_seconds() * static_cast<double>(ceil_div(folds, Index{pool.threads()}));
    more = drawn < step.width &&
           static_cast<double>(drawn - kept) <
               kPatience / step.rate + kPatienceShare * static_cast<double>(kept) &&
           goes_on(seconds_since(start) + finishing);
  }
  step.width = drawn;

  StepMembers members{
      std::vector<RowMapPtr>(folds),
      {std::vector<Readout>(folds), Array<float>(sample.held_out(), sample.outputs())}};
  pool.run(folds, [&](Index fold, int /*worker*/) {
    Readout& readout = members.fitted.readouts[fold];
    std::tie(members.maps[fold], readout.coefficients) = fits[fold].finish(best[fold]);
    readout.intercepts = sample.constant();
    const auto [first, count] = sample.folds()[fold];
    convert(fits[fold].held_out(best[fold]), members.fitted.held_out.row_range(first, count));
  });
  return members;
}

}  // namespace randlearn
