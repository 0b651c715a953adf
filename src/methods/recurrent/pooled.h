#pragma once

#include "features/reservoir/pooling.h"
#include "methods/recurrent/sequence_data.h"
#include "readout/matrix_problem.h"

namespace randlearn {

/// Some of the sequences or trees as a least-squares problem, with a row for each.
struct Pooled {
  /// `shift` is as for a `MatrixProblem`.
  Pooled(Context& context, const SequenceData& data, const RowSet& rows, const Reservoir& reservoir,
         const Mapping& mapping, std::vector<double> shift = {});

  Array<double> features;
  MatrixProblem problem;
  double mean_weight;
};

}  // namespace randlearn
