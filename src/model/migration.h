#pragma once

#include "core/safetensors.h"

namespace randlearn {

/// Brings a file of an earlier format version into the present layout. No reader knows another.
void migrate(Safetensors& file);

}  // namespace randlearn
