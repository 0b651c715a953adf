#include "model/model_file.h"

#include <cmath>

#include "core/option_access.h"
#include "core/option_table.h"
#include "features/reservoir/echo.h"
#include "features/reservoir/liquid.h"
#include "features/reservoir/pooling.h"
#include "methods/search/blend.h"
#include "model/envelope.h"
#include "model/model_json.h"
#include "model/novelty.h"
#include "model/spread.h"

namespace randlearn {
namespace {

using Json = nlohmann::json;

std::shared_ptr<const Reservoir> read_reservoir(const Safetensors& file, const std::string& prefix,
                                                const ModelParts& parts) {
  Tensors tensors;
  for (const auto& [name, matrix] : file.tensors) {
    if (name.starts_with(prefix)) tensors[name.substr(prefix.size())] = matrix;
  }
  const Index drives = parts.encoder.width() + parts.recurrence->fed();
  if (tensors.contains("synapses"))
    return std::make_shared<const Liquid>(Liquid::read(tensors, drives));
  return std::make_shared<const EchoReservoir>(EchoReservoir::read(tensors, drives),
                                               parts.info.report.precision == "float32");
}

// Returns the number of features.
Index check_recurrence(const ModelParts& parts) {
  const Recurrence& recurrence = *parts.recurrence;
  const ModelInfo& info = parts.info;
  const auto is_length = [](Index steps) { return steps >= 0 && steps < Index{1} << 53; };
  require_agreement(is_length(recurrence.overlap) && is_length(info.report.washout.value_or(0)),
                    "the washout and the reservoir");
  require_agreement(recurrence.fed() == 0 ||
                        (recurrence.fed() == parts.coefficients.rows() && !info.per_sequence),
                    "the feedback and the outputs");
  require_agreement(info.per_sequence || word_option(info.options, "method") != "tree-esn",
                    "the method and the mapping");
  for (const Index col : recurrence.clock)
    require_agreement(col >= 0 && col < std::ssize(parts.encoder.columns), "the times and inputs");
  const Opening& opening = recurrence.opening;
  require_agreement(
      opening.steps == 0 || (opening.coefficients.rows() == parts.coefficients.rows() &&
                             opening.coefficients.cols() == parts.coefficients.cols() &&
                             opening.intercepts.size() == parts.intercepts.size()),
      "the two readouts");
  if (!info.per_sequence) return recurrence.features();
  return recurrence.reservoir->units() * std::ssize(Mapping(info.report.mapping).parts);
}

// A checksum guards against accidents only, so prediction relies on these instead.
void check_parts(const ModelParts& parts) {
  check_encoder(parts.encoder);
  Index features = 0;
  if (!parts.blend)
    features = parts.recurrence ? check_recurrence(parts)
                                : check_layer(parts.layer, parts.encoder.width());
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
          std::ssize(parts.intercepts) == outputs && parts.coefficients.cols() == features,
      "the readout and the rest of the model");
  for (const Index count : {std::ssize(parts.floors), std::ssize(parts.target_profiles)})
    require_agreement(count == 0 || count == outputs, "the targets and their descriptions");
}

}  // namespace

Index check_layer(const Layer& layer, Index inputs) {
  Index grouped = 0;
  for (const NeuronGroup& group : layer.groups) {
    require_agreement(group.count > 0 && group.count <= layer.neurons(),
                      "the neurons and their kinds");
    grouped += group.count;
  }
  require_agreement(
      grouped > 0 && grouped == layer.neurons() && grouped == std::ssize(layer.biases),
      "the counts of neurons");
  require_agreement(inputs == layer.inputs(), "the encoder and the layer");
  return layer.neurons();
}

void check_encoder(const Encoder& encoder) {
  for (const ColumnCode& code : encoder.columns) {
    require_agreement(code.levels.size() == code.shares.size() && code.low <= code.high &&
                          std::all_of(code.periods.begin(), code.periods.end(),
                                      [](double period) { return period >= 1; }),
                      "the parts of a column");
  }
}

