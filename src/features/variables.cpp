#include "features/variables.h"

#include "backend/cpu/layer_kernel.h"
#include "core/tensor_checks.h"
#include "features/monotone.h"
#include "features/select_neurons.h"

namespace randlearn {

Variables::Variables(std::vector<std::int32_t> columns, Layer front)
    : columns_(std::move(columns)),
      front_(std::move(front)),
      packed_(front_),
      zeros_(front_.neurons()) {}

Variables Variables::subset(const std::vector<Index>& kept) const {
  std::vector<std::int32_t> columns;
  std::vector<Index> neurons;
  for (const Index j : kept)
    j < plain() ? columns.push_back(columns_[j]) : neurons.push_back(j - plain());
  return Variables(std::move(columns), neurons.empty() ? Layer() : select_neurons(front_, neurons));
}

void Variables::apply(In<float> x, View<float> out, std::span<float> /*scratch*/) const {
  const Index plain = std::ssize(columns_);
  for (Index i = 0; i < x.rows; ++i) {
    for (Index k = 0; k < plain; ++k) out(i, k) = x(i, columns_[k]);
  }
  const float one = 1;
  cpu::layer_features<float>(packed_, x, zeros_.data(), {&one, x.rows, 1, 0},
                             out.col_range(plain, front_.neurons()));
}

Directions Variables::directions(const Directions& inputs) const {
  if (inputs.empty()) return {};
  Directions all;
  for (const std::int32_t column : columns_) all.push_back(inputs[column]);
  for (const int neuron : directions_of(front_, inputs)) all.push_back(neuron);
  return all;
}

void Variables::write(Safetensors& file, const std::string& prefix) const {
  const std::vector<double> columns(columns_.begin(), columns_.end());
  file.tensors[prefix + "columns"] = matrix_of(view_of(columns));
  if (front_.neurons() == 0) return;
  file.metadata[prefix + "activation"] = name_of(front_.groups.at(0).activation);
  file.tensors[prefix + "weights"] = front_.weights;
  file.tensors[prefix + "biases"] = matrix_of(view_of(front_.biases));
}

Variables Variables::read(const Safetensors& file, const std::string& prefix, Index inputs) {
  std::vector<std::int32_t> columns;
  if (file.tensors.contains(prefix + "columns")) {
    for (const double value : file.values(prefix + "columns"))
      columns.push_back(position_below(value, inputs));
  }
  if (!file.metadata.contains(prefix + "activation")) return Variables(std::move(columns));
  const auto activation = find_activation(file.metadata.at(prefix + "activation"));
  Layer front{
      {}, tensor_of(file.tensors, prefix + "weights", inputs), file.values(prefix + "biases")};
  require_agreement(activation && std::ssize(front.biases) == front.neurons(),
                    "the counts of neurons");
  front.groups = {{*activation, front.neurons()}};
  return Variables(std::move(columns), std::move(front));
}

MapPtr read_variables(const MapSource& source) {
  return std::make_shared<const Variables>(
      Variables::read(source.file, source.prefix, source.encoder.width()));
}

}  // namespace randlearn
