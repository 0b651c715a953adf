#pragma once

#include "core/safetensors.h"
#include "data/encoder.h"

namespace randlearn {

/// The tensors of the columns that have effects, which the encoder's JSON lacks.
void write_effects(Safetensors& file, const std::string& prefix, const Encoder& encoder);
void read_effects(const Safetensors& file, const std::string& prefix, Encoder& encoder);

/// Roughly what they take in a file, with the names of their levels.
double effects_bytes(const Encoder& encoder);

}  // namespace randlearn
