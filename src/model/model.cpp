#include "randlearn/model.h"

#include <cmath>

#include "core/fail.h"
#include "core/file.h"
#include "data/watch.h"
#include "model/classes.h"
#include "model/model_file.h"
#include "model/model_state.h"

namespace randlearn {
namespace {

template <class T>
MemberKernels<T> kernels_of(const ModelParts& parts) {
  MemberKernels<T> kernels;
  if (parts.map_as<SequenceMap>() != nullptr) return kernels;
  for (const Member& member : parts.members) kernels.emplace_back(member, parts.encoder.width());
  return kernels;
}

void check_scores(const ModelState& state, const Matrix& scores) {
  if (state.info.task != Task::classification) {
    fail<UsageError>("this model has no classes");
  }
  if (scores.cols() != state.outputs()) {
    fail<UsageError>("the scores have {} columns, but the model gives {}", scores.cols(),
                     state.outputs());
  }
}

}  // namespace

ModelState::ModelState(ModelParts parts)
    : ModelParts(std::move(parts)), no_coefficients(outputs(), 0) {
  // In float32, the rounding of tanh could make a monotone model fall by a hair.
  if (encoder.directions().empty() && (predicts_in_float32 || info.report.precision == "float32" ||
                                       info.report.precision == "int8")) {
    kernels = kernels_of<float>(*this);
  } else {
    kernels = kernels_of<double>(*this);
  }
  info.neurons = 0;
  for (const Member& member : members) info.neurons += member.map->neurons();
  info.inputs = describe_inputs(encoder);
  const MissingValues missing(info.file.missing);
  for (ColumnCode& code : encoder.columns) code.missing = missing;
}

std::vector<InputInfo> describe_inputs(const Encoder& encoder) {
  std::vector<InputInfo> inputs;
  inputs.reserve(encoder.columns.size());
  for (const ColumnCode& code : encoder.columns) {
    inputs.push_back({code.name, code.categorical, code.used, code.levels, code.dates.has_value(),
                      code.notation});
    inputs.back().series = code.steps > 0;
    if (!code.effects) continue;
    InputInfo& input = inputs.back();
    input.frequency = true;
    input.effects = code.effects->outputs() > 0;
    input.text = code.effects->reads_text();
    for (const ColumnEffects::Pair& pair : code.effects->pairs)
      input.partners.push_back(pair.other);
  }
  return inputs;
}

std::vector<double> target_floors(const Table& targets, const RowSet& rows) {
  constexpr Index kLeastRows = 20;
  std::vector<double> floors;
  if (rows.count < kLeastRows) return floors;
  for (const Range& range : column_ranges(targets, rows))
    floors.push_back(range.low >= 0 ? 0 : std::numeric_limits<double>::lowest());
  return floors;
}

void apply_floors(const ModelParts& parts, View<double> outputs) {
  for (Index k = 0; k < std::ssize(parts.floors); ++k) {
    for (Index i = 0; i < outputs.rows; ++i)
      outputs(i, k) = std::max(outputs(i, k), parts.floors[k]);
  }
}

void respond(const ModelState& state, View<double> sums) {
  for (Index i = 0; i < sums.rows; ++i)
    state.loss->respond({sums.row(i), static_cast<std::size_t>(sums.cols)});
  apply_floors(state, sums);
}

void to_estimates(const ModelState& state, Matrix& predictions) {
  if (state.loss->link() != Loss::Link::logit) return;
  for (Index i = 0; i < predictions.rows(); ++i) state.loss->expect(predictions.row(i));
}

void require_table_model(const ModelState& state, std::string_view what) {
  require_readout(state);
  if (state.map_as<SequenceMap>() != nullptr)
    fail<UsageError>("{} are for models of tables, not for reservoirs", what);
}

void require_readout(const ModelState& state) {
  if (state.info.task == Task::none) {
    fail<UsageError>(
        "this model is a hidden layer without a readout; it gives features, not predictions");
  }
}

Model Model::load(const std::string& path) { return decode_model(SavedFile::load(path)); }

void Model::save(const std::string& path) const { write_file(path, to_bytes()); }

Model Model::from_bytes(std::string_view bytes) { return decode_model({bytes, "the model"}); }

std::string Model::to_bytes() const { return encode_model(*state_); }

const ModelInfo& Model::info() const { return state_->info; }
const Matrix& Model::coefficients() const {
  const Member* only = state_->only();
  return only != nullptr ? only->coefficients : state_->no_coefficients;
}
const std::vector<double>& Model::intercepts() const { return state_->intercepts; }

std::vector<std::string> Model::check_inputs(const Table& inputs) const {
  require_same_units(state_->encoder, inputs);
  InputWatch watch(state_->encoder);
  watch.add(inputs);
  return watch.warnings();
}

std::vector<std::int32_t> Model::classify(const Matrix& scores) const {
  check_scores(*state_, scores);
  std::vector<std::int32_t> classes(scores.rows());
  for (Index i = 0; i < scores.rows(); ++i) classes[i] = best_class(scores.row(i));
  return classes;
}

Matrix Model::probabilities(const Matrix& scores) const {
  check_scores(*state_, scores);
  Matrix result(scores.rows(), std::ssize(state_->info.labels));
  for (Index i = 0; i < scores.rows(); ++i) {
    class_probabilities(scores.row(i), state_->sharpness, result.row(i));
  }
  return result;
}

}  // namespace randlearn
