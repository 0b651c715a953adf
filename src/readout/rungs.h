#pragma once

// What each rung of the precision ladder is good for, and where a fit starts.

#include "readout/ridge.h"

namespace randlearn {

/// The share of the squared error that is worth a slower rung.
inline constexpr double kGainThatMatters = 3e-3;

/// The operations of a Gram matrix below which float32 saves too little to be worth a try.
inline constexpr double kLeastForFloat32 = 5e7;

double gram_flops(const Problem::Facts& facts);

/// The headroom that keeps a float32 leave-one-out error well within 1% of the exact one. With few
/// rows for each feature, leverages are high and magnify every error.
double single_headroom(const Problem::Facts& facts);

/// In float64 a safer solver costs less in proportion.
inline constexpr double kDoubleHeadroom = 100;

inline bool needs_float64(const RidgeSettings& settings) {
  return settings.precision == Precision::float64 || settings.penalty == 0.0;
}

/// Whether the rows are so many that a fixed penalty may be raised to the noise of bytes, as long
/// as that loses no signal.
bool may_raise_penalty(const Problem::Facts& facts);

/// Whether work on the problem starts in float32. A small one gains nothing by it.
bool starts_in_float32(Context& context, const Problem::Facts& facts, Precision precision);

/// The rung to start on for so many rows, as a sample of them foretells it.
Rung first_rung(Context& context, const Problem& sample, Index rows, const RidgeSettings& settings);

/// The rung that the settings ask for by name, if it is coarser than float64.
std::optional<Rung> chosen_rung(const Problem::Facts& facts, Precision precision);

/// With so many rows, a pilot on their whole sample costs a tenth of a pass. It sees gains of under
/// a per cent, which are lost in the noise of a small one, and `first_rung` asks it before float32.
inline bool pilots_whole_sample(Index rows, Index sampled) { return rows >= 20 * sampled; }

}  // namespace randlearn
