#pragma once

#include <string>
#include <vector>

namespace randlearn::files {

/// So that a bad path shows before the work: refuses outputs that cannot be written, are one file,
/// or would replace an input. Empty paths are passed over, and "-" is standard output.
void check_outputs(const std::vector<std::string>& outputs, const std::vector<std::string>& inputs);

}  // namespace randlearn::files
