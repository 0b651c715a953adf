// Three searches, each of which decides from the table as a whole whether what it finds is more
// than chance: for equal rows, for near rows that share a rare target, and for pairs that are far
// nearer than any others.
#include "data/copies.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/thread_pool.h"
#include "data/roles.h"
#include "data/values.h"
#include "random/stream.h"

namespace randlearn {
namespace {

constexpr Index kDimensions = 24;  // of the sketch in which wider rows are compared
constexpr Index kLeafRows = 64;
constexpr Index kScreenedLeaves = 32;
constexpr Index kTrees = 4;  // a pair that one parts is seldom parted by all
constexpr double kLeastShare = 0.02;
// Copies' targets differ by at most this share of what other rows' do, in the mean square.
constexpr double kAgreement = 0.2;

using Places = std::vector<Index>;

Array<float> points_of(ThreadPool& pool, const EncodedTable& table, const RowSet& rows) {
  constexpr Index kSpread = 3;  // dimensions for each input, so that no two cancel
  const Index width = table.width();
  Array<float> points = Array<float>::zeros(rows.count, std::min(width, kDimensions));
  std::vector<std::pair<Index, float>> links(width > kDimensions ? kSpread * width : 0);
  Stream stream(0, Purpose::copies, 0);
  for (auto& [dimension, weight] : links) {
    dimension = stream.below(kDimensions);
    weight = static_cast<float>(stream.sign() * stream.uniform(0.3, 0.8));
  }
  pool.run_ranges(
      rows.count, table.rows_at_once(1024), [&](Index first, Index count, int /*worker*/) {
        if (links.empty()) return table.read<float>(rows, first, points.row_range(first, count));
        const Array<float> inputs(count, width);
        table.read<float>(rows, first, inputs);
        for (Index i = 0; i < count; ++i) {
          for (Index at = 0; at < std::ssize(links); ++at)
            points(first + i, links[at].first) += links[at].second * inputs(i, at / kSpread);
        }
      });
  for (float& value : std::span(points.data, points.rows * points.cols))
    value = std::abs(value) < 1e15F ? value + 0.0F : 1e15F;
  return points;
}

// Each target's place among a few hundred of its values, so that beside a long tail not all others
// look alike. Empty for classes.
Array<float> ranks_of(const Targets& targets, const RowSet& rows) {
  if (targets.task() == Task::classification) return {};
  Array<float> ranks(rows.count, targets.outputs());
  std::vector<double> marks(std::min<Index>(rows.count, 256));
  for (Index k = 0; k < ranks.cols; ++k) {
    for (Index i = 0; i < std::ssize(marks); ++i)
      marks[i] = targets.value(rows[i * rows.count / std::ssize(marks)], k);
    std::sort(marks.begin(), marks.end());
    for (Index i = 0; i < rows.count; ++i)
      ranks(i, k) = static_cast<float>(
          std::lower_bound(marks.begin(), marks.end(), targets.value(rows[i], k)) - marks.begin());
  }
  return ranks;
}

// How many values there is room for, at the finest step between these. 0 if they are few.
double steps_of(const std::set<double>& values) {
  if (values.size() < 20) return 0;
  double step = HUGE_VAL;
  for (auto next = std::next(values.begin()); next != values.end(); ++next)
    step = std::min(step, *next - *std::prev(next));
  return (*values.rbegin() - *values.begin()) / step;
}

// New rows bring other texts, whereas the levels of a category come again.
bool holds_texts(const Column& column, const RowSet& rows) {
  const std::vector<Index> counts = counts_in(column, rows);
  return is_free_text(column, counts) && holds_phrases(column, counts) &&
         holds_words(column, counts);
}

// Where the columns have few values, the rows fill a grid, and new rows fall on it too.
bool could_all_differ(const EncodedTable& table, const RowSet& rows, const Places& distinct) {
  const Index count = std::min<Index>(std::ssize(distinct), 400);
  const auto spread = [&](Index i) { return rows[distinct[i * std::ssize(distinct) / count]]; };
  const RowSet some{count, vector_of(count, spread)};
  double cells = 1;
  for (const Index position : table.positions()) {
    const Column& column = table.raw()[position];
    if (column.is_series()) return true;
    const std::set<double> values = distinct_values(column, some, count);
    cells *= std::max(1.0, static_cast<double>(values.size()));
    const auto rows_apart = static_cast<double>(distinct.size());
    const bool roomy = column.is_categorical() ? holds_texts(column, rows.subset(distinct))
                                               : steps_of(values) > 10 * rows_apart;
    if (cells > 1000 * rows_apart || roomy) return true;
  }
  return false;
}

// Pairs of rows by their squared distance, in bins that double it.
struct PairCounts {
  static constexpr int kBins = 80;
  static constexpr int kUnitBin = 60;

