#pragma once

#include <variant>

#include "backend/cpu/echo_kernel.h"
#include "features/reservoir/reservoir.h"

namespace randlearn {

/// An echo state network, with any static layers, or a network of threshold gates.
class EchoReservoir final : public Reservoir {
 public:
  EchoReservoir(Wiring wiring, bool single_precision);

  /// Trusts nothing in the tensors.
  static Wiring read(const Tensors& tensors, Index drives);

  [[nodiscard]] const Wiring& wiring() const { return wiring_; }

  [[nodiscard]] Index units() const override { return wiring_.units(); }
  [[nodiscard]] Index drives() const override { return wiring_.drives; }
  [[nodiscard]] Index memory_size() const override;
  [[nodiscard]] double rounding() const override;
  [[nodiscard]] std::unique_ptr<Engine> start(bool wide) const override;
  [[nodiscard]] Tensors tensors() const override;

 private:
  Wiring wiring_;
  std::variant<std::vector<cpu::PackedStage<float>>, std::vector<cpu::PackedStage<double>>> packed_;
};

/// units × `count`: the weights from the nodes that start at `first`.
Matrix dense_weights(const Wiring& wiring, Index first, Index count);

}  // namespace randlearn
