#include "methods/forecast/scores.h"

namespace randlearn::forecasting {
namespace {

// The mean and the variance of some values.
struct Spread {
  void add(double value) {
    if (std::isnan(value)) return;
    const double deviation = value - mean;
    mean += deviation / ++count;
    squares += deviation * (value - mean);
  }

  [[nodiscard]] double variance() const { return squares / count; }

  double count = 0;
  double mean = 0;
  double squares = 0;
};

double mean_of(const std::vector<Score>& scores, double (Score::*measure)() const) {
  Spread spread;
  for (const Score& score : scores) spread.add((score.*measure)());
  return spread.count > 0 ? spread.mean : NAN;
}

// Runs of one series overlap, so fewer of them count than there are.
double standard_error_of(const Runs& runs, Index series, Index steps) {
  Spread cells;
  Spread means;
  std::vector<std::pair<double, double>> spans(series, {HUGE_VAL, -HUGE_VAL});
  for (Index run = 0; run < runs.places.rows(); ++run) {
    Score score;
    for (Index step = 0; step < steps; ++step) {
      score.add(runs, run, step);
      cells.add(std::abs(runs.forecasts(run, step) - runs.actual(run, step)));
    }
    means.add(score.error());
    auto& [first, last] = spans[static_cast<Index>(runs.places(run, Runs::kSeries))];
    first = std::min(first, runs.places(run, Runs::kStep));
    last = std::max(last, runs.places(run, Runs::kStep));
  }
  const auto length = static_cast<double>(steps);
  double independent = 0;
  for (const auto& [first, last] : spans)
    independent += first <= last ? 2 * (last - first + length) / (length + 1) : 0;
  independent = std::max(2.0, std::min(independent, means.count));
  return std::sqrt(std::max(means.variance(), cells.variance() / length) / (independent - 1));
}

}  // namespace

void Score::add(const Runs& runs, Index run, Index step) {
  const double actual = runs.actual(run, step);
  if (std::isnan(actual)) return;
  const double error = std::abs(runs.forecasts(run, step) - actual);
  const double seasonal = std::abs(runs.seasonal_naive(run, step) - actual);
  ++count;
  errors_ += error;
  seasonal_ += seasonal;
  naive_ += std::abs(runs.naive(run, 0) - actual);
  const double scale = runs.places(run, Runs::kScale);
  if (!(scale > 0)) return;
  ++scaled_count_;
  scaled_ += error / scale;
  scaled_seasonal_ += seasonal / scale;
}

Scores::Scores(const Runs& runs, Index series)
    : by_series(series), by_step(runs.actual.cols()), origins(runs.places.rows()) {
  for (Index run = 0; run < origins; ++run) {
    Score& own = by_series[static_cast<Index>(runs.places(run, Runs::kSeries))];
    for (Index step = 0; step < runs.actual.cols(); ++step) {
      for (Score* score : {&all, &own, &by_step[step]}) score->add(runs, run, step);
    }
  }
  while (!by_step.empty() && by_step.back().count == 0) by_step.pop_back();
  if (all.count > 0) standard_error = standard_error_of(runs, series, std::ssize(by_step));
}

void Scores::add_to(Backtest& backtest) const {
  if (backtest.error.empty()) backtest = {origins, std::ssize(by_step)};
  backtest.error.push_back(all.error());
  backtest.standard_error.push_back(standard_error);
  backtest.naive_error.push_back(all.naive_error());
  backtest.seasonal_naive_error.push_back(all.seasonal_error());
  backtest.mase.push_back(mean_of(by_series, &Score::mase));
  backtest.seasonal_naive_mase.push_back(mean_of(by_series, &Score::seasonal_mase));
}

}  // namespace randlearn::forecasting
