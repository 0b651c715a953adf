#pragma once

#include <string>
#include <vector>

#include "data/encoder.h"

namespace randlearn {

/// Warns of inputs in which a sample of all rows is unlike the rows that set the encoder up.
void warn_of_drift(const Encoder& encoder, const Table& inputs, const RowSet& rows,
                   std::vector<std::string>& warnings);

}  // namespace randlearn
