#pragma once

// What every saved file has: the format and its version, the options and a checksum.
// docs/model-file.md describes them.

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "models/safetensors.h"
#include "randlearn/options.h"

namespace randlearn {

/// It follows from the `method`.
enum class FileKind { model, projection, forecaster };

std::string json_text(const nlohmann::json& json);

std::string seal(Safetensors file, const Options& options);

using FileReader = std::function<void(const Safetensors& file, Options options)>;

/// Checks the bytes and hands their content to `read`. Any fault, a missing part included, becomes
/// a DataError that names `source`.
void unseal(std::string_view bytes, const std::string& source, FileKind kind,
            const FileReader& read);

FileKind kind_of_file(std::string_view bytes, const std::string& source);

/// For a reader: a checksum guards against accidents only, so no size is trusted.
void require_agreement(bool holds, std::string_view what);

}  // namespace randlearn
