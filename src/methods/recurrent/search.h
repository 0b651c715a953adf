#pragma once

#include "core/context.h"
#include "features/reservoir/blueprint.h"

namespace randlearn {

/// Reservoirs are tuned at this size, because what suits it suits larger ones.
inline constexpr Index kTuningUnits = 400;

Settings starting_settings(const std::vector<Knob>& knobs);

bool has_free_knobs(const std::vector<Knob>& knobs);

/// The share by which an error over so many independent rows may fall by chance.
double chance_gain(Index rows);

/// The settings with the lowest `error`, by a compass search on their logarithms: each knob in turn
/// goes up or down while that helps, and then the steps shrink. A step must lower the error by the
/// share `least_gain`.
Settings search(Context& context, const std::vector<Knob>& knobs, double least_gain,
                const std::function<double(const Settings&)>& error);

}  // namespace randlearn
