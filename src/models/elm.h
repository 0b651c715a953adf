#pragma once

#include <optional>

#include "backend/layer.h"
#include "models/training.h"
#include "readout/readout.h"

namespace randlearn {

/// A hidden layer and its readout.
struct Network {
  Layer layer;
  Readout readout;
  std::optional<Index> sketch_size;
  std::optional<double> plasticity_mean;
};

/// The Extreme Learning Machine that the options describe.
Network fit_elm(Context& context, const Training& training, const Options& options);

}  // namespace randlearn
