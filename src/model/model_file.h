#pragma once

#include <string>
#include <string_view>

#include "core/safetensors.h"
#include "model/model_state.h"

namespace randlearn {

/// The format of docs/model-file.md.
std::string encode_model(const ModelParts& parts);

/// Throws a DataError that names `source`.
ModelParts decode_model(std::string_view bytes, const std::string& source);

/// All of a model but its options, under names that start with `prefix`. The reader checks them.
void write_parts(Safetensors& file, const std::string& prefix, const ModelParts& parts);
ModelParts read_parts(const Safetensors& file, const std::string& prefix, Options options);

/// The same for a layer alone.
void write_hidden_layer(Safetensors& file, const std::string& prefix, const Layer& layer);
Layer read_hidden_layer(const Safetensors& file, const std::string& prefix);

/// For what was read. The first returns the number of neurons.
Index check_layer(const Layer& layer, Index inputs);
void check_encoder(const Encoder& encoder);

}  // namespace randlearn
