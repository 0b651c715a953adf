// Shapley values, by walks from a background row to the row itself, one column at a time. A walk's
// steps add up to the whole difference, and one in the opposite order beside it makes the shares
// exact for all that involves no more than two columns. A round has such a pair from each
// background row, and a row gets rounds until they agree well enough, or until trying every subset
// is quicker.

#include <bit>
#include <cmath>

#include "core/fail.h"
#include "data/outcomes.h"
#include "data/values.h"
#include "data/watch.h"
#include "model/sum_members.h"
#include "randlearn/insight.h"
#include "random/stream.h"

namespace randlearn {
namespace {

// The standard error of a row's shares that ends its rounds, over their length.
constexpr double kShareError = 0.025;
// The most rounds fall with the cube of the columns: 16 for 8, and one from 19 on.
constexpr double kRoundsTimesCube = 1 << 14;
constexpr Index kMostRounds = 32;
constexpr Index kLeastPairsToJudge = 32;
constexpr Index kMostExactColumns = 9;
constexpr Index kMostBackgroundRows = 1000;

// An input column that the model uses, and its encoded inputs.
struct Player {
  Index input;
  Index first;
  Index width;
};

std::vector<Player> players_of(const Encoder& encoder) {
  std::vector<Player> players;
  Index first = 0;
  for (Index input = 0; input < std::ssize(encoder.columns); ++input) {
    const Index width = encoder.columns[input].width();
    if (width > 0) players.push_back({input, first, width});
    first += width;
  }
  return players;
}

// The same for every row, so that a row's shares do not depend on the others.
std::vector<std::vector<Player>> orders_of(std::vector<Player> players, Index background) {
  const auto rounds = static_cast<Index>(kRoundsTimesCube / std::pow(players.size() + 2, 3));
  const Index pairs = background * std::clamp<Index>(rounds, 1, kMostRounds);
  std::vector<std::vector<Player>> orders;
  for (Index pair = 0; pair < pairs; ++pair) {
    Stream(0, Purpose::row_order, pair, 1).shuffle_front(players, std::ssize(players));
    orders.push_back(players);
    orders.emplace_back(players.rbegin(), players.rend());
  }
  return orders;
}

// A subset's value counts for each column in it and against each other one, by the chance that an
// order has it just after or just before that column. That of the empty one is the base.
void credit_subset(const std::vector<Player>& players, Index subset, double value,
                   std::span<double> shares) {
  const int size = std::popcount(static_cast<std::uint64_t>(subset));
  const auto count = static_cast<double>(players.size());
  for (int i = 0; i < size; ++i) value *= (size - i) / (count - i);
  if (size == 0) shares.back() += value;
  for (std::size_t p = 0; p < players.size(); ++p)
    shares[players[p].input] += (subset >> p & 1) != 0 ? value / size : -value / (count - size);
}

// For one thread.
template <class T>
class Walker {
 public:
  Walker(const ModelState& state, const MemberKernels<T>& kernels, In<double> background,
         const std::vector<std::vector<Player>>& orders)
      : state_(state),
        kernels_(kernels),
        background_(converted<T>(background)),
        orders_(orders),
        points_(std::clamp<Index>((1 << 16) / (background.cols + 1), 2, 4 * RowMap::kTile),
                background.cols),
        values_(points_.rows, state.outputs()),
        sums_(points_.rows, state.outputs()),
        scratch_(scratch_size(kernels)),
        starts_(background.rows, state.outputs()) {
    for (Index b = 0; b < background.rows; ++b)
      evaluate(background_.row_range(b, 1), starts_.row_range(b, 1));
  }

  void explain(In<T> x, Index row, std::vector<Matrix>& shares) {
    const Array<double> end(1, state_.outputs());
    evaluate(x, end);
    const Matrix found = shares_of(x, end, shares[0].cols());
    for (Index k = 0; k < end.cols; ++k) {
      std::ranges::copy(found.row(k), shares[k].row(row).begin());
      shares[k].row(row).back() += end(0, k);
    }
  }

