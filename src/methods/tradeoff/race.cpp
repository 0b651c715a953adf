#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/clock.h"
#include "core/context.h"
#include "core/fail.h"
#include "data/split.h"
#include "fit/method.h"
#include "randlearn/evaluate.h"
#include "randlearn/tradeoff.h"

namespace randlearn {
namespace {

struct OutOfTime {};

struct Heat {
  double error;
  std::array<double, kCosts.size()> costs;
};

struct Record {
  std::vector<Heat> heats;
  std::string failure;
};

Heat try_once(const Split& split, const Options& options, const Monitor& watch) {
  Clock::time_point start = Clock::now();
  const Model model = fit(split.train, options, watch);
  const double fit_seconds = seconds_since(start);
  // This also warms the caches for the prediction that is timed.
  const std::map<std::string, double> metrics = evaluate(model, split.test, options, watch);
  if (!model.info().loss.quantiles.empty())
    fail<UsageError>(
        "models are compared by their squared error, so the `loss` cannot be quantile");
  start = Clock::now();
  static_cast<void>(model.predict(split.test.inputs, options));
  return {model.info().task == Task::regression ? metrics.at("mse") : 1 - metrics.at("accuracy"),
          {fit_seconds, seconds_since(start), static_cast<double>(model.info().neurons)}};
}

Quartiles quartiles_of(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const auto quantile = [&](double share) {
    const double at = share * static_cast<double>(values.size() - 1);
    return std::lerp(values[std::lround(std::floor(at))], values[std::lround(std::ceil(at))],
                     at - std::floor(at));
  };
  return {quantile(0.25), quantile(0.5), quantile(0.75),
          std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size())};
}

Standing standing_of(const Contestant& contestant, std::span<const Heat> heats) {
  std::vector<double> values(heats.size());
  std::ranges::transform(heats, values.begin(), &Heat::error);
  Standing standing{contestant, quartiles_of(values)};
  for (std::size_t cost = 0; cost < kCosts.size(); ++cost) {
    std::ranges::transform(heats, values.begin(),
                           [&](const Heat& heat) { return heat.costs[cost]; });
    standing.costs[cost] = quartiles_of(values);
  }
  return standing;
}

void mark_front(std::vector<Standing>& standings, std::size_t cost) {
  std::vector<Standing*> order(standings.size());
  std::ranges::transform(standings, order.begin(), [](Standing& standing) { return &standing; });
  std::ranges::stable_sort(order, {}, [&](const Standing* one) {
    return std::pair(one->costs[cost].median, one->error.median);
  });
  double lowest = HUGE_VAL;
  for (Standing* standing : order) {
    standing->on_front[cost] = standing->error.median < lowest;
    lowest = std::min(lowest, standing->error.median);
  }
}

class Race {
 public:
  Race(const std::vector<Contestant>& contestants, const RaceRules& rules, const Monitor& monitor)
      : contestants_(contestants),
        rules_(rules),
        monitor_(monitor),
        records_(contestants.size()),
        order_(contestants.size()) {
    // Small models first, so that a time limit costs the fewest.
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {}, [&](std::size_t i) {
      return std::get<Index>(contestants[i].options["n_neurons"]);
    });
  }

  [[nodiscard]] double elapsed() const { return seconds_since(start_); }

  /// False if the time runs out.
  bool run_split(const Split& split, Index repeat) try {
    for (std::size_t step = 0; step < order_.size(); ++step) {
      const double done = (static_cast<double>(repeat) +
                           static_cast<double>(step) / static_cast<double>(order_.size())) /
                          static_cast<double>(rules_.repeats);
      const std::string stage = fmt::format("split {} of {}", repeat + 1, rules_.repeats);
      run_one(order_[step], split, repeat, [&](std::string_view /*stage*/, double /*done*/) {
        if (elapsed() > rules_.time_limit) throw OutOfTime();
        if (monitor_) monitor_(stage, std::max(done, elapsed() / rules_.time_limit));
      });
    }
    return true;
  } catch (const OutOfTime&) {
    return false;
  }

