#pragma once

// The study of time against accuracy: many models, fitted and tested on the same random splits.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "randlearn/fit.h"

namespace randlearn {

/// One model of a study.
struct Contestant {
  std::string series;  ///< What it shares with the same model at other sizes.
  Options options;
};

/// Which models to study. Each series is tried at each number of `neurons`.
struct Lineup {
  std::vector<std::string> methods = {};  ///< By default all but auto, unless there is a variant.
  std::vector<Contestant> variants = {};  ///< Further series.
  std::vector<Index> neurons = {10, 30, 100, 300, 1000};
  std::vector<std::string> sketches = {};  ///< Of Compressive ELMs. By default "gaussian".
  /// By default 50 and 200, if there are `sketches` or "elm" is among the methods.
  std::optional<std::vector<Index>> sketch_sizes = {};
  Options shared = {};  ///< Each goes to the methods that read it.
};

struct RaceRules {
  Index repeats = 5;                     ///< The number of splits.
  std::optional<Index> train_rows = {};  ///< By default, two thirds.
  double time_limit = 60;                ///< In seconds. The result then has what is done.
};

/// Of one figure over the splits.
struct Quartiles {
  double low = 0;
  double median = 0;
  double high = 0;
  double mean = 0;
};

/// What a model's test error is traded against. These are also the names of the numbers.
inline constexpr std::array<const char*, 3> kCosts = {"fit_seconds", "predict_seconds",
                                                      "kept_neurons"};

struct Standing {
  Contestant contestant;
  Quartiles error;  ///< The mean squared error, or the share of wrong classes.
  std::array<Quartiles, kCosts.size()> costs = {};
  /// For each cost, whether no other model has both a lower cost and a lower error.
  std::array<bool, kCosts.size()> on_front = {};
};

struct RaceResult {
  ModelInfo data;  ///< Of a token model of all the rows.
  Index train_rows = 0;
  Index test_rows = 0;
  Index splits = 0;  ///< That every standing has.
  int threads = 0;
  std::vector<Standing> standings = {};
  std::vector<std::string> notes = {};  ///< What was left out, and why.
};

/// The series in the order given, each with its sizes rising.
std::vector<Contestant> list_contestants(const Lineup& lineup);

/// Of the `shared` options, it reads the task, the seed and the machine's.
RaceResult run_race(const Dataset& data, const std::vector<Contestant>& contestants,
                    const Options& shared = {}, const RaceRules& rules = {},
                    const Monitor& monitor = {});

/// The standings on the front of one of `kCosts`, from the cheapest on.
std::vector<const Standing*> front_of(const RaceResult& result, std::size_t cost);

}  // namespace randlearn