  std::array<double, kBins + 3> pairs{};
  std::array<double, kBins + 3> misfits{};
  std::array<double, kBins + 3> nearest{};  // rows, by their nearest

  static int bin_of(float square) {
    const int exponent = static_cast<int>(std::bit_cast<std::uint32_t>(square) >> 23) - 127;
    return std::clamp(exponent + kUnitBin, 0, kBins - 1);
  }
};

class CopyFinder {
 public:
  CopyFinder(ThreadPool& pool, const EncodedTable& table, const Targets& targets,
             const RowSet& rows)
      : table_(table),
        targets_(targets),
        rows_(rows),
        points_(points_of(pool, table, rows)),
        ranks_(ranks_of(targets, rows)),
        leaders_(vector_of(rows.count, std::identity())) {}

  /// The position of the first row of each row's set, or nothing if there are too few copies.
  Places find() {
    join_equal_rows();
    if (targets_.task() == Task::regression) join_by_target();
    join_near_rows();
    // A row that is very common is a kind of row, and will come again.
    Places sizes(rows_.count);
    for (Index i = 0; i < rows_.count; ++i) ++sizes[leaders_[i] = leader_of(i)];
    Index copies = 0;
    for (Index i = 0; i < rows_.count; ++i) {
      if (sizes[leaders_[i]] > most_copies()) leaders_[i] = i;
      copies += leaders_[i] != i ? 1 : 0;
    }
    const bool counts =
        is_many(copies) && rows_.count - copies >= 4 && could_all_differ(table_, rows_, leading());
    return counts ? leaders_ : Places();
  }

 private:
  [[nodiscard]] Index most_copies() const { return std::max<Index>(32, rows_.count / 50); }

  [[nodiscard]] bool is_many(Index copies) const {
    return copies >= 2 &&
           static_cast<double>(copies) >= kLeastShare * static_cast<double>(rows_.count);
  }

  [[nodiscard]] Places leading() const {
    Places rows;
    for (Index i = 0; i < rows_.count; ++i) {
      if (leaders_[i] == i) rows.push_back(i);
    }
    return rows;
  }

  Index leader_of(Index i) {
    while (leaders_[i] != i) i = leaders_[i] = leaders_[leaders_[i]];
    return i;
  }

  void join(Index a, Index b) {
    const Index first = leader_of(a);
    const Index second = leader_of(b);
    leaders_[std::max(first, second)] = std::min(first, second);
  }

  [[nodiscard]] float square(Index a, Index b) const {
    float sum = 0;
    for (Index j = 0; j < points_.cols; ++j)
      sum += (points_(a, j) - points_(b, j)) * (points_(a, j) - points_(b, j));
    return sum;
  }

  [[nodiscard]] bool same_exposure(Index a, Index b) const {
    return targets_.exposure(rows_[a]) == targets_.exposure(rows_[b]);
  }

  [[nodiscard]] bool same_targets(Index a, Index b) const {
    if (targets_.task() == Task::classification)
      return targets_.class_of(rows_[a]) == targets_.class_of(rows_[b]);
    for (Index k = 0; k < targets_.outputs(); ++k) {
      if (targets_.value(rows_[a], k) != targets_.value(rows_[b], k)) return false;
    }
    return same_exposure(a, b);
  }

  [[nodiscard]] double misfit(Index a, Index b) const {
    if (ranks_.empty()) return same_targets(a, b) ? 0 : 1;
    double sum = 0;
    for (Index k = 0; k < ranks_.cols; ++k) sum += std::pow(ranks_(a, k) - ranks_(b, k), 2);
    return sum;
  }

