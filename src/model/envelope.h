#pragma once

// What every saved file has: the format and its version, the options and a checksum.
// docs/model-file.md describes them.

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "core/safetensors.h"
#include "core/tensor_checks.h"
#include "randlearn/options.h"

namespace randlearn {

/// The first three follow from the `method`. The others are stages of a fit, and name their kind.
enum class FileKind { model, projection, forecaster, learner, plan, part, checkpoint, message };

/// "a model"
std::string_view name_of(FileKind kind);

std::string json_text(const nlohmann::json& json);

std::string seal(Safetensors file, const Options& options, FileKind kind = FileKind::model);

/// A file whose checksum holds, in the layout of the present format version.
class SavedFile {
 public:
  /// Here and in `read`, any fault becomes a DataError that names `source`.
  SavedFile(std::string_view bytes, std::string source);
  static SavedFile load(const std::string& path);

  [[nodiscard]] FileKind kind() const { return kind_; }
  /// As it was written, whatever its version.
  [[nodiscard]] const std::string& checksum() const { return checksum_; }
  [[nodiscard]] const Safetensors& content() const { return content_; }

  /// Refuses a file of another kind, and one that lacks a part which the `reader` asks for.
  void read(FileKind kind,
            const std::function<void(const Safetensors&, const Options&)>& reader) const;

 private:
  std::string source_;
  std::string checksum_;
  Safetensors content_;
  Options options_;
  FileKind kind_ = FileKind::model;
};

}  // namespace randlearn
