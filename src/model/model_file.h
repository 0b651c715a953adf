#pragma once

#include <string>
#include <string_view>

#include "model/envelope.h"
#include "model/model_state.h"

namespace randlearn {

/// The format of docs/model-file.md.
std::string encode_model(const ModelParts& parts);

Model decode_model(const SavedFile& saved);

/// All of a model but its options, under names that start with `prefix`. The reader checks them.
void write_parts(Safetensors& file, const std::string& prefix, const ModelParts& parts);
ModelParts read_parts(const Safetensors& file, const std::string& prefix, Options options);

/// For one that was read.
void check_encoder(const Encoder& encoder);

}  // namespace randlearn