void write_hidden_layer(Safetensors& file, const std::string& prefix, const Layer& layer) {
  file.metadata[prefix + "neurons"] = json_text(layer.groups);
  file.tensors[prefix + "layer.weights"] = layer.weights;
  file.tensors[prefix + "layer.biases"] = matrix_of(view_of(layer.biases));
}

Layer read_hidden_layer(const Safetensors& file, const std::string& prefix) {
  return {Json::parse(file.metadata.at(prefix + "neurons")),
          file.tensors.at(prefix + "layer.weights"), file.values(prefix + "layer.biases")};
}

void write_parts(Safetensors& file, const std::string& prefix, const ModelParts& parts) {
  file.tensors[prefix + "readout.coefficients"] = parts.coefficients;
  file.tensors[prefix + "readout.intercepts"] = matrix_of(view_of(parts.intercepts));
  file.metadata[prefix + "info"] = json_text(parts.info);
  file.metadata[prefix + "encoder"] = json_text(parts.encoder);
  file.metadata[prefix + "sharpness"] = json_text(parts.sharpness);
  file.metadata[prefix + "floors"] = json_text(parts.floors);
  file.metadata[prefix + "target_profiles"] = json_text(parts.target_profiles);
  if (parts.spread) parts.spread->write(file);
  if (parts.novelty) parts.novelty->write(file);
  if (parts.recurrence) {
    file.metadata[prefix + "recurrence"] = json_text(*parts.recurrence);
    if (const Opening& opening = parts.recurrence->opening; opening.steps > 0) {
      file.tensors[prefix + "opening.coefficients"] = opening.coefficients;
      file.tensors[prefix + "opening.intercepts"] = matrix_of(view_of(opening.intercepts));
    }
    const std::string start = prefix + "reservoir.";
    for (auto& [name, matrix] : parts.recurrence->reservoir->tensors())
      file.tensors[start + name] = std::move(matrix);
  } else if (parts.blend) {
    parts.blend->write(file);
  } else {
    write_hidden_layer(file, prefix, parts.layer);
  }
}

ModelParts read_parts(const Safetensors& file, const std::string& prefix, Options options) {
  const auto field = [&](const char* name) { return Json::parse(file.metadata.at(prefix + name)); };
  ModelParts parts{.info = field("info"),
                   .encoder = field("encoder"),
                   .coefficients = file.tensors.at(prefix + "readout.coefficients"),
                   .intercepts = file.values(prefix + "readout.intercepts"),
                   .sharpness = field("sharpness")};
  parts.info.options = std::move(options);
  if (file.metadata.contains(prefix + "floors")) {
    field("floors").get_to(parts.floors);
    field("target_profiles").get_to(parts.target_profiles);
  }
  if (is_among(word_option(parts.info.options, "method"), reservoir_methods())) {
    parts.recurrence = field("recurrence").get<Recurrence>();
    if (Opening& opening = parts.recurrence->opening; opening.steps > 0) {
      opening.coefficients = file.tensors.at(prefix + "opening.coefficients");
      opening.intercepts = file.values(prefix + "opening.intercepts");
    }
    parts.recurrence->reservoir = read_reservoir(file, prefix + "reservoir.", parts);
  } else if (word_option(parts.info.options, "method") == "auto") {
    parts.blend = std::make_shared<const Blend>(
        Blend::read(file, parts.encoder.width(), std::ssize(parts.intercepts)));
  } else {
    parts.layer = read_hidden_layer(file, prefix);
  }
  check_parts(parts);
  parts.spread = Spread::read(file, parts.encoder.width(), parts.coefficients.rows());
  if (parts.spread)
    parts.novelty =
        Novelty::read(file, std::ssize(parts.encoder.columns), parts.coefficients.rows());
  return parts;
}

std::string encode_model(const ModelParts& parts) {
  Safetensors file;
  write_parts(file, "", parts);
  return seal(std::move(file), parts.info.options);
}

ModelParts decode_model(std::string_view bytes, const std::string& source) {
  ModelParts parts;
  unseal(bytes, source, FileKind::model, [&](const Safetensors& file, Options options) {
    parts = read_parts(file, "", std::move(options));
  });
  return parts;
}

}  // namespace randlearn
