#pragma once

#include <cstdint>

#include "randlearn/matrix.h"

namespace randlearn::cpu {

/// Leaky integrate-and-fire neurons with two decaying currents. Each array is aligned to a cache
/// line, and `count` fills whole lines.
struct Membranes {
  Index count;
  double* potentials;
  double* currents[2];
  const double* levels;  ///< Where each potential would come to rest.
  const double* ready;   ///< The first tick at which each potential moves again.
  double decay;          ///< Of a potential's distance from its level, in a tick.
  double current_decays[2];
  double current_gains[2];  ///< What a unit of current adds to a potential in a tick.
  double threshold;
};

/// Integrates one tick exactly. Writes the neurons above the threshold, and returns their number.
Index advance_membranes(const Membranes& membranes, double tick, std::int32_t* fired);

}  // namespace randlearn::cpu
