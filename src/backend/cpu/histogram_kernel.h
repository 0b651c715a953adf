// The work of drawing a stage. Variables go four at a time, as a "quad", and each has 64 coarse
// bins. A row's "signal" is its gradient and its curvature, or for several outputs three sums of
// gradients and a curvature: so 2 or 4 "channels".
#pragma once

#include "backend/cpu/stage_kernel.h"

namespace randlearn::cpu {

inline constexpr Index kQuad = 4;
inline constexpr Index kCoarseBins = 64;
inline constexpr Index kQuadCells = kQuad * kCoarseBins;

/// Added to the leaf of a row that takes no part in drawing the stage.
inline constexpr std::uint8_t kUnpicked = Cut::kMostLeaves;

/// A variable's coarse bin is `((bin << shift) + offset) / 4`.
struct Coarsening {
  const std::uint8_t* bins;
  int shift;
  std::uint8_t offset;
};

/// Writes four bytes for each row: its coarse bins, times 4.
void pack_quad(std::span<const Coarsening, kQuad> variables, Index rows, std::uint8_t* quad);

/// Writes each row's weight times its gradient and its curvature, in pairs.
void weigh_pulls(std::span<const float> weights, const float* gradients, const float* curvatures,
                 float* pulls);

/// A row's size is the length of its signal's gradients, plus `curvature` times its curvature. It
/// is picked with the chance size / `sure`, and its signal is divided by that.
struct Picking {
  In<float> pulls;  ///< For each output, as from `weigh_pulls`.
  /// For each output, its channel from 1 up, with the sign that its gradient gets there.
  std::span<const int> channels;
  const float* uniforms;  ///< One for each row.
  float curvature;
  float sure;
};

struct Picked {
  Index count = 0;
  double lengths = 0;  ///< Of the gradients of all rows, as for the next.
  double curvatures = 0;
};

/// `signals` is rows × channels. A list of `rows` needs room for `kStageLanes` more than all.
Picked pick_rows(const Picking& picking, View<float> signals, std::int32_t* rows);

/// Makes a cut that gives the leaf `fresh`, and lists the picked rows of its `upper` or lower side.
Index cut_rows(Cut cut, const std::uint8_t* bins, std::uint8_t fresh, bool upper,
               std::span<std::uint8_t> leaves, std::int32_t* rows);

/// For each quad, coarse bin and variable: the sum of the signals of those of the `rows` that lie
/// in that bin or below. There is an even number of quads. If there is a `whole`, the sums are also
/// taken off it.
void sum_histogram(In<std::uint8_t> quads, In<float> signals, std::span<const std::int32_t> rows,
                   float* sums, float* whole);

struct CutRules {
  float penalty;
  float least_curvature;  ///< On each side.
  /// For each variable of the quads: 1 or −1 if a step may only rise or fall, and else 0.
  const float* directions;
};

struct BestCut {
  float gain = 0;
  Index cell = 0;  ///< Its position among the quads, bins and variables.
};

/// Scores every cut of a histogram.
BestCut best_cut(const float* sums, Index quads, Index channels, const CutRules& rules);

}  // namespace randlearn::cpu
