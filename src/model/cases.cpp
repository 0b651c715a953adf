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
#include "random/stream.h"

namespace randlearn {
namespace {

void require_numbers(const Table& table, Index col) {
  if (!table[col].is_categorical() && !table[col].is_series()) return;
  fail<DataError>(
      "{}: it holds no plain numbers, so it is no part of a series; correct it, or leave it out "
      "with `ignore`",
      table.place(-1, col));
}

// The graft is tilted to meet the steps at both its ends, which stay as they are.
void graft(std::span<const double> donor, Index first, Index last, std::span<double> series) {
  const auto offset = [&](Index t) {
    return std::isnan(series[t] - donor[t]) ? 0 : series[t] - donor[t];
  };
  for (Index t = first + 1; t < last; ++t) {
    const double share = static_cast<double>(t - first) / static_cast<double>(last - first);
    series[t] = donor[t] + std::lerp(offset(first), offset(last), share);
  }
}

// The case once as it is, and then with each stretch of each donor in turn.
Table with_grafts(const Encoder& encoder, const Table& one, const Table& donors, Index stretches) {
  const std::vector<Index> own = match_columns(encoder, one);
  const std::vector<Index> theirs = match_columns(encoder, donors);
  Index length = 0;
  for (const Index col : own) length = std::max(length, std::ssize(one[col].steps(0)));
  return Table(vector_of(std::ssize(own), [&](Index c) {
    const std::span<const double> whole = one[own[c]].steps(0);
    SeriesCells cells;
    cells.add(whole);
    for (Index row = 0; row < donors.rows(); ++row) {
      std::vector<double> donor(whole.size(), NAN);
      if (!donors[theirs[c]].steps(row).empty())
        resample<double>(donors[theirs[c]].steps(row), donor);
      for (Index s = 0; s < stretches; ++s) {
        cells.add(whole);
        graft(donor, std::max<Index>(0, s * length / stretches - 1),
              std::min((s + 1) * length / stretches, std::ssize(whole) - 1),
              std::span(cells.values).last(whole.size()));
      }
    }
    return std::move(cells).finish(encoder.columns[c].name);
  }));
}

// The first target, or the log odds of the `chosen` class.
double measure_of(const ModelState& state, std::span<const double> outputs, Index chosen) {
  if (state.info.task != Task::classification) return outputs[0];
  if (outputs.size() == 1) return (chosen == 1 ? 2 : -2) * state.sharpness * outputs[0];
  std::vector<double> others(outputs.begin(), outputs.end());
  others.erase(others.begin() + chosen);
  const double rival = std::ranges::max(others);
  double sum = 0;
  for (const double score : others) sum += std::exp(state.sharpness * (score - rival));
  return state.sharpness * (outputs[chosen] - rival) - std::log(sum);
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
                      const Table& background, const Options& options) {
  constexpr Index kDonors = 12;
  const ModelState& state = state_of(model);
  if (!state.encoder.takes_series())
    fail<UsageError>("stretches are for the `method` convolution; a table has explanations");
  if (stretches < 1) fail<UsageError>("there must be at least one stretch, not {}", stretches);
  if (background.rows() == 0 && cases.rows() < 2)
    fail<UsageError>("one case has no others to be compared with; give some as the `background`");
  const Table& others = background.rows() > 0 ? background : cases;
  for (const Table* table : {&cases, &others}) check_cases(state.encoder, *table);
  const Table donors =
      take_rows(others, spread_sample(others.rows(), std::min(others.rows(), kDonors), 0));
  Matrix shares(cases.rows(), stretches);
  for (Index row = 0; row < cases.rows(); ++row) {
    const Matrix outputs = model.predict(
        with_grafts(state.encoder, row_range(cases, row, 1), donors, stretches), options);
    const Index chosen = best_class(outputs.row(0));
    const double whole = measure_of(state, outputs.row(0), chosen);
    for (Index i = 1; i < outputs.rows(); ++i) {
      shares(row, (i - 1) % stretches) +=
          (whole - measure_of(state, outputs.row(i), chosen)) / static_cast<double>(donors.rows());
    }
  }
  return shares;
}

}  // namespace randlearn
