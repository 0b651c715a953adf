#include <limits>
#include <numeric>
#include <utility>

#include "core/fail.h"
#include "data/encoder.h"
#include "data/moments.h"

namespace randlearn {
namespace {

bool is_mostly(const Column& column, const RowSet& rows, double value) {
  double weight = 0;
  for (Index i = 0; i < rows.count; ++i) {
    weight += column.number(rows[i]) == value ? rows.weight(i) : 0;
  }
  return weight > 0.9 * rows.total_weight();
}

// A single wild value can inflate the deviation until all the others look alike. So the mean and
// deviation are taken again without values beyond eight deviations, while that changes them much.
// In a column that is nearly all zeros, the rare values are the signal, and stay.
Moments without_outliers(const Column& column, RowSet rows, Moments moments) {
  ThreadPool serial(1);
  for (int round = 0; round < 4 && moments.deviation > 0; ++round) {
    const double reach = 8 * moments.deviation;
    if (moments.high - moments.mean <= reach && moments.mean - moments.low <= reach) break;
    if (round == 0 && is_mostly(column, rows, moments.low)) break;
    rows.reweight(
        [&](Index row) { return std::abs(column.number(row) - moments.mean) <= reach ? 1 : 0; });
    const Moments rest = column_moments(serial, Table({column}), rows)[0];
    if (rest.deviation == 0 || rest.deviation > 0.7 * moments.deviation) break;
    moments.mean = rest.mean;
    moments.deviation = rest.deviation;
  }
  return moments;
}

void code_numbers(ColumnCode& code, const Moments& moments, Scaling scaling) {
  code.fill = moments.mean;
  code.missing_share =
      moments.low < moments.high || moments.missing_share < 1 - 1e-9 ? moments.missing_share : 0;
  if (scaling == Scaling::none) {
    code.high = std::numeric_limits<double>::max();
    code.low = -code.high;
    return;
  }
  // Far outside the training range, a model knows nothing and its neurons no longer cancel.
  const double margin = (moments.high - moments.low) * (scaling == Scaling::soft ? 0.25 : 1);
  code.low = std::max(moments.low - margin, std::numeric_limits<double>::lowest());
  code.high = std::min(moments.high + margin, std::numeric_limits<double>::max());
  code.centre = moments.mean;
  code.scale = moments.deviation > 0 ? 1 / moments.deviation : 0;
}

// Returns what the user should know, if anything.
std::string code_categories(ColumnCode& code, const Column& column, const RowSet& rows,
                            std::size_t most_levels) {
  const std::vector<std::string>& levels = column.levels();
  std::vector<double> shares(levels.size());
  const double unit = 1 / rows.total_weight();
  Index filled = 0;
  for (Index i = 0; i < rows.count; ++i) {
    const std::int32_t level = column.code(rows[i]);
    (level < 0 ? code.missing_share : shares[level]) += rows.weight(i) * unit;
    filled += level < 0 ? 0 : 1;
  }
  if (filled == 0) code.missing_share = 0;

  std::vector<std::size_t> kept(levels.size());
  std::iota(kept.begin(), kept.end(), 0);
  std::erase_if(kept, [&](std::size_t level) { return shares[level] == 0; });
  const auto by_name = [&](std::size_t a, std::size_t b) { return levels[a] < levels[b]; };
  std::sort(kept.begin(), kept.end(), by_name);
  const std::size_t seen = kept.size();
  if (seen > most_levels) {
    std::stable_sort(kept.begin(), kept.end(),
                     [&](std::size_t a, std::size_t b) { return shares[a] > shares[b]; });
    kept.resize(most_levels);
    std::sort(kept.begin(), kept.end(), by_name);
  }
  for (const std::size_t level : kept) {
    code.levels.push_back(levels[level]);
    code.shares.push_back(shares[level]);
  }

  const double covered = std::accumulate(code.shares.begin(), code.shares.end(), 0.0);
  const bool all_different = filled > 20 && std::cmp_equal(seen, filled);
  if (all_different || (seen > most_levels && 2 * covered < 1 - code.missing_share)) {
    code = {.name = code.name, .categorical = true, .used = false, .levels = {}, .shares = {}};
    return fmt::format("left out, because its {} different values in {} rows are not categories",
                       seen, filled);
  }
  if (seen == kept.size()) return {};
  return fmt::format("only the {} commonest of its {} categories are told apart", most_levels,
                     seen);
}

}  // namespace

Encoder fit_encoder(ThreadPool& pool, const Table& table, const RowSet& rows,
                    const EncoderRules& rules, std::vector<std::string>& warnings) {
  const Scaling scaling = rules.scaling;
  const std::vector<Moments> moments = column_moments(pool, table, rows);
  Encoder encoder{scaling, std::vector<ColumnCode>(table.cols())};
  for (Index col = 0; col < table.cols(); ++col) {
    ColumnCode& code = encoder.columns[col];
    code.name = table[col].name();
    code.categorical = table[col].is_categorical();
    if (code.categorical) {
      const std::string warning =
          code_categories(code, input_categories(table[col]), rows, rules.most_levels);
      if (!warning.empty()) warnings.push_back(table.place(-1, col) + ": " + warning);
    } else {
      code_numbers(code,
                   scaling == Scaling::soft ? without_outliers(table[col], rows, moments[col])
                                            : moments[col],
                   scaling);
    }
    const bool varies =
        code.levels.size() > 1 || moments[col].deviation > 0 || code.missing_share > 0;
    code.used = code.used && (varies || rules.keep_constant);
  }
  if (encoder.width() == 0 && rules.needs_variety) {
    warnings.push_back(table.place() + ": no input varies, so the model is a constant");
  }
  return encoder;
}

}  // namespace randlearn