 private:
  Matrix shares_of(In<T> x, In<double> end, Index cols) {
    const Index players = std::ssize(orders_[0]);
    const double exact_rounds = std::exp2(players) / static_cast<double>(2 * players + 1);
    if (exact_rounds < 4) return from_subsets(x, end, cols);
    Matrix sum(end.cols, cols);
    double squares = 0;
    double rounds = 0;
    for (Index first = 0; first < std::ssize(orders_); first += 2 * background_.rows) {
      const Matrix found = round_from(first, x, end, cols);
      ++rounds;
      double length = 0;
      for (Index k = 0; k < end.cols; ++k) {
        add_multiple(1.0, found.row(k).data(), sum.row(k).data(), cols);
        squares += dot(found.row(k).data(), found.row(k).data(), cols - 1);
        length += dot(sum.row(k).data(), sum.row(k).data(), cols - 1) / (rounds * rounds);
      }
      if (rounds == 1 || first / 2 + background_.rows < kLeastPairsToJudge) continue;
      const double needed = (squares / rounds - length) * rounds / (rounds - 1) /
                            (kShareError * kShareError * length + 1e-300);
      if (needed <= rounds) break;
      const bool last = first + 2 * background_.rows == std::ssize(orders_);
      if (players <= kMostExactColumns && (last || needed - rounds > exact_rounds))
        return from_subsets(x, end, cols);
    }
    std::for_each_n(sum.data(), end.cols * cols, [&](double& share) { share /= rounds; });
    return sum;
  }

  // As a round, but exact.
  Matrix from_subsets(In<T> x, In<double> end, Index cols) {
    Matrix found(end.cols, cols);
    for (Index b = 0; b < background_.rows; ++b) {
      std::vector<Player> players = orders_[0];
      std::erase_if(players,
                    [&](const Player& one) { return agree(one, x.data, background_.row(b)); });
      const Index subsets = (Index{1} << players.size()) - 1;
      for (Index start = 0; start < subsets; start += points_.rows) {
        const Index some = std::min(points_.rows, subsets - start);
        for (Index i = 0; i < some; ++i) {
          std::copy_n(background_.row(b), x.cols, points_.row(i));
          for (std::size_t p = 0; p < players.size(); ++p) {
            if (((start + i) >> p & 1) != 0) take(players[p], x.data, points_.row(i));
          }
        }
        evaluate(points_.row_range(0, some), values_.row_range(0, some));
        for (Index i = 0; i < some * end.cols; ++i) {
          const Index k = i % end.cols;
          credit_subset(
              players, start + i / end.cols,
              (values_(i / end.cols, k) - end(0, k)) / static_cast<double>(background_.rows),
              found.row(k));
        }
      }
    }
    return found;
  }

  // outputs × (inputs, and the base value less that at the `end`). Only the columns in which two
  // rows differ take a step.
  Matrix round_from(Index first, In<T> x, In<double> end, Index cols) {
    const double unit = 0.5 / static_cast<double>(background_.rows);
    const Index base = cols - 1;
    Matrix found(end.cols, cols);
    const auto credit = [&](Index gains, Index loses, const double* values) {
      for (Index k = 0; k < end.cols; ++k) {
        found(k, gains) += unit * (values[k] - end(0, k));
        found(k, loses) -= unit * (values[k] - end(0, k));
      }
    };
    // Each point of a walk ends the step of one column, and starts that of the next.
    std::vector<std::pair<Index, Index>> between;
    const auto settle = [&] {
      evaluate(points_.row_range(0, std::ssize(between)),
               values_.row_range(0, std::ssize(between)));
      for (Index i = 0; i < std::ssize(between); ++i)
        credit(between[i].first, between[i].second, values_.row(i));
      between.clear();
    };
    std::vector<T> point(x.cols);
    for (Index number = 0; number < 2 * background_.rows; ++number) {
      const Index b = number / 2;
      std::copy_n(background_.row(b), x.cols, point.begin());
      Index last = base;
      for (const Player& player : orders_[first + number]) {
        if (agree(player, x.data, point.data())) continue;
        if (last == base) {
          credit(base, player.input, starts_.row(b));
        } else {
          std::ranges::copy(point, points_.row(std::ssize(between)));
          between.emplace_back(last, player.input);
          if (std::ssize(between) == points_.rows) settle();
        }
        take(player, x.data, point.data());
        last = player.input;
      }
    }
    if (!between.empty()) settle();
    return found;
  }