  // Equal inputs that come by chance have different targets about as often as any others.
  void join_equal_rows() {
    std::vector<std::pair<std::size_t, Index>> hashes(rows_.count);
    for (Index i = 0; i < rows_.count; ++i) {
      const std::string_view bytes(reinterpret_cast<const char*>(points_.row(i)),
                                   points_.cols * sizeof(float));
      hashes[i] = {std::hash<std::string_view>()(bytes), i};
    }
    std::sort(hashes.begin(), hashes.end());
    std::vector<std::pair<Index, Index>> copies;
    std::array<double, 2> pairs{};  // with different inputs, and with equal ones
    std::array<double, 2> unlike{};
    for (Index at = 1, first = 0; at < rows_.count; ++at) {
      const bool equal = hashes[at].first == hashes[first].first;
      const bool alike = same_targets(hashes[first].second, hashes[at].second);
      ++pairs[equal ? 1 : 0];
      unlike[equal ? 1 : 0] += alike ? 0 : 1;
      if (equal && alike) copies.emplace_back(hashes[first].second, hashes[at].second);
      if (!equal) first = at;
    }
    if (unlike[1] * pairs[0] > kAgreement * unlike[0] * pairs[1]) return;
    for (const auto& [a, b] : copies) join(a, b);
  }

  // Without copies, rows of one target are no nearer than rows of nearly one.
  void join_by_target() {
    constexpr Index kLeastPairs = 20;
    constexpr double kNearer = 0.3;
    std::vector<std::pair<double, Index>> order;
    for (const Index i : leading()) order.emplace_back(targets_.value(rows_[i], 0), i);
    std::sort(order.begin(), order.end());
    std::vector<std::pair<Index, Index>> ties;
    std::vector<float> tied;
    std::vector<float> next;
    for (Index first = 0, end = 0; first < std::ssize(order); first = end) {
      while (end < std::ssize(order) && order[end].first == order[first].first) ++end;
      if (first > 0) next.push_back(square(order[first - 1].second, order[first].second));
      for (Index at = first + 1; at < end && end - first <= most_copies(); ++at) {
        ties.emplace_back(order[at - 1].second, order[at].second);
        tied.push_back(square(ties.back().first, ties.back().second));
      }
    }
    if (std::min(std::ssize(ties), std::ssize(next)) < kLeastPairs || !is_many(std::ssize(ties)))
      return;
    const double bound = kNearer * kNearer * value_at_share(std::move(next), 0.5);
    if (!(value_at_share(std::move(tied), 0.5) < bound)) return;
    for (const auto& [a, b] : ties) {
      if (square(a, b) < 2 * bound && same_targets(a, b)) join(a, b);
    }
  }

  // Calls `visit` for the leaves of a tree that halves the rows along random directions, or for at
  // most `leaves` of them.
  template <class Visit>
  void for_leaves(std::span<std::pair<float, Index>> rows, Index leaves, Stream& stream,
                  const Visit& visit) const {
    if (std::ssize(rows) <= kLeafRows) return visit(rows);
    std::array<float, kDimensions> direction{};
    for (float& value : std::span(direction).first(points_.cols))
      value = static_cast<float>(stream.normal());
    for (auto& [key, row] : rows) key = dot(points_.row(row), direction.data(), points_.cols);
    const std::size_t half = rows.size() / 2;
    std::nth_element(rows.begin(), rows.begin() + static_cast<Index>(half), rows.end());
    const Index left = leaves == 1 ? stream.below(2) : leaves / 2;
    if (left > 0) for_leaves(rows.first(half), left, stream, visit);
    if (left < leaves) for_leaves(rows.subspan(half), leaves - left, stream, visit);
  }

  template <class Visit>
  void for_pairs(const Places& rows, Index tree, Index leaves, const Visit& visit) const {
    std::vector<std::pair<float, Index>> keyed;
    for (const Index row : rows) keyed.emplace_back(0, row);
    Stream stream(0, Purpose::copies, 1 + tree);
    for_leaves(keyed, leaves, stream, [&](std::span<std::pair<float, Index>> leaf) {
      for (std::size_t a = 0; a < leaf.size(); ++a) {
        for (std::size_t b = 0; b < a; ++b)
          visit(leaf[a].second, leaf[b].second, square(leaf[a].second, leaf[b].second));
      }
    });
  }

