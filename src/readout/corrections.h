// Changes to a fitted member's coefficients, for a gradient that was summed over more rows than
// are at hand. Each is a step of Newton's method, with the curvature of the rows that are.
#pragma once

#include <functional>

#include "data/encoder.h"
#include "features/feature_map.h"
#include "loss/loss.h"

namespace randlearn {

/// The rows' weights times the derivatives of the loss, with a row of each array for each output.
/// Zeros fill them up to a multiple of `kStageLanes`.
struct RowSlopes {
  Array<float> gradients;
  Array<float> curvatures;
};

/// The table and the rows must outlive it.
struct SlopedRows {
  const EncodedTable& table;
  const RowSet& rows;
  RowSlopes slopes;
};

/// outputs × features: the gradient in the coefficients of a readout of the map.
Matrix gradient_of(Context& context, const RowMap& map, const SlopedRows& rows);

/// From such a gradient, scaled to the weight of these rows, to the change. The arguments must
/// outlive it. It is null for a map whose monotone columns a change might spoil.
using Corrector = std::function<Matrix(Context&, const Matrix& gradient)>;
Corrector corrector_for(Context& context, const RowMap& map, const SlopedRows& rows,
                        Loss::Link link);

}  // namespace randlearn
