#include "randlearn/forecast.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "randlearn/error.h"

namespace randlearn {
namespace {

constexpr Index kSteps = 240;

Options small_forecaster() { return {{"n_neurons", 20}, {"horizon", 6}, {"n_jobs", 1}}; }

double yearly_wave(Index step) {
  return 10 + 3 * std::sin(2 * std::numbers::pi * static_cast<double>(step) / 12);
}

// The wave, with uniform noise of at most this size.
Column wave_column(double noise, Index steps = kSteps) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<double> values(steps);
  for (Index step = 0; step < steps; ++step)
    values[step] = yearly_wave(step) + noise * (static_cast<double>(random() % 2001) / 1000 - 1);
  return Column::numbers("sales", values);
}

// The months from January 2001 on, in this order.
Table monthly_table(const std::vector<std::int32_t>& order) {
  const Column wave = wave_column(0.1);
  std::vector<std::string> months;
  std::vector<double> values;
  for (Index step = 0; step < kSteps; ++step) {
    months.push_back(std::to_string(2001 + step / 12) + (step % 12 < 9 ? "-0" : "-") +
                     std::to_string(1 + step % 12));
    values.push_back(wave.number(order[step]));
  }
  return Table({Column::categories("month", order, months), Column::numbers("sales", values)});
}

TEST(Forecaster, ContinuesASeasonAndItsDatesFromRowsInAnyOrder) {
  std::vector<std::int32_t> order(kSteps);
  std::iota(order.begin(), order.end(), 0);
  const Forecaster model = Forecaster::fit(monthly_table(order), small_forecaster());
  const Forecast next = model.forecast(13);
  EXPECT_EQ(model.info().season, 12);
  EXPECT_EQ(model.info().channels, std::vector<std::string>{"sales"});
  EXPECT_EQ(next.times.front(), "2021-01");
  EXPECT_EQ(next.times.back(), "2022-01");
  for (Index step = 0; step < 13; ++step)
    EXPECT_NEAR(next.values(step, 0), yearly_wave(kSteps + step), 0.3);

  for (std::int32_t& month : order) month = month * 7 % kSteps;
  EXPECT_EQ(Forecaster::fit(monthly_table(order), small_forecaster()).forecast(13).values,
            next.values);
}

// The errors of the two baselines follow from the wave alone, but for the phases of the origins.
TEST(Forecaster, BacktestsAgainstTheNaiveForecasts) {
  const Backtest backtest =
      Forecaster::fit(Table({wave_column(0)}), small_forecaster()).info().backtest;
  double naive = 0;
  for (Index origin = 0; origin < 12; ++origin) {
    for (Index ahead = 1; ahead <= 6; ++ahead)
      naive += std::abs(yearly_wave(origin + ahead) - yearly_wave(origin)) / (12 * 6);
  }
  EXPECT_EQ(backtest.horizon, 6);
  EXPECT_NEAR(backtest.naive_error.at(0), naive, 0.1 * naive);
  EXPECT_LT(backtest.seasonal_naive_error.at(0), 1e-9);
  EXPECT_LT(backtest.error.at(0), 0.01);
}

TEST(Forecaster, IntervalsNestAndHoldMostOfTheFuture) {
  constexpr Index kAhead = 48;
  const Forecaster model = Forecaster::fit(Table({wave_column(1)}), small_forecaster());
  const Column longer = wave_column(1, kSteps + kAhead);
  const Forecast narrow = model.forecast(kAhead, 0.5);
  const Forecast wide = model.forecast(kAhead, 0.9);
  Index held = 0;
  for (Index step = 0; step < kAhead; ++step) {
    const std::vector<double> bounds = {wide.lower(step, 0), narrow.lower(step, 0),
                                        narrow.upper(step, 0), wide.upper(step, 0)};
    EXPECT_TRUE(std::is_sorted(bounds.begin(), bounds.end())) << step;
    const double truth = longer.number(kSteps + step);
    held += truth >= bounds.front() && truth <= bounds.back() ? 1 : 0;
  }
  EXPECT_GE(held, 36);
  EXPECT_LT(wide.upper(0, 0) - wide.lower(0, 0), 3);  // the noise spans 2, and the wave 6

  const Forecast loaded = Forecaster::from_bytes(model.to_bytes()).forecast(kAhead, 0.9);
  EXPECT_EQ(loaded.values, wide.values);
  EXPECT_EQ(loaded.upper, wide.upper);
}

TEST(Forecaster, RefusesARepeatedTime) {
  std::vector<std::int32_t> order(kSteps);
  std::iota(order.begin(), order.end(), 0);
  order[100] = 99;
  EXPECT_THROW(Forecaster::fit(monthly_table(order), small_forecaster()), DataError);
}

}  // namespace
}  // namespace randlearn
