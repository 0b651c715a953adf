#pragma once

#include "methods/elm.h"

namespace randlearn {

/// OP-ELM and TROP-ELM (Miche and others): the network of just the neurons that pruning keeps.
Network fit_pruned(Context& context, const Training& training, const Options& options);

}  // namespace randlearn
