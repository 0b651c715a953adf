#include "randlearn/cases.h"

#include <cmath>

#include "core/fail.h"
#include "core/text.h"
#include "data/cases.h"
#include "data/split.h"
#include "data/values.h"
#include "model/classes.h"
#include "model/model_state.h"
#include "model/sequences/step_order.h"

namespace randlearn {
namespace {

void require_numbers(const Table& table, Index col) {
  if (!table[col].is_categorical() && !table[col].is_series()) return;
  fail<DataError>(
      "{}: it holds no plain numbers, so it is no part of a series; correct it, or leave it out "
      "with `ignore`",
      table.place(-1, col));
}

// The case once as it is, and then without each stretch. Gaps are bridged by straight lines.
Table with_stretches_cut(const Table& cases, Index row, Index stretches) {
  Index length = 0;
  for (const Column& column : cases.columns())
    length = std::max(length, column.is_series() ? std::ssize(column.steps(row)) : 0);
  std::vector<Column> columns;
  for (const Column& column : cases.columns()) {
    if (!column.is_series()) continue;
    SeriesCells cells;
    const std::span<const double> whole = column.steps(row);
    for (Index s = -1; s < stretches; ++s) {
      cells.add(whole);
      const std::span copy = std::span(cells.values).last(whole.size());
      const Index end = std::min((s + 1) * length / stretches, std::ssize(whole) - 1);
      for (Index t = std::max<Index>(1, s * length / stretches); t < end; ++t) copy[t] = NAN;
    }
    columns.push_back(std::move(cells).finish(column.name()));
  }
  return Table(std::move(columns));
}

}  // namespace

Table cases_in_rows(const Table& wide) {
  if (wide.cols() == 0) fail<DataError>("{}: there is no column with values", wide.place());
  SeriesCells cells{std::vector<double>(wide.rows() * wide.cols()),
                    vector_of(wide.rows() + 1, [&](Index row) { return row * wide.cols(); })};
  for (Index col = 0; col < wide.cols(); ++col) {
    require_numbers(wide, col);
    for (Index row = 0; row < wide.rows(); ++row)
      cells.values[row * wide.cols() + col] = wide[col].number(row);
  }
  return with_columns(wide, {std::move(cells).finish(channel_name(0))});
}

Table cases_of_sequences(const Table& steps, const std::vector<std::string>& channels) {
  const Table named = steps.groups() != nullptr ? steps : steps.in_sequences({steps.rows()});
  const std::vector<Index>& starts = named.groups()->starts;
  const std::optional<RowTimes> times = step_times(named);
  const Table all = RowOrder(named, times).sorted(named);
  const Table sorted = channels.empty() ? all : all.select(channels);
  std::vector<Column> columns;
  for (Index col = 0; col < sorted.cols(); ++col) {
    if (channels.empty() && times && contains(times->columns, col)) continue;
    require_numbers(sorted, col);
    columns.push_back(Column::series(sorted[col].name(), numbers_in(sorted[col]), starts));
  }
  if (columns.empty()) fail<DataError>("{}: there is no column with values", steps.place());
  return with_columns(take_rows(named, std::span(starts).first(starts.size() - 1)),
                      std::move(columns));
}

Matrix stretch_shares(const Model& model, const Table& cases, Index stretches,
                      const Options& options) {
  const ModelState& state = state_of(model);
  if (!state.encoder.takes_series())
    fail<UsageError>("stretches are for the `method` convolution; a table has explanations");
  if (stretches < 1) fail<UsageError>("there must be at least one stretch, not {}", stretches);
  check_cases(state.encoder, cases);
  Matrix shares(cases.rows(), stretches);
  for (Index row = 0; row < cases.rows(); ++row) {
    const Matrix outputs = model.predict(with_stretches_cut(cases, row, stretches), options);
    const std::int32_t chosen = best_class(outputs.row(0));
    const auto measure = [&](Index variant) {
      const std::span<const double> own = outputs.row(variant);
      if (state.info.task != Task::classification) return own[0];
      if (own.size() == 1) return (chosen == 1 ? 2 : -2) * state.sharpness * own[0];
      double rival = -HUGE_VAL;
      for (Index k = 0; k < outputs.cols(); ++k)
        rival = k == chosen ? rival : std::max(rival, own[k]);
      double others = 0;
      for (Index k = 0; k < outputs.cols(); ++k)
        others += k == chosen ? 0 : std::exp(state.sharpness * (own[k] - rival));
      return state.sharpness * (own[chosen] - rival) - std::log(others);
    };
    for (Index s = 0; s < stretches; ++s) shares(row, s) = measure(0) - measure(s + 1);
  }
  return shares;
}

}  // namespace randlearn
