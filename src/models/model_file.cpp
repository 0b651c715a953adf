#include "models/model_file.h"

#include <cmath>

#include "core/option_access.h"
#include "models/envelope.h"
#include "models/model_json.h"

namespace randlearn {
namespace {

using Json = nlohmann::json;

ModelParts read_parts(const Safetensors& file) {
  const auto field = [&](const char* name) { return Json::parse(file.metadata.at(name)); };
  return {
      .info = field("info"),
      .encoder = field("encoder"),
      .layer = {field("neurons"), file.tensors.at("layer.weights"), file.values("layer.biases")},
      .coefficients = file.tensors.at("readout.coefficients"),
      .intercepts = file.values("readout.intercepts"),
      .sharpness = field("sharpness")};
}

// A checksum guards against accidents only, so prediction relies on these instead.
void check_parts(const ModelParts& parts) {
  const Layer& layer = parts.layer;
  Index grouped = 0;
  for (const NeuronGroup& group : layer.groups) {
    require_agreement(group.count > 0 && group.count <= layer.neurons(),
                      "the neurons and their kinds");
    grouped += group.count;
  }
  require_agreement(
      grouped > 0 && grouped == layer.neurons() && grouped == std::ssize(layer.biases),
      "the counts of neurons");
  for (const ColumnCode& code : parts.encoder.columns) {
    require_agreement(code.levels.size() == code.shares.size() && code.low <= code.high,
                      "the parts of a column");
  }
  require_agreement(parts.encoder.width() == layer.inputs(), "the encoder and the layer");

  const ModelInfo& info = parts.info;
  Index outputs = std::ssize(info.targets);
  if (info.task == Task::classification) {
    require_agreement(outputs == 1 && info.labels.size() >= 2 && parts.sharpness > 0,
                      "the task and the classes");
    outputs = info.labels.size() == 2 ? 1 : std::ssize(info.labels);
  }
  require_agreement(
      (info.task == Task::none) == (word_option(info.options, "method") == "features"),
      "the task and the method");
  require_agreement(
      (outputs == 0) == (info.task == Task::none) && parts.coefficients.rows() == outputs &&
          std::ssize(parts.intercepts) == outputs && parts.coefficients.cols() == layer.neurons(),
      "the readout and the rest of the model");
}

}  // namespace

std::string encode_model(const ModelParts& parts) {
  Safetensors file;
  file.tensors = {{"layer.weights", parts.layer.weights},
                  {"layer.biases", matrix_of(view_of(parts.layer.biases))},
                  {"readout.coefficients", parts.coefficients},
                  {"readout.intercepts", matrix_of(view_of(parts.intercepts))}};
  file.metadata = {{"info", json_text(parts.info)},
                   {"encoder", json_text(parts.encoder)},
                   {"neurons", json_text(parts.layer.groups)},
                   {"sharpness", json_text(parts.sharpness)}};
  return seal(std::move(file), parts.info.options);
}

ModelParts decode_model(std::string_view bytes, const std::string& source) {
  ModelParts parts;
  unseal(bytes, source, FileKind::model, [&](const Safetensors& file, Options options) {
    parts = read_parts(file);
    parts.info.options = std::move(options);
    check_parts(parts);
  });
  return parts;
}

}  // namespace randlearn