  // Splits differ more than models do, so a split that not all have run counts only if it is the
  // first.
  void conclude(RaceResult& result) const {
    const auto splits = static_cast<std::size_t>(std::max<Index>(result.splits, 1));
    Index unfinished = 0;
    for (std::size_t i = 0; i < records_.size(); ++i) {
      const Record& record = records_[i];
      if (record.heats.size() >= splits) {
        result.standings.push_back(
            standing_of(contestants_[i], std::span(record.heats).first(splits)));
      } else if (record.failure.empty()) {
        ++unfinished;
      } else {
        result.notes.push_back(
            fmt::format("{} with {} neurons was left out: {}", contestants_[i].series,
                        to_string(contestants_[i].options["n_neurons"]), record.failure));
      }
    }
    if (unfinished > 0) {
      result.notes.push_back(
          fmt::format("the time limit of {} s left out the {} largest of the {} models, and all "
                      "splits but one; raise `time_limit`",
                      rules_.time_limit, unfinished, records_.size()));
    } else if (result.splits < rules_.repeats) {
      result.notes.push_back(
          fmt::format("the time limit of {} s allowed {} of the {} splits; raise `time_limit`",
                      rules_.time_limit, result.splits, rules_.repeats));
    }
    if (result.standings.empty()) fail<DataError>("no model was fitted: {}", result.notes.front());
    result.splits = static_cast<Index>(splits);
    for (std::size_t cost = 0; cost < kCosts.size(); ++cost) mark_front(result.standings, cost);
  }

 private:
  void run_one(std::size_t index, const Split& split, Index repeat, const Monitor& watch) {
    Record& record = records_[index];
    if (!record.failure.empty()) return;
    Options options = contestants_[index].options;
    options.set("random_state",
                static_cast<Index>((method_of(options)->seed + repeat) & INT64_MAX));
    options.set("task", split.task == Task::regression ? "regression" : "classification");
    try {
      record.heats.push_back(try_once(split, options, watch));
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      record.failure = error.what();
    }
  }

  const std::vector<Contestant>& contestants_;
  RaceRules rules_;
  const Monitor& monitor_;
  std::vector<Record> records_;
  std::vector<std::size_t> order_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace

RaceResult run_race(const Dataset& data, const std::vector<Contestant>& contestants,
                    const Options& shared, const RaceRules& rules, const Monitor& monitor) {
  if (contestants.empty() || rules.repeats < 1)
    fail<UsageError>("a study needs a contestant, and `repeats` of 1 or more");
  // Settles the task, and meets any fault of the data or the device while rows have their lines.
  const Options token{{"n_neurons", 1},
                      {"alpha", 1.0},
                      {"task", shared["task"]},
                      {"device", shared["device"]},
                      {"n_jobs", shared["n_jobs"]}};
  RaceResult result{.data = fit(data, token).info(), .threads = Context(shared).threads()};
  const Index rows = result.data.report.rows;
  result.train_rows = rules.train_rows.value_or(rows * 2 / 3);
  result.test_rows = rows - result.train_rows;
  if (rules.train_rows && result.test_rows < 1) {
    fail<UsageError>(
        "`train_rows` is {}, but there are only {} rows, and some must be left to test on; lower "
        "it",
        result.train_rows, rows);
  }
  if (result.train_rows < 2)
    fail<DataError>("{}: {} rows are too few to split", data.inputs.place(), rows);

  // Once the rows are shuffled, a column that numbers them no longer shows it.
  std::vector<std::string> used;
  for (const InputInfo& input : result.data.inputs) {
    if (input.used) used.push_back(input.name);
  }
  const bool all = used.empty() || std::ssize(used) == data.inputs.cols();
  const Dataset kept{all ? data.inputs : data.inputs.select(used), data.targets, data.weights};

  Race race(contestants, rules, monitor);
  while (result.splits < rules.repeats) {
    const Split split = random_split(kept, result.data.task, result.train_rows,
                                     std::get<Index>(shared["random_state"]), result.splits);
    if (!race.run_split(split, result.splits)) break;
    ++result.splits;
    if (race.elapsed() * (1 + 1 / static_cast<double>(result.splits)) > rules.time_limit) break;
  }
  race.conclude(result);
  return result;
}

std::vector<const Standing*> front_of(const RaceResult& result, std::size_t cost) {
  std::vector<const Standing*> front;
  for (const Standing& standing : result.standings) {
    if (standing.on_front.at(cost)) front.push_back(&standing);
  }
  std::ranges::sort(front, {}, [](const Standing* one) { return -one->error.median; });
  return front;
}

}  // namespace randlearn
