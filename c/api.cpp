#pragma GCC visibility push(default)
#include "randlearn.h"
#pragma GCC visibility pop

#include <array>
#include <cstdio>
#include <limits>

#include "cells.h"
#include "core/fail.h"
#include "data/values.h"
#include "model/measures.h"
#include "model/model_state.h"

namespace rl = randlearn;

struct randlearn_model {
  explicit randlearn_model(rl::Model loaded) : model(std::move(loaded)) {
    const rl::ModelState& state = state_of(model);
    if (state.map_as<rl::SequenceMap>() != nullptr || state.encoder.takes_series()) {
      rl::fail<rl::UsageError>(
          "the C API takes models of tables, but this one is of series, sequences or trees; "
          "run it with the command, from Python or from C++");
    }
    require_readout(state);
    if (columns() == 0) rl::fail<rl::DataError>("the model has no columns; fit it again");
    outputs = classifies() ? state.info.labels : output_names(state.info);
    if (state.info.exposure) exposure.name = *state.info.exposure;
  }

  [[nodiscard]] bool classifies() const { return model.info().task == rl::Task::classification; }
  [[nodiscard]] std::size_t columns() const { return model.info().inputs.size(); }
  [[nodiscard]] std::size_t inputs() const { return columns() + (model.info().exposure ? 1 : 0); }

  rl::Model model;
  rl::ColumnCode exposure;
  std::vector<std::string> outputs;
};

namespace {

// Of a fixed size, so that a lack of memory can be reported too.
thread_local std::array<char, 2048> last_error;

template <class Result, class Work>
Result guarded(Result on_failure, const Work& work) noexcept {
  const auto note = [](const char* message) {
    std::snprintf(last_error.data(), last_error.size(), "%s", message);
  };
  try {
    return work();
  } catch (const std::bad_alloc&) {
    note("out of memory");
  } catch (const std::exception& error) {
    note(error.what());
  } catch (...) {
    note("an unknown error");
  }
  return on_failure;
}

constexpr const char* kNoText = nullptr;
constexpr randlearn_model* kNoModel = nullptr;
constexpr std::size_t kNoCount = 0;

template <class T>
T* required(T* pointer, std::string_view name) {
  if (pointer == nullptr) rl::fail<rl::UsageError>("`{}` is NULL", name);
  return pointer;
}

std::size_t below(std::size_t position, std::size_t count, std::string_view what) {
  if (position >= count)
    rl::fail<rl::UsageError>("there is no {} {}; there are {}, from 0", what, position, count);
  return position;
}

const rl::ColumnCode& code_of(const randlearn_model* model, std::size_t input) {
  below(input, required(model, "model")->inputs(), "input");
  return input < model->columns() ? state_of(model->model).encoder.columns[input] : model->exposure;
}

rl::Matrix predictions_for(const randlearn_model& model, const rl::c::Cells& cells) {
  const auto read = [&](rl::Index col) {
    return read_column(cells, col, code_of(&model, col), model.model.info().file);
  };
  const auto columns = static_cast<rl::Index>(model.columns());
  const rl::Table inputs(rl::vector_of(columns, read));
  const rl::Table exposure = cells.cols > columns ? rl::Table({read(columns)}) : rl::Table();
  rl::Matrix outputs = model.model.predict(inputs, {{"n_jobs", 1}}, {}, exposure);
  if (model.classifies()) return model.model.probabilities(outputs);
  return outputs;
}

}  // namespace

const char* randlearn_version() { return RANDLEARN_VERSION; }

const char* randlearn_last_error() { return last_error.data(); }

randlearn_model* randlearn_load(const char* path) {
  return guarded(kNoModel,
                 [&] { return new randlearn_model(rl::Model::load(required(path, "path"))); });
}

randlearn_model* randlearn_load_bytes(const void* bytes, size_t size) {
  return guarded(kNoModel, [&] {
    const std::string_view content(static_cast<const char*>(required(bytes, "bytes")), size);
    return new randlearn_model(rl::Model::from_bytes(content));
  });
}

void randlearn_free(randlearn_model* model) { delete model; }

size_t randlearn_input_count(const randlearn_model* model) {
  return guarded(kNoCount, [&] { return required(model, "model")->inputs(); });
}

const char* randlearn_input_name(const randlearn_model* model, size_t input) {
  return guarded(kNoText, [&] { return code_of(model, input).name.c_str(); });
}

int randlearn_input_kind(const randlearn_model* model, size_t input) {
  return guarded(-1, [&] {
    const rl::ColumnCode& code = code_of(model, input);
    if (input == model->columns()) return RANDLEARN_EXPOSURE;
    if (!code.used) return RANDLEARN_UNUSED;
    if (!code.categorical) return code.dates ? RANDLEARN_DATE : RANDLEARN_NUMBER;
    return model->model.info().inputs[input].text ? RANDLEARN_TEXT : RANDLEARN_CATEGORY;
  });
}

const char* randlearn_input_unit(const randlearn_model* model, size_t input) {
  return guarded(kNoText, [&] {
    const rl::ColumnCode& code = code_of(model, input);
    return (code.dates ? code.notation.zone : code.notation.unit).c_str();
  });
}

size_t randlearn_level_count(const randlearn_model* model, size_t input) {
  return guarded(kNoCount, [&] { return code_of(model, input).levels.size(); });
}

const char* randlearn_level_name(const randlearn_model* model, size_t input, size_t level) {
  return guarded(kNoText, [&] {
    const std::vector<std::string>& levels = code_of(model, input).levels;
    return levels[below(level, levels.size(), "level")].c_str();
  });
}

int randlearn_is_classifier(const randlearn_model* model) {
  return guarded(-1, [&] { return required(model, "model")->classifies() ? 1 : 0; });
}

size_t randlearn_output_count(const randlearn_model* model) {
  return guarded(kNoCount, [&] { return required(model, "model")->outputs.size(); });
}

const char* randlearn_output_name(const randlearn_model* model, size_t output) {
  return guarded(kNoText, [&] {
    const std::vector<std::string>& names = required(model, "model")->outputs;
    return names[below(output, names.size(), "output")].c_str();
  });
}

int randlearn_predict(const randlearn_model* model, size_t rows, size_t inputs,
                      const double* numbers, const char* const* strings, size_t outputs,
                      double* predictions) {
  constexpr std::size_t kMostRows = std::numeric_limits<std::int32_t>::max();
  return guarded(-1, [&] {
    if (inputs != required(model, "model")->inputs() || outputs != model->outputs.size()) {
      rl::fail<rl::UsageError>("`inputs` is {} and `outputs` is {}, but the model has {} and {}",
                               inputs, outputs, model->inputs(), model->outputs.size());
    }
    if (rows == 0) return 0;
    if (rows > kMostRows)
      rl::fail<rl::UsageError>("`rows` is {}, but one call takes at most {}", rows, kMostRows);
    if (numbers == nullptr && strings == nullptr)
      rl::fail<rl::UsageError>("`numbers` and `strings` are both NULL");
    required(predictions, "predictions");
    const rl::Matrix found = predictions_for(
        *model, {static_cast<rl::Index>(rows), static_cast<rl::Index>(inputs), numbers, strings});
    std::copy_n(found.data(), rows * outputs, predictions);
    return 0;
  });
}
