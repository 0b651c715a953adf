#include "randlearn/insight.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "core/context.h"
#include "core/fail.h"
#include "data/split.h"
#include "model/model_state.h"
#include "model/novelty.h"
#include "model/spread.h"
#include "random/stream.h"

namespace randlearn {
namespace {

// So many deviations on each side hold this share of a normal distribution.
double normal_factor(double level) {
  double low = 0;
  double high = 10;
  for (int step = 0; step < 50; ++step) {
    const double middle = (low + high) / 2;
    (std::erf(middle / std::numbers::sqrt2) < level ? low : high) = middle;
  }
  return high;
}

// Classes are compared by their probabilities, and targets by their own units.
Matrix responses(const Model& model, const Table& rows, const Options& options) {
  Matrix outputs = model.predict(rows, options);
  return model.info().task == Task::classification ? model.probabilities(outputs) : outputs;
}

}  // namespace

Intervals predict_interval(const Model& model, const Table& inputs, double level,
                           const Options& options, const Monitor& monitor, const Table& exposure) {
  const ModelState& state = state_of(model);
  require_table_model(state, "intervals");
  if (state.info.task != Task::regression)
    fail<UsageError>("intervals are for regression; a classifier has probabilities");
  if (!state.spread)
    fail<UsageError>(
        "this model has too few left-out rows for intervals; fit it with more rows, or a larger "
        "`loo_rows`");
  const auto factors = state.spread->factors(level);
  Matrix values = model.predict(inputs, options, monitor, exposure);
  Intervals result{values, values, std::move(values)};
  const EncodedTable table(state.encoder, inputs);
  const Matrix excess =
      state.novelty ? state.novelty->excess(state.encoder, inputs, result.values.cols()) : Matrix();
  const double deviations = state.novelty ? normal_factor(level) : 0;
  const bool squares = state.loss->reports_squares();
  // A mean stays within its interval, but a quantile may well lie outside.
  const double least = state.info.loss.quantiles.empty() ? 0 : -HUGE_VAL;
  const auto reach = [&](Index row, Index k, double usual) {
    const double more = state.novelty ? excess(row, k) : 0;
    double far = std::max(usual, least);
    if (more > 0)
      far = squares ? std::hypot(far, deviations * std::sqrt(more))
                    : far + std::abs(far) * (std::sqrt(1 + more) - 1);
    if (!std::isfinite(far))
      fail<DataError>("{}: the inputs are too large for an interval", inputs.place(row));
    return far;
  };
  Context(options).pool().run_ranges(
      inputs.rows(), table.rows_at_once(512), [&](Index first, Index count, int /*worker*/) {
        const Array<float> x(count, table.width());
        const Array<double> sizes(count, result.values.cols());
        table.read<float>({inputs.rows()}, first, x);
        state.spread->sizes(x, view_of(result.values).row_range(first, count),
                            state.info.loss.power, sizes);
        for (Index i = 0; i < count; ++i) {
          for (Index k = 0; k < sizes.cols; ++k) {
            result.lower(first + i, k) -= reach(first + i, k, factors[k].first * sizes(i, k));
            result.upper(first + i, k) += reach(first + i, k, factors[k].second * sizes(i, k));
          }
        }
      });
  apply_floors(state, view_of(result.lower));
  apply_floors(state, view_of(result.upper));
  return result;
}

std::vector<double> importances(const Model& model, const Table& inputs, const Options& options,
                                const Monitor& monitor) {
  const ModelState& state = state_of(model);
  require_table_model(state, "importances");
  const std::vector<Index> positions = EncodedTable(state.encoder, inputs).positions();
  if (inputs.rows() < 2) fail<DataError>("{}: importances need two rows or more", inputs.place());
  const Index count =
      std::min(inputs.rows(), std::clamp<Index>(100'000 / (std::ssize(positions) + 1), 32, 1000));
  std::vector<Index> rows = spread_sample(inputs.rows(), count, 0);
  Stream(0, Purpose::row_order, 0).shuffle_front(rows, count);
  const Table base = take_rows(inputs, rows);
  std::rotate(rows.begin(), rows.begin() + 1, rows.end());
  const Table shuffled = take_rows(inputs, rows);
  const Matrix before = responses(model, base, options);

  std::vector<double> shares(state.info.inputs.size());
  std::vector<Column> columns = base.columns();
  std::size_t used = 0;
  for (std::size_t input = 0; input < shares.size(); ++input) {
    if (!state.info.inputs[input].used) continue;
    if (monitor)
      monitor("shuffling inputs",
              static_cast<double>(used) / static_cast<double>(positions.size()));
    const Index col = positions[used++];
    // What a model has made of noise is no evidence for any column.
    shares[input] = state.info.report.beats_baseline ? 0 : 1;
    if (shares[input] > 0) continue;
    columns[col] = shuffled[col];
    const Matrix after = responses(model, Table(columns), options);
    columns[col] = base[col];
    for (Index i = 0; i < after.rows() * after.cols(); ++i)
      shares[input] += std::pow(after.data()[i] - before.data()[i], 2);
  }
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share = total > 0 ? share / total : 0;
  return shares;
}

}  // namespace randlearn
