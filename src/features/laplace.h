#pragma once

#include "features/variables.h"

namespace randlearn {

/// Neurons that give exp(−distance) from their centres, which are points among the variables.
class Laplace final : public RowMap {
 public:
  Laplace(Variables variables, Matrix centres);

  [[nodiscard]] std::string_view kind() const override { return "laplace"; }
  [[nodiscard]] Index width() const override { return centres_.rows(); }
  [[nodiscard]] Index scratch_size() const override { return kTile * (centres_.cols() + 1); }
  [[nodiscard]] std::vector<double> least_values() const override {
    return std::vector<double>(width());
  }
  [[nodiscard]] Directions directions(const Directions& inputs) const override;
  void apply(In<float> x, View<float> out, std::span<float> scratch) const override;
  void write(Safetensors& file, const std::string& prefix) const override;

  /// The inverse factor of the neurons' values at their own centres, which also turns a ridge
  /// penalty into that of the kernel.
  [[nodiscard]] Array<float> whitening(Context& context) const override;

 private:
  /// `points` has a spare last column.
  void measure(View<float> points, View<float> out) const;

  Variables variables_;
  Matrix centres_;
  Variables squares_;
};

MapPtr read_laplace(const MapSource& source);

}  // namespace randlearn
