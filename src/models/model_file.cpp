#include "models/model_file.h"

#include <cmath>

#include "core/option_access.h"
#include "core/option_table.h"
#include "core/text.h"
#include "models/model_json.h"
#include "models/safetensors.h"

namespace randlearn {
namespace {

using Json = nlohmann::json;

constexpr const char* kFormat = "randlearn";
constexpr int kFormatVersion = 1;
constexpr const char* kOptionPrefix = "options.";

std::string write_options(const Options& options, std::map<std::string, Matrix>& tensors) {
  Json saved = Json::object();
  for (const OptionSpec& spec : option_table()) {
    if (!spec.saved || !spec.applies_to(word_option(options, "method"))) continue;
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

ModelParts read_parts(const Safetensors& file) {
  const auto values = [&](const char* name) {
    const Matrix& matrix = file.tensors.at(name);
    return std::vector<double>(matrix.data(), matrix.data() + matrix.rows() * matrix.cols());
  };
  const auto field = [&](const char* name) { return Json::parse(file.metadata.at(name)); };
  ModelParts parts{
      .info = field("info"),
      .encoder = field("encoder"),
      .layer = {field("neurons"), file.tensors.at("layer.weights"), values("layer.biases")},
      .coefficients = file.tensors.at("readout.coefficients"),
      .intercepts = values("readout.intercepts"),
      .sharpness = field("sharpness")};
  parts.info.options = read_options(file);
  return parts;
}

// A checksum guards against accidents only, so prediction relies on these instead.
void check_parts(const ModelParts& parts) {
  const auto require = [](bool holds, std::string_view what) {
    if (!holds) fail<DataError>("the file is damaged: {} do not agree", what);
  };
  const Layer& layer = parts.layer;
  Index grouped = 0;
  for (const NeuronGroup& group : layer.groups) {
    require(group.count > 0 && group.count <= layer.neurons(), "the neurons and their kinds");
    grouped += group.count;
  }
  require(grouped > 0 && grouped == layer.neurons() && grouped == std::ssize(layer.biases),
          "the counts of neurons");
  for (const ColumnCode& code : parts.encoder.columns) {
    require(code.levels.size() == code.shares.size() && code.low <= code.high,
            "the parts of a column");
  }
  require(parts.encoder.width() == layer.inputs(), "the encoder and the layer");

  const ModelInfo& info = parts.info;
  Index outputs = std::ssize(info.targets);
  if (info.task == Task::classification) {
    require(outputs == 1 && info.labels.size() >= 2 && parts.sharpness > 0,
            "the task and the classes");
    outputs = info.labels.size() == 2 ? 1 : std::ssize(info.labels);
  }
  require(outputs > 0 && parts.coefficients.rows() == outputs &&
              std::ssize(parts.intercepts) == outputs &&
              parts.coefficients.cols() == layer.neurons(),
          "the readout and the rest of the model");
}

}  // namespace

std::string encode_model(const ModelParts& parts) {
  Safetensors file;
  file.tensors = {{"layer.weights", parts.layer.weights},
                  {"layer.biases", matrix_of(view_of(parts.layer.biases))},
                  {"readout.coefficients", parts.coefficients},
                  {"readout.intercepts", matrix_of(view_of(parts.intercepts))}};
  // A warning may quote a file name, which need not be UTF-8.
  const auto text = [](const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
  };
  file.metadata = {{"format", kFormat},
                   {"format_version", std::to_string(kFormatVersion)},
                   {"info", text(parts.info)},
                   {"options", write_options(parts.info.options, file.tensors)},
                   {"encoder", text(parts.encoder)},
                   {"neurons", text(parts.layer.groups)},
                   {"sharpness", text(parts.sharpness)}};
  file.metadata.emplace("checksum", file.checksum());
  return file.to_bytes();
}

ModelParts decode_model(std::string_view bytes, const std::string& source) {
  try {
    Safetensors file = Safetensors::from_bytes(bytes);
    check_envelope(file);
    ModelParts parts = read_parts(file);
    check_parts(parts);
    return parts;
  } catch (const Error& error) {
    fail<DataError>("{}: {}", source, error.what());
  } catch (const Json::exception&) {
    fail<DataError>("{}: the file is damaged: its metadata cannot be read", source);
  } catch (const std::out_of_range&) {
    fail<DataError>("{}: the file is damaged: a part of the model is missing", source);
  }
}

}  // namespace randlearn
