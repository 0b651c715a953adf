// The one model of all series.
#pragma once

#include "methods/forecast/observer.h"

namespace randlearn::forecasting {

/// The ridge penalties at which the readout is solved. The backtest chooses among them.
inline constexpr std::array kPenalties = {3.0, 100.0, 2000.0};

/// What a forecast is blended from: the local ones, their mixture, and that with each correction.
enum Candidate {
  kMixed = kLocals,
  kCorrected = kMixed + 1,
  kCandidates = kCorrected + kPenalties.size()
};

/// Corrects a mixture of the local forecasts, with an output for each step.
///
/// MASE rewards the median, so the readout has a loss that is nearly the absolute one. Each pass
/// replaces the targets with predictions plus clipped residuals, and so all passes and all steps
/// share one Gram matrix. An unknown target has no residual.
struct SharedModel {
  /// On a sample of the windows, with their targets, that lie before the cutoffs. It has the
  /// share `effort` of the usual size.
  static SharedModel fit(Context& context, const Panel& panel, Observer observer,
                         const Cutoffs& cutoffs, double effort, std::uint64_t seed);

  /// Adds the windows whose targets have become complete since the series had these lengths.
  void update(Context& context, const Panel& panel, const Cutoffs& before, std::uint64_t seed);

  /// Each window's row is kCandidates × steps. None lies below the window's floor.
  [[nodiscard]] Array<float> candidates(Context& context, const Windows& windows) const;

  Observer observer;
  double rate = 1;              ///< The share of the windows that it learns from.
  std::vector<double> mixture;  ///< The weights of the local forecasts.
  std::vector<double> spreads;  ///< For each step, the unit of its targets.
  double mean_cost = 1;         ///< The unit of the windows' weights.
  double threshold = 1;         ///< Of the residuals that count in full.
  std::vector<double> gains;    ///< For each step, the factor on its clipped residuals.
  Matrix gram;                  ///< The lower triangle.
  Matrix products;              ///< Steps × features.
  Matrix coefficients;          ///< The same for each penalty in turn.
};

}  // namespace randlearn::forecasting
