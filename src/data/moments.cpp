#include "data/moments.h"

#include <algorithm>

#include "core/array.h"
#include "core/fail.h"
#include "data/sparse.h"

namespace randlearn {
namespace {

// Calls `visit(col, first, last)` for each numeric column in turn, over a few rows at a time, so
// that a row-major array is read from memory only once.
template <class Visit>
void sweep(ThreadPool& pool, const Table& table, Index rows, Visit visit) {
  constexpr Index kRows = 256;
  const Index grain = std::max(ceil_div(table.cols(), pool.threads()), 50000 / (rows + 1) + 1);
  pool.run_ranges(table.cols(), std::min<Index>(grain, 64),
                  [&](Index left, Index width, int /*worker*/) {
                    for (Index first = 0; first < rows; first += kRows) {
                      for (Index col = left; col < left + width; ++col) {
                        if (!table[col].is_categorical()) {
                          visit(col, first, std::min(first + kRows, rows));
                        }
                      }
                    }
                  });
}

// All but the deviations. The means still count missing values as 0.
std::vector<Moments> first_pass(ThreadPool& pool, const Table& table, const RowSet& rows) {
  std::vector<Moments> moments(table.cols());
  const double unit = 1 / rows.total_weight();
  sweep(pool, table, rows.count, [&](Index col, Index first, Index last) {
    Moments m = moments[col];
    const Column& column = table[col];
    for (Index i = first; i < last; ++i) {
      const double value = column.number(rows[i]);
      if (std::isfinite(value)) {
        m.low = std::min(m.low, value);
        m.high = std::max(m.high, value);
        m.mean += rows.weight(i) * unit * value;
      } else if (std::isnan(value)) {
        m.missing_share += rows.weight(i) * unit;
      } else {
        refuse_infinite(table, rows[i], col);
      }
    }
    moments[col] = m;
  });
  return moments;
}

}  // namespace

void refuse_infinite(const Table& table, Index row, Index col) {
  fail<DataError>("{}: the value is infinite; correct it, or mark it as missing",
                  table.place(row, col));
}

std::vector<Range> column_ranges(const Table& table, const RowSet& rows) {
  std::vector<Range> ranges(table.cols());
  const auto include = [&](Range& range, Index row, Index col, double value) {
    if (std::isinf(value)) refuse_infinite(table, row, col);
    range.include({value, value});  // which passes over NaN
  };
  if (const std::optional<SparseLayout> sparse = SparseLayout::of(table.columns())) {
    std::vector<Index> entries(table.cols());
    for (Index i = 0; i < rows.count; ++i) {
      sparse->for_entries(rows[i], [&](Index col, double value) {
        include(ranges[col], rows[i], col, value);
        ++entries[col];
      });
    }
    for (Index col = 0; col < table.cols(); ++col) {
      if (entries[col] < rows.count) ranges[col].include({0, 0});
    }
    return ranges;
  }
  ThreadPool serial(1);
  sweep(serial, table, rows.count, [&](Index col, Index first, Index last) {
    Range range = ranges[col];
    for (Index i = first; i < last; ++i) include(range, rows[i], col, table[col].number(rows[i]));
    ranges[col] = range;
  });
  return ranges;
}

// Weights are scaled to sum to 1 and deviations by the range, so that no finite value overflows.
std::vector<Moments> column_moments(ThreadPool& pool, const Table& table, const RowSet& rows) {
  std::vector<Moments> moments = first_pass(pool, table, rows);
  const double unit = 1 / rows.total_weight();
  std::vector<double> spans(table.cols());
  for (Index col = 0; col < table.cols(); ++col) {
    Moments& m = moments[col];
    if (m.low > m.high) m.low = m.high = 0;
    m.mean = std::clamp(m.missing_share < 1 ? m.mean / (1 - m.missing_share) : 0, m.low, m.high);
    spans[col] = m.high / 2 - m.low / 2;
    if (spans[col] <= 1e-15 * std::abs(m.mean) + 1e-300) spans[col] = 0;
    if (spans[col] > 1e300) {
      fail<DataError>("{}: the values are too large; scale them down", table.place(-1, col));
    }
  }
  std::vector<double> sums(table.cols());
  std::vector<double> squares(table.cols());
  sweep(pool, table, rows.count, [&](Index col, Index first, Index last) {
    if (spans[col] == 0) return;
    const Column& column = table[col];
    const double mean = moments[col].mean;
    const double scale = 1 / spans[col];
    double sum = 0;
    double square = 0;
    for (Index i = first; i < last; ++i) {
      const double offset = (column.number(rows[i]) - mean) * scale;
      if (std::isnan(offset)) continue;
      sum += rows.weight(i) * offset;
      square += rows.weight(i) * offset * offset;
    }
    sums[col] += sum;
    squares[col] += square;
  });

  // The second pass also corrects the mean for the rounding of the first.
  for (Index col = 0; col < table.cols(); ++col) {
    Moments& m = moments[col];
    if (spans[col] == 0 || m.missing_share >= 1) continue;
    const double share = unit / (1 - m.missing_share);
    const double drift = sums[col] * share;
    m.mean += spans[col] * drift;
    m.deviation = spans[col] * std::sqrt(std::max(0.0, squares[col] * share - drift * drift));
  }
  return moments;
}

}  // namespace randlearn
