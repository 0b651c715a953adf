#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "random/sketch.h"
#include "readout/ridge.h"

namespace randlearn {

struct SketchSettings {
  SketchKind kind = SketchKind::gaussian;
  Index oversampling = 0;
  Index power_iterations = 0;
  std::uint64_t seed = 0;
};

struct CompressiveSettings {
  SketchSettings sketch;
  /// Nothing to double it until the leave-one-out error stops improving.
  std::optional<Index> size;
  /// The same features on so many sampled rows, from which the basis is then taken. If empty, the
  /// basis comes from all rows.
  std::function<std::unique_ptr<Problem>(Index rows)> sample;
};

struct CompressiveReadout {
  Readout readout;
  Index size;
};

/// The problem whose features are those of `source` times `basisᵀ`. Both must outlive it.
std::unique_ptr<Problem> projected(const Problem& source, In<double> basis);

/// Turns a readout of such a problem into one of the source's features.
void leave_basis(Readout& readout, In<double> basis);

/// The basis of `size` directions that `fit_compressive` would take.
Array<double> compressive_basis(Context& context, const Problem& problem,
                                const RidgeSettings& ridge, const CompressiveSettings& settings,
                                Index size);

/// Ridge regression on the features times `basisᵀ`, as a readout of the features themselves.
Readout fit_in_basis(Context& context, const Problem& problem, In<double> basis,
                     const RidgeSettings& ridge);

/// Ridge regression on H · V, where V is the basis of a randomized SVD of the features H. Fitting
/// on H · V rather than on the SVD's own U makes the leave-one-out error that of the model which
/// predicts.
CompressiveReadout fit_compressive(Context& context, const Problem& problem,
                                   const RidgeSettings& ridge, const CompressiveSettings& settings);

}  // namespace randlearn