  // Scattered rows have at least as many neighbours between one distance and its double as within
  // it. Copies leave that shell nearly empty.
  void join_near_rows() {
    constexpr double kLargestSquare = 0.03;  // for each dimension, in variances
    const Places rows = leading();
    PairCounts counts;
    std::vector<int> nearest(rows_.count, -1);
    for_pairs(rows, 0, kScreenedLeaves, [&](Index a, Index b, float square) {
      const int bin = PairCounts::bin_of(square);
      ++counts.pairs[bin];
      counts.misfits[bin] += misfit(a, b);
      for (const Index i : {a, b}) nearest[i] = nearest[i] < 0 ? bin : std::min(nearest[i], bin);
    });
    for (const int bin : nearest)
      counts.nearest[bin < 0 ? PairCounts::kBins : bin] += bin < 0 ? 0 : 1;
    for (auto* sums : {&counts.pairs, &counts.misfits, &counts.nearest})
      std::partial_sum(sums->begin(), sums->end(), sums->begin());

    const auto widest = static_cast<float>(kLargestSquare * static_cast<double>(table_.width()));
    for (int bin = PairCounts::bin_of(widest); bin > 0; --bin) {
      const double inside = counts.pairs[bin];
      const double shell = counts.pairs[bin + 2] - inside;
      const double outside = counts.pairs.back() - inside;
      const double usual = (counts.misfits.back() - counts.misfits[bin]) / outside;
      const bool apart = inside - 4 * shell > 3 * std::sqrt(inside) && outside > 2 * inside;
      if (!apart || inside <= counts.pairs[0] * 2 ||
          counts.nearest[bin] < 2 * kLeastShare * counts.nearest.back() ||
          !(counts.misfits[bin] < kAgreement * usual * inside))
        continue;
      for (Index tree = 0; tree < kTrees; ++tree) {
        for_pairs(rows, tree, rows_.count, [&](Index a, Index b, float square) {
          if (PairCounts::bin_of(square) <= bin + 1 && square > 0 && misfit(a, b) <= usual / 2 &&
              same_exposure(a, b))
            join(a, b);
        });
      }
      return;
    }
  }

  const EncodedTable& table_;
  const Targets& targets_;
  const RowSet& rows_;
  Array<float> points_;
  Array<float> ranks_;
  Places leaders_;
};

}  // namespace

std::optional<RowSet> merge_copies(ThreadPool& pool, const EncodedTable& table,
                                   const Targets& targets, const RowSet& rows, Index screened,
                                   double thinning) {
  constexpr Index kMostSparseCells = 10'000'000;  // which are compared as dense ones
  if (table.width() == 0 || (table.is_sparse() && rows.count * table.width() > kMostSparseCells))
    return std::nullopt;
  if (rows.count > screened) {
    // Copies may stand side by side, so an even spread could part them all.
    Places picks = vector_of(rows.count, std::identity());
    Stream(0, Purpose::copies, 0, 1).shuffle_front(picks, screened);
    picks.resize(screened);
    std::sort(picks.begin(), picks.end());  // which are then read faster
    const RowSet some = rows.subset(picks);
    if (CopyFinder(pool, table, targets, some).find().empty()) return std::nullopt;
  }
  const Places leaders = CopyFinder(pool, table, targets, rows).find();
  if (leaders.empty()) return std::nullopt;
  std::vector<double> totals(rows.count);
  for (Index i = 0; i < rows.count; ++i)
    totals[leaders[i]] += rows.weight(i) * (leaders[i] == i ? 1 : thinning);
  RowSet merged;
  for (Index i = 0; i < rows.count; ++i) {
    if (leaders[i] != i) continue;
    merged.indices.push_back(rows[i]);
    merged.weights.push_back(totals[i]);
    ++merged.count;
  }
  return merged;
}

}  // namespace randlearn