  static bool agree(const Player& player, const T* a, const T* b) {
    return std::equal(a + player.first, a + player.first + player.width, b + player.first);
  }

  static void take(const Player& player, const T* from, T* to) {
    std::copy_n(from + player.first, player.width, to + player.first);
  }

  void evaluate(In<T> x, View<double> out) {
    sum_members(state_, kernels_, x, out, sums_.row_range(0, x.rows), scratch_);
    if (state_.loss->link() != Loss::Link::log) respond(state_, out);
  }

  const ModelState& state_;
  const MemberKernels<T>& kernels_;
  Array<T> background_;
  const std::vector<std::vector<Player>>& orders_;
  Array<T> points_;
  Array<double> values_;
  Array<double> sums_;
  std::vector<float> scratch_;
  Array<double> starts_;
};

Matrix background_for(const ModelState& state, const Table& given) {
  if (given.cols() == 0) {
    if (state.encoder.width() == 0) return {1, 0};
    if (state.background.rows() > 0) return state.background;
    fail<UsageError>(
        "this model has no rows to compare with, as it is sparse, very wide or from an earlier "
        "release; give some typical ones as `background`");
  }
  if (given.rows() == 0) fail<DataError>("{}: the `background` has no rows", given.place());
  require_same_units(state.encoder, given);
  const Index count = std::min(given.rows(), kMostBackgroundRows);
  Matrix rows(count, state.encoder.width());
  EncodedTable(state.encoder, given)
      .read<double>({count, spread_sample(given.rows(), count, 0)}, 0, view_of(rows));
  return rows;
}

}  // namespace

std::vector<Matrix> explain(const Model& model, const Table& inputs, const Comparison& comparison,
                            const Options& options, const Monitor& monitor) {
  const ModelState& state = state_of(model);
  require_table_model(state, "explanations");
  if (state.encoder.takes_series())
    fail<UsageError>(
        "explanations are for tables; the report of a model of series shows which stretch decided");
  require_same_units(state.encoder, inputs);
  const RowSet rows{inputs.rows()};
  check_exposure(*state.loss, inputs, comparison.exposure, rows);
  const EncodedTable table(state.encoder, inputs);
  const Matrix background = background_for(state, comparison.background);
  const auto orders = orders_of(players_of(state.encoder), background.rows());
  const Index base = std::ssize(state.encoder.columns);
  std::vector<Matrix> shares(state.outputs(), Matrix(rows.count, base + 1));
  Context context(options, monitor);
  const auto run = [&]<class T>(const MemberKernels<T>& kernels) {
    std::vector<std::optional<Walker<T>>> walkers(context.threads());
    // Short enough to cancel.
    const Index round =
        context.threads() * std::max<Index>(1, 4096 / (background.rows() * (base + 1)));
    for (Index start = 0; start < rows.count; start += round) {
      context.report("explaining", static_cast<double>(start) / static_cast<double>(rows.count));
      context.pool().run(std::min(round, rows.count - start), [&](Index i, int worker) {
        if (!walkers[worker]) walkers[worker].emplace(state, kernels, view_of(background), orders);
        const Array<T> x(1, table.width());
        table.read<T>(rows, start + i, x);
        walkers[worker]->explain(x, start + i, shares);
      });
    }
  };
  std::visit(run, state.kernels);
  for (Index row = 0; row < rows.count; ++row) {
    if (comparison.exposure.cols() > 0)
      shares[0](row, base) += std::log(comparison.exposure[0].number(row));
    for (const Matrix& own : shares) require_finite_outputs(inputs, row, own.row(row));
  }
  return shares;
}

}  // namespace randlearn
