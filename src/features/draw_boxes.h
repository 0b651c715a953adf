#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "core/context.h"
#include "data/censoring.h"
#include "features/boxes.h"
#include "loss/loss.h"
#include "random/stream.h"

namespace randlearn {

struct BoxRows {
  View<const float> variables;
  View<const float> targets;  ///< Standardised.
  std::span<const float> weights;
  const Censoring& censoring;
  /// With a loss, the `responses` take the place of the targets and the censoring.
  LossPtr loss = {};
  const Responses* responses = nullptr;
  Directions directions = {};  ///< Of the variables.
};

struct BoxRules {
  Index count = 0;
  Index leaves = 32;       ///< Of a tree, at most.
  double rate = 0.4;       ///< The share of a tree's fit that is taken off the residuals.
  double softness = 0.3;   ///< A ramp's usual width, over the rows' distance from its threshold.
  Index tree_rows = 4000;  ///< The most that one tree sees.
  Index candidates = 48;   ///< For each neuron, or one for each variable if that is more.
};

/// Draws box neurons where the residuals of those before are large: each is the best of a few
/// random steps for each variable. There may be fewer than asked, if nothing is left to explain.
/// A step across a monotone variable has no others inside it. `gains` gets the squared error that
/// each variable removed.
std::vector<BoxNeuron> draw_boxes(const Context& context, const BoxRows& rows,
                                  const BoxRules& rules, Stream& stream,
                                  std::vector<double>& gains);

}  // namespace randlearn
