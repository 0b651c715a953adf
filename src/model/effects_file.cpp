#include "model/effects_file.h"

#include "core/array.h"
#include "core/tensor_checks.h"

namespace randlearn {
namespace {

constexpr std::string_view kEffectParts = "the effects and their column";
constexpr double kLargestEffect = 1e15;  // so that their sums fit in a float

std::string effects_prefix(const std::string& prefix, std::size_t col) {
  return fmt::format("{}effects.{}.", prefix, col);
}

// Each row has its key first.
Matrix keyed_tensor(const KeyedEffects& effects) {
  Matrix tensor(effects.values.rows(), 1 + effects.values.cols());
  for (Index i = 0; i < tensor.rows(); ++i)
    tensor(i, 0) = static_cast<double>(effects.index.keys()[i]);
  convert(view_of(effects.values), view_of(tensor).col_range(1, effects.values.cols()));
  return tensor;
}

Matrix bounded(Matrix tensor) {
  require_agreement(std::all_of(tensor.data(), tensor.data() + tensor.rows() * tensor.cols(),
                                [](double value) { return std::abs(value) < kLargestEffect; }),
                    kEffectParts);
  return tensor;
}

KeyedEffects read_keyed(const Safetensors& file, const std::string& name, Index outputs) {
  const Matrix tensor = bounded(tensor_of(file.tensors, name, 1 + outputs));
  KeyedEffects effects{KeyIndex(tensor.rows()), matrix_of(view_of(tensor).col_range(1, outputs))};
  for (Index i = 0; i < tensor.rows(); ++i) {
    const double key = tensor(i, 0);
    require_agreement(
        key >= 0 && key == std::floor(key) && effects.index.add(static_cast<Key>(key)) == i,
        kEffectParts);
  }
  return effects;
}

ColumnEffects read_column(const Safetensors& file, const std::string& start, const Encoder& encoder,
                          const ColumnCode& code) {
  ColumnEffects effects{.levels = bounded(file.tensors.at(start + "levels")),
                        .unknown_share = file.values(start + "unknown").at(0),
                        .index = LevelIndex(code.levels)};
  const Index outputs = effects.outputs();
  require_agreement(code.used && code.categorical && code.shares.empty() && !code.gap_code &&
                        effects.levels.rows() == kFirstSlot + std::ssize(code.levels) &&
                        outputs >= 0 && outputs <= ColumnEffects::kMostOutputs,
                    kEffectParts);
  if (file.tensors.contains(start + "tokens"))
    effects.tokens = read_keyed(file, start + "tokens", outputs);
  for (const double listed : file.values(start + "partners")) {
    const Index other = position_below(listed, std::ssize(encoder.columns));
    require_agreement(encoder.columns[other].used && encoder.columns[other].categorical &&
                          (effects.pairs.empty() || effects.pairs.back().other < other),
                      kEffectParts);
    effects.pairs.push_back(
        {other, read_keyed(file, fmt::format("{}pairs.{}", start, other), outputs)});
  }
  return effects;
}

}  // namespace

void write_effects(Safetensors& file, const std::string& prefix, const Encoder& encoder) {
  for (std::size_t col = 0; col < encoder.columns.size(); ++col) {
    const ColumnEffects* effects = encoder.columns[col].effects.get();
    if (effects == nullptr) continue;
    const std::string start = effects_prefix(prefix, col);
    file.tensors[start + "levels"] = effects->levels;
    file.tensors[start + "unknown"] = matrix_of(In<double>{&effects->unknown_share, 1, 1, 1});
    if (effects->reads_text()) file.tensors[start + "tokens"] = keyed_tensor(effects->tokens);
    std::vector<double> partners;
    for (const auto& [other, keyed] : effects->pairs) {
      partners.push_back(static_cast<double>(other));
      file.tensors[fmt::format("{}pairs.{}", start, other)] = keyed_tensor(keyed);
    }
    file.tensors[start + "partners"] = matrix_of(view_of(partners));
  }
}

double effects_bytes(const Encoder& encoder) {
  Safetensors file;
  write_effects(file, "", encoder);
  Index bytes = 0;
  for (const auto& [name, tensor] : file.tensors) bytes += 100 + 8 * tensor.rows() * tensor.cols();
  for (const ColumnCode& code : encoder.columns) {
    for (const std::string& level : code.levels) bytes += code.effects ? std::ssize(level) + 5 : 0;
  }
  return static_cast<double>(bytes);
}

void read_effects(const Safetensors& file, const std::string& prefix, Encoder& encoder) {
  for (std::size_t col = 0; col < encoder.columns.size(); ++col) {
    const std::string start = effects_prefix(prefix, col);
    ColumnCode& code = encoder.columns[col];
    if (file.tensors.contains(start + "levels"))
      code.effects = std::make_shared<const ColumnEffects>(read_column(file, start, encoder, code));
  }
}

}  // namespace randlearn
