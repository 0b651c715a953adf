#include "core/fail.h"
#include "methods/forecast/state.h"

namespace randlearn {
namespace {

constexpr Index kMostOrigins = 200;

// What the networks forecast from one origin.
struct Run {
  Index origin;
  Matrix values;
};

// Sums of absolute errors.
struct Scores {
  double networks = 0;
  double naive = 0;
  double seasonal_naive = 0;
  double count = 0;

  Scores& operator+=(const Scores& other) {
    networks += other.networks;
    naive += other.naive;
    seasonal_naive += other.seasonal_naive;
    count += other.count;
    return *this;
  }
};

// Each run leans as the rows before its origin advise, so no error has taken part in its own blend.
class ChannelTest {
 public:
  ChannelTest(const ForecasterState& state, const std::vector<Run>& runs, In<double> series,
              In<double> truth, Index channel)
      : errors(std::ssize(runs), state.info.backtest.horizon),
        ratios(errors),
        season_(state.info.season) {
    const Index first = runs.front().origin;
    std::vector<Scores> by_row(series.rows - first);
    Index passed = 0;
    for (Index i = 0; i < errors.rows(); ++i) {
      const Index origin = runs[i].origin;
      while (first + passed < origin) scores += by_row[passed++];
      const Lean so_far = lean();
      const In<double> past = series.row_range(0, origin);
      // A gap is filled from both sides, so a run that starts in one has seen what is to come.
      const bool fair = !std::isnan(truth(origin - 1, channel));
      for (Index step = 0; step < errors.cols(); ++step) {
        const double actual = fair ? truth(origin + step, channel) : NAN;
        const double own = std::max(runs[i].values(step, channel), state.floors[channel]);
        const double value = so_far.blend(own, past, step, channel);
        errors(i, step) = value - actual;
        ratios(i, step) = state.relative ? std::log(value / actual) : 0;
        if (std::isnan(actual)) continue;
        by_row[origin + step - first] +=
            {std::abs(own - actual), std::abs(repeated(past, 1, step, channel) - actual),
             std::abs(repeated(past, season_, step, channel) - actual), 1};
      }
    }
    while (passed < std::ssize(by_row)) scores += by_row[passed++];
  }

  [[nodiscard]] Lean lean() const {
    // A backtest is noisy, so a narrow loss counts for little; twice the error leaves a 16th.
    constexpr double kSharpness = 4;
    const double best = std::min(scores.naive, scores.seasonal_naive);
    return {scores.networks > best ? 1 - std::pow(best / scores.networks, kSharpness) : 0,
            scores.seasonal_naive < scores.naive ? season_ : 1};
  }

  Matrix errors;  // origins × steps, with NaN where there is no truth
  Matrix ratios;  // the same for the logarithm
  Scores scores;

 private:
  Index season_;
};

// Of |value - centre| to a power, without NaN.
double mean_power(std::span<const double> values, double power, double centre = 0) {
  double sum = 0;
  double count = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    sum += std::pow(std::abs(value - centre), power);
    ++count;
  }
  return count > 0 ? sum / count : NAN;
}

std::span<const double> cells(const Matrix& values) {
  return {values.data(), static_cast<std::size_t>(values.rows() * values.cols())};
}

void add_channel(Backtest& result, const ChannelTest& test, double independent) {
  const double error = mean_power(cells(test.errors), 1);
  std::vector<double> runs(test.errors.rows());
  for (Index i = 0; i < test.errors.rows(); ++i) runs[i] = mean_power(test.errors.row(i), 1);
  // Runs that overlap have nearly the same mean, so single errors show the spread as well.
  const double single = mean_power(cells(test.errors), 2) - error * error;
  const double variance =
      std::max(mean_power(runs, 2, error), single / static_cast<double>(result.horizon));
  result.error.push_back(error);
  result.standard_error.push_back(std::sqrt(variance / (independent - 1)));
  result.naive_error.push_back(test.scores.naive / test.scores.count);
  result.seasonal_naive_error.push_back(test.scores.seasonal_naive / test.scores.count);
}

}  // namespace

void backtest(Context& context, ForecasterState& state, std::vector<RunningNetwork> members,
              In<double> series, In<double> truth, Index first, Index horizon) {
  const Index tested = series.rows - first;
  Backtest& result = state.info.backtest;
  horizon = result.horizon = std::clamp<Index>(2 * tested / 3, 1, horizon);
  const Index places = tested - horizon + 1;
  result.origins = std::min(places, kMostOrigins);
  std::vector<Run> runs;
  for (Index i = 0, last = first; i < result.origins; ++i) {
    context.report("backtesting", static_cast<double>(i) / static_cast<double>(result.origins));
    const Index origin = first + i * places / result.origins;
    for (RunningNetwork& member : members) member.follow(state.waves, series, last, origin);
    last = origin;
    runs.push_back(
        {origin, mean_run(members, state.waves, series.row_range(0, origin), origin, horizon)});
  }
  const double independent =
      std::max(2.0, 2 * static_cast<double>(tested) / static_cast<double>(horizon + 1));
  std::vector<ChannelTest> tests;
  for (Index k = 0; k < series.cols; ++k) {
    const ChannelTest& test = tests.emplace_back(state, runs, series, truth, k);
    if (test.scores.count == 0) {
      fail<DataError>(
          "{}: the last fifth of the series has too many gaps for a backtest; fill them in, or "
          "end the series before them",
          channel_place(state.info, k));
    }
    add_channel(result, test, independent);
    state.leans.push_back(test.lean());
  }
  // Large errors of the logarithm would give absurd upper bounds.
  for (const ChannelTest& test : tests)
    state.relative = state.relative && mean_power(cells(test.ratios), 2) < 0.25;
  for (const ChannelTest& test : tests)
    state.errors.push_back(
        ErrorModel::fit(view_of(state.relative ? test.ratios : test.errors), independent));
}

}  // namespace randlearn
