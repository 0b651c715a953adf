#include "model/envelope.h"

#include <nlohmann/json.hpp>

#include "core/fail.h"
#include "core/file.h"
#include "core/option_table.h"
#include "core/text.h"
#include "model/migration.h"

namespace randlearn {
namespace {

using Json = nlohmann::json;

constexpr const char* kFormat = "randlearn";
constexpr int kFormatVersion = 2;
constexpr const char* kOptionPrefix = "options.";
constexpr std::array<std::string_view, 8> kKinds = {
    "a model", "a projection",    "a forecaster", "a learner",
    "a plan",  "a part of a fit", "a checkpoint", "a message"};

std::string write_options(const Options& options, std::map<std::string, Matrix>& tensors) {
  Json saved = Json::object();
  for (const KnownOption& spec : option_table()) {
    if (!spec.saved || !spec.applies_to(method_kind(options).name)) continue;
    const std::string name(spec.name);
    const OptionValue& value = options[name];
    if (const auto* matrix = std::get_if<Matrix>(&value)) {
      tensors[kOptionPrefix + name] = *matrix;
    } else if (const auto* weights = std::get_if<ClassWeights>(&value)) {
      saved[name] = *weights;
    } else {
      saved[name] = to_string(value);
    }
  }
  return saved.dump();
}

Options read_options(const Safetensors& file) {
  Options options;
  const Json saved = Json::parse(file.metadata.at("options"));
  for (const auto& [name, value] : saved.items()) {
    options.set(name, value.is_object() ? OptionValue(value.get<ClassWeights>())
                                        : value.get<std::string>());
  }
  const std::string_view prefix = kOptionPrefix;
  for (const auto& [name, matrix] : file.tensors) {
    if (name.starts_with(prefix)) options.set(name.substr(prefix.size()), matrix);
  }
  return options;
}

void check_envelope(Safetensors& file) {
  if (file.metadata["format"] != kFormat) {
    fail<DataError>("this is not a randlearn model, or its header is damaged");
  }
  const std::string version = file.metadata["format_version"];
  if (parse_number(version) > kFormatVersion) {
    fail<DataError>("the file has format version {}, but this randlearn reads up to {}; upgrade it",
                    version, kFormatVersion);
  }
  const std::string stated = file.metadata["checksum"];
  file.metadata.erase("checksum");
  if (stated != file.checksum()) {
    fail<DataError>("the file is damaged: its checksum does not match");
  }
}

FileKind kind_of(const Safetensors& file, const Options& options) {
  if (const auto named = file.metadata.find("kind"); named != file.metadata.end()) {
    const auto* found = std::find(kKinds.begin() + 3, kKinds.end(), named->second);
    if (found == kKinds.end())
      fail<DataError>("this is {}, which is unknown", quote(named->second));
    return static_cast<FileKind>(found - kKinds.begin());
  }
  const Product product = method_kind(options).product;
  if (product == Product::forecaster) return FileKind::forecaster;
  return product == Product::projection ? FileKind::projection : FileKind::model;
}

void blaming(const std::string& source, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    fail<DataError>("{}: {}", source, error.what());
  } catch (const Json::exception&) {
    fail<DataError>("{}: the file is damaged: its metadata cannot be read", source);
  } catch (const std::out_of_range&) {
    fail<DataError>("{}: the file is damaged: a part of the model is missing", source);
  }
}

}  // namespace

// A warning may quote a file name, which need not be UTF-8.
std::string json_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string_view name_of(FileKind kind) { return kKinds[static_cast<int>(kind)]; }

std::string seal(Safetensors file, const Options& options, FileKind kind) {
  if (kind >= FileKind::learner) file.metadata["kind"] = name_of(kind);
  file.metadata["format"] = kFormat;
  file.metadata["format_version"] = std::to_string(kFormatVersion);
  file.metadata["options"] = write_options(options, file.tensors);
  file.metadata.emplace("checksum", file.checksum());
  return file.to_bytes();
}

SavedFile::SavedFile(std::string_view bytes, std::string source) : source_(std::move(source)) {
  blaming(source_, [&] {
    content_ = Safetensors::from_bytes(bytes);
    checksum_ = content_.metadata["checksum"];
    check_envelope(content_);
    migrate(content_);
    options_ = read_options(content_);
    kind_ = kind_of(content_, options_);
  });
}

SavedFile SavedFile::load(const std::string& path) { return {read_file(path), input_name(path)}; }

void SavedFile::read(FileKind kind,
                     const std::function<void(const Safetensors&, const Options&)>& reader) const {
  blaming(source_, [&] {
    if (kind_ != kind)
      fail<DataError>("this is {} (`method` {}), not {}", name_of(kind_),
                      method_kind(options_).name, name_of(kind));
    reader(content_, options_);
  });
}

}  // namespace randlearn
