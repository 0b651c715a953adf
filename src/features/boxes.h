#pragma once

#include "backend/cpu/box_kernel.h"
#include "features/variables.h"

namespace randlearn {

RowMapPtr box_map(Variables variables, std::vector<BoxNeuron> boxes);

MapPtr read_boxes(const MapSource& source);

}  // namespace randlearn
