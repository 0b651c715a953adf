#include "model/model_file.h"

#include <cmath>

#include "core/option_table.h"
#include "data/cases.h"
#include "model/effects_file.h"
#include "model/envelope.h"
#include "model/map_kinds.h"
#include "model/model_json.h"
#include "model/novelty.h"
#include "model/spread.h"

namespace randlearn {
namespace {

using Json = nlohmann::json;

std::string member_prefix(const std::string& prefix, std::size_t index) {
  return fmt::format("{}blend.{}.", prefix, index);
}

// Each of several members has a prefix of its own, and its limits after its coefficients.
void write_members(Safetensors& file, const std::string& prefix, const ModelParts& parts) {
  const Member* only = parts.only();
  file.tensors[prefix + "readout.coefficients"] =
      only != nullptr ? only->coefficients : Matrix(parts.outputs(), 0);
  if (only != nullptr) return write_map(file, prefix, *only->map);
  for (std::size_t m = 0; m < parts.members.size(); ++m) {
    const auto& [map, coefficients, limits] = parts.members[m];
    write_map(file, member_prefix(prefix, m), *map);
    Matrix& readout = file.tensors[member_prefix(prefix, m) + "readout"] =
        Matrix(parts.outputs(), map->width() + Member::kLimits);
    convert(view_of(coefficients), view_of(readout).col_range(0, map->width()));
    convert(view_of(limits), view_of(readout).col_range(map->width(), Member::kLimits));
  }
}

void read_members(const Safetensors& file, const std::string& prefix, ModelParts& parts) {
  const auto map_at = [&](const std::string& start) {
    return read_map({file, start, parts.encoder, parts.info, parts.outputs()});
  };
  if (file.metadata.contains(prefix + "map"))
    parts.members.push_back({map_at(prefix), file.tensors.at(prefix + "readout.coefficients")});
  for (std::size_t m = 0; parts.only() == nullptr &&
                          (m == 0 || file.metadata.contains(member_prefix(prefix, m) + "map"));
       ++m) {
    const MapPtr map = map_at(member_prefix(prefix, m));
    const In<double> readout = view_of(tensor_of(file.tensors, member_prefix(prefix, m) + "readout",
                                                 map->width() + Member::kLimits));
    require_agreement(readout.rows > 0 && std::dynamic_pointer_cast<const RowMap>(map),
                      "a member and the targets");
    parts.members.push_back({map, matrix_of(readout.col_range(0, map->width())),
                             matrix_of(readout.col_range(map->width(), Member::kLimits))});
  }
}

// A checksum guards against accidents only, so prediction relies on these instead.
void check_parts(const ModelParts& parts) {
  const ModelInfo& info = parts.info;
  Index outputs = std::ssize(info.targets);
  if (info.task == Task::classification) {
    require_agreement(outputs == 1 && info.labels.size() >= 2 && parts.sharpness > 0,
                      "the task and the classes");
    outputs = info.labels.size() == 2 ? 1 : std::ssize(info.labels);
  }
  if (!info.loss.quantiles.empty()) outputs *= std::ssize(info.loss.quantiles);
  const LossPtr loss = make_loss(info.loss);
  require_agreement(
      (loss->reports_squares() ? info.loss.quantiles.empty()
                               : info.task == Task::regression && info.targets.size() == 1 &&
                                     std::ssize(info.loss.baseline) == outputs) &&
          (info.loss.name == "quantile") != info.loss.quantiles.empty() &&
          (loss->link() != Loss::Link::logit || info.task == Task::classification),
      "the loss and the targets");
  require_agreement(
      parts.background.rows() == 0 || parts.background.cols() == parts.encoder.width(),
      "the background and the inputs");
  require_agreement(
      (info.task == Task::none) == (method_kind(info.options).product == Product::layer),
      "the task and the method");
  bool agrees = (outputs == 0) == (info.task == Task::none) && parts.outputs() == outputs;
  for (const Member& member : parts.members)
    agrees = agrees && member.coefficients.rows() == outputs &&
             member.coefficients.cols() == member.map->width();
  require_agreement(agrees, "the readout and the rest of the model");
  require_agreement(
      (parts.floors.empty() || std::ssize(parts.floors) == outputs) &&
          (parts.target_profiles.empty() || parts.target_profiles.size() == info.targets.size()),
      "the targets and their descriptions");
}

}  // namespace

void check_encoder(const Encoder& encoder) {
  for (const ColumnCode& code : encoder.columns) {
    require_agreement((code.effects || code.levels.size() == code.shares.size()) &&
                          code.low <= code.high && code.direction >= -1 && code.direction <= 1 &&
                          std::all_of(code.periods.begin(), code.periods.end(),
                                      [](double period) { return period >= 1; }),
                      "the parts of a column");
    const bool plain =
        code.used && !code.categorical && code.width() == 1 + code.steps && !code.dates;
    require_agreement(code.steps == encoder.columns[0].steps && code.steps >= 0 &&
                          code.steps <= kMostSteps && (code.steps == 0 || plain),
                      "the channels of a case");
  }
}

void write_parts(Safetensors& file, const std::string& prefix, const ModelParts& parts) {
  write_members(file, prefix, parts);
  file.tensors[prefix + "readout.intercepts"] = matrix_of(view_of(parts.intercepts));
  file.metadata[prefix + "info"] = json_text(parts.info);
  file.metadata[prefix + "encoder"] = json_text(parts.encoder);
  write_effects(file, prefix, parts.encoder);
  file.metadata[prefix + "sharpness"] = json_text(parts.sharpness);
  file.metadata[prefix + "floors"] = json_text(parts.floors);
  file.metadata[prefix + "target_profiles"] = json_text(parts.target_profiles);
  if (parts.predicts_in_float32) file.metadata[prefix + "predicts_in"] = "float32";
  if (parts.background.rows() > 0) file.tensors[prefix + "background"] = parts.background;
  if (parts.spread) parts.spread->write(file);
  if (parts.novelty) parts.novelty->write(file);
}

ModelParts read_parts(const Safetensors& file, const std::string& prefix, Options options) {
  const auto field = [&](const char* name) { return Json::parse(file.metadata.at(prefix + name)); };
  ModelParts parts{.info = field("info"),
                   .encoder = field("encoder"),
                   .intercepts = file.values(prefix + "readout.intercepts"),
                   .sharpness = field("sharpness"),
                   .predicts_in_float32 = file.metadata.contains(prefix + "predicts_in")};
  parts.info.options = std::move(options);
  if (file.metadata.contains(prefix + "floors")) {
    field("floors").get_to(parts.floors);
    field("target_profiles").get_to(parts.target_profiles);
  }
  if (file.tensors.contains(prefix + "background"))
    parts.background = file.tensors.at(prefix + "background");
  read_effects(file, prefix, parts.encoder);
  check_encoder(parts.encoder);
  read_members(file, prefix, parts);
  check_parts(parts);
  parts.spread = Spread::read(file, parts.encoder.width(), parts.outputs());
  if (parts.spread)
    parts.novelty = Novelty::read(file, std::ssize(parts.encoder.columns), parts.outputs());
  return parts;
}

std::string encode_model(const ModelParts& parts) {
  Safetensors file;
  write_parts(file, "", parts);
  return seal(std::move(file), parts.info.options);
}

Model decode_model(const SavedFile& saved) {
  ModelParts parts;
  saved.read(FileKind::model, [&](const Safetensors& file, const Options& options) {
    parts = read_parts(file, "", options);
  });
  return model_of(std::move(parts));
}

}  // namespace randlearn
