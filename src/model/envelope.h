#pragma once

// What every saved file has: the format and its version, the options and a checksum.
// docs/model-file.md describes them.

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "core/safetensors.h"
#include "randlearn/options.h"

namespace randlearn {

/// The first three follow from the `method`. The others are stages of a fit, and name their kind.
enum class FileKind { model, projection, forecaster, learner, plan, part, checkpoint, message };

/// "a model"
std::string_view name_of(FileKind kind);

std::string json_text(const nlohmann::json& json);

std::string seal(Safetensors file, const Options& options, FileKind kind = FileKind::model);

using FileReader = std::function<void(const Safetensors& file, Options options)>;

/// Checks the bytes and hands their content to `read`. Any fault, a missing part included, becomes
/// a DataError that names `source`.
void unseal(std::string_view bytes, const std::string& source, std::optional<FileKind> kind,
            const FileReader& read);

FileKind kind_of_file(std::string_view bytes, const std::string& source);

/// For a reader: a checksum guards against accidents only, so no size is trusted.
void require_agreement(bool holds, std::string_view what);

}  // namespace randlearn
