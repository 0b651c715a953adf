#include "core/tensor_checks.h"
#include "features/reservoir/echo.h"
#include "features/reservoir/liquid.h"
#include "features/reservoir/pooling.h"
#include "model/envelope.h"
#include "model/model_json.h"
#include "model/sequences/recurrence.h"

namespace randlearn {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FeedbackCode, centre, scale, low, high)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Opening, steps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Recurrence, trees, direct, output, feedback,
                                                overlap, opening, clock)

namespace {

std::shared_ptr<const Reservoir> read_reservoir(const MapSource& source, Index drives) {
  const std::string prefix = source.prefix + "reservoir.";
  Tensors tensors;
  for (const auto& [name, matrix] : source.file.tensors) {
    if (name.starts_with(prefix)) tensors[name.substr(prefix.size())] = matrix;
  }
  if (tensors.contains("synapses"))
    return std::make_shared<const Liquid>(Liquid::read(tensors, drives));
  return std::make_shared<const EchoReservoir>(EchoReservoir::read(tensors, drives),
                                               source.info.report.precision == "float32");
}

void check_recurrence(const Recurrence& recurrence, const MapSource& source) {
  const ModelInfo& info = source.info;
  const auto is_length = [](Index steps) { return steps >= 0 && steps < Index{1} << 53; };
  require_agreement(is_length(recurrence.overlap) && is_length(info.report.washout.value_or(0)),
                    "the washout and the reservoir");
  require_agreement(
      recurrence.fed() == 0 || (recurrence.fed() == source.outputs && !info.per_sequence),
      "the feedback and the outputs");
  require_agreement(info.per_sequence || !recurrence.trees, "the method and the mapping");
  for (const Index col : recurrence.clock)
    require_agreement(col >= 0 && col < std::ssize(source.encoder.columns), "the times and inputs");
  const Opening& opening = recurrence.opening;
  require_agreement(opening.steps == 0 || (opening.coefficients.rows() == source.outputs &&
                                           opening.coefficients.cols() == recurrence.width() &&
                                           std::ssize(opening.intercepts) == source.outputs),
                    "the two readouts");
}

}  // namespace

void Recurrence::write(Safetensors& file, const std::string& prefix) const {
  file.metadata[prefix + "recurrence"] = json_text(*this);
  if (opening.steps > 0) {
    file.tensors[prefix + "opening.coefficients"] = opening.coefficients;
    file.tensors[prefix + "opening.intercepts"] = matrix_of(view_of(opening.intercepts));
  }
  const std::string start = prefix + "reservoir.";
  for (auto& [name, matrix] : reservoir->tensors()) file.tensors[start + name] = std::move(matrix);
}

MapPtr read_recurrence(const MapSource& source) {
  const auto& [file, prefix, encoder, info, outputs] = source;
  auto recurrence =
      nlohmann::json::parse(file.metadata.at(prefix + "recurrence")).get<Recurrence>();
  if (Opening& opening = recurrence.opening; opening.steps != 0) {
    opening.coefficients = file.tensors.at(prefix + "opening.coefficients");
    opening.intercepts = file.values(prefix + "opening.intercepts");
  }
  recurrence.reservoir = read_reservoir(source, encoder.width() + recurrence.fed());
  if (info.per_sequence) recurrence.pools = std::ssize(Mapping(info.report.mapping).parts);
  check_recurrence(recurrence, source);
  return std::make_shared<const Recurrence>(std::move(recurrence));
}

}  // namespace randlearn
