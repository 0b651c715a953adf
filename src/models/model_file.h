#pragma once

// docs/model-file.md describes the format.

#include <string>
#include <string_view>

#include "models/model_state.h"

namespace randlearn {

std::string encode_model(const ModelParts& parts);

/// `source` names the bytes in errors.
ModelParts decode_model(std::string_view bytes, const std::string& source);

}  // namespace randlearn
