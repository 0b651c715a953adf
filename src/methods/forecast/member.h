#pragma once

#include "core/context.h"
#include "core/option_table.h"
#include "features/reservoir/blueprint.h"
#include "methods/forecast/transform.h"
#include "randlearn/model.h"

namespace randlearn {

struct ForecastOptions : Configured {
  explicit ForecastOptions(OptionReader& read);

  Index neurons;
  std::optional<Index> horizon;
  std::optional<Index> season;
};

/// The periods of the waves that tell a network where it is in the cycles, from the series' first
/// row.
using Waves = std::vector<double>;

/// The first harmonics of each cycle.
Waves waves_of(const std::vector<double>& cycles);

/// How to fit one network.
struct NetworkPlan {
  Transform transform;
  Settings settings;
  double alpha;
  double error;  ///< Of its free runs in the validation.
};

/// An echo state network with feedback, at some row of a series.
struct RunningNetwork {
  Transform transform;
  Model model;
  std::vector<double> state;
  std::vector<double> low;  ///< With the next, the range within which its outputs are held.
  std::vector<double> high;

  /// The `horizon` rows after `past`, whose end is the row `origin` of the series.
  [[nodiscard]] Matrix run_free(const Waves& waves, In<double> past, Index origin,
                                Index horizon) const;

  /// Moves on through the true rows of the series, from `first` to `end`.
  void follow(const Waves& waves, In<double> series, Index first, Index end);
};

/// The best few, by free runs of `horizon` steps in the last fifth of the series.
std::vector<NetworkPlan> choose_plans(Context& context, In<double> series, const Waves& waves,
                                      const std::vector<Transform>& transforms, Index horizon,
                                      const ForecastOptions& options);

/// At the end of the series.
RunningNetwork fit_member(Context& context, const NetworkPlan& plan, In<double> series,
                          const Waves& waves, const ForecastOptions& options);

}  // namespace randlearn
