#include <bit>
#include <nlohmann/json.hpp>

#include "methods/projection/state.h"
#include "model/envelope.h"

namespace randlearn {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Distortion, pairs, largest, rms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProjectionInfo, inputs, outputs, names, rows, distortion,
                                   warnings)

namespace {

Matrix entries_of(const Sketch& sketch) {
  Index count = 0;
  for (const auto& row : sketch.sparse) count += std::ssize(row);
  Matrix entries(count, 3);
  Index next = 0;
  for (Index output = 0; output < sketch.outputs; ++output) {
    for (const auto& [input, value] : sketch.sparse[output])
      set_row(entries, next++, output, input, value);
  }
  return entries;
}

void read_structure(const Safetensors& file, Sketch& sketch) {
  sketch.signs = file.values("projection.signs");
  if (!sketch.signs.empty()) {
    require_agreement(std::ssize(sketch.signs) == sketch.inputs, "the signs and the inputs");
    sketch.padded = static_cast<Index>(std::bit_ceil(sketch.signs.size()));
  }
  const Matrix& entries = file.tensors.at("projection.entries");
  // An output without any entry is rare, so this bounds the memory by the file's size.
  require_agreement(entries.cols() == 3 && sketch.outputs <= 16 * entries.rows() + 1024,
                    "the entries and the outputs");
  sketch.sparse.resize(sketch.outputs);
  const auto is_below = [](double value, Index end) {
    return value >= 0 && value < static_cast<double>(end);
  };
  for (Index i = 0; i < entries.rows(); ++i) {
    require_agreement(
        is_below(entries(i, 0), sketch.outputs) && is_below(entries(i, 1), sketch.padded),
        "the entries and the shape");
    sketch.sparse[static_cast<Index>(entries(i, 0))].push_back(
        {static_cast<std::int32_t>(entries(i, 1)), entries(i, 2)});
  }
}

}  // namespace

std::string Projection::to_bytes() const {
  const Sketch& sketch = state_->projector.sketch();
  Safetensors file{.metadata = {{"info", json_text(info())}}};
  if (sketch.sparse.empty()) {
    file.tensors["projection.matrix"] = sketch.dense;
  } else {
    file.tensors["projection.signs"] = matrix_of(view_of(sketch.signs));
    file.tensors["projection.entries"] = entries_of(sketch);
  }
  return seal(std::move(file), info().options);
}

Projection decode_projection(const SavedFile& saved) {
  std::shared_ptr<const ProjectionState> state;
  saved.read(FileKind::projection, [&](const Safetensors& file, const Options& options) {
    ProjectionInfo info = nlohmann::json::parse(file.metadata.at("info"));
    info.options = options;
    require_agreement(info.outputs > 0 && info.outputs <= info.inputs && info.inputs <= (1 << 30) &&
                          (info.names.empty() || std::ssize(info.names) == info.inputs),
                      "the inputs and the outputs");
    Sketch sketch{.inputs = info.inputs, .outputs = info.outputs, .padded = info.inputs};
    if (file.tensors.contains("projection.matrix")) {
      sketch.dense = file.tensors.at("projection.matrix");
      require_agreement(sketch.dense.rows() == info.outputs && sketch.dense.cols() == info.inputs,
                        "the matrix and its shape");
    } else {
      read_structure(file, sketch);
    }
    state = std::make_shared<const ProjectionState>(std::move(info), std::move(sketch));
  });
  return Projection(std::move(state));
}

}  // namespace randlearn
