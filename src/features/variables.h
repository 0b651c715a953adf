#pragma once

#include <vector>

#include "backend/cpu/packed_layer.h"
#include "features/feature_map.h"

namespace randlearn {

/// Some of the inputs as they are, and then neurons of one kind. Boxes and Laplace neurons take
/// such variables as their inputs.
class Variables final : public RowMap {
 public:
  explicit Variables(std::vector<std::int32_t> columns = {}, Layer front = {});

  /// Those at these positions, which rise.
  [[nodiscard]] Variables subset(const std::vector<Index>& kept) const;

  static Variables read(const Safetensors& file, const std::string& prefix, Index inputs);
  void write(Safetensors& file, const std::string& prefix) const override;

  [[nodiscard]] std::string_view kind() const override { return "variables"; }
  [[nodiscard]] Index width() const override { return std::ssize(columns_) + front_.neurons(); }
  [[nodiscard]] Index plain() const { return std::ssize(columns_); }  ///< Those before the neurons.
  [[nodiscard]] const Layer* layer() const override {
    return columns_.empty() && width() > 0 ? &front_ : nullptr;
  }
  [[nodiscard]] Directions directions(const Directions& inputs) const override;
  void apply(In<float> x, View<float> out, std::span<float> scratch) const override;

 private:
  std::vector<std::int32_t> columns_;
  Layer front_;
  cpu::PackedLayer<float> packed_;
  std::vector<float> zeros_;
};

MapPtr read_variables(const MapSource& source);

}  // namespace randlearn
