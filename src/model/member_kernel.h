#pragma once

#include <optional>

#include "backend/cpu/layer_kernel.h"
#include "features/feature_map.h"

namespace randlearn {

/// A feature map with its readout.
struct Member {
  enum Limit { kOffset, kLow, kHigh, kWeight, kLimits };

  MapPtr map;
  Matrix coefficients;  ///< outputs × features
  /// outputs × `kLimits`, or empty. The member then gives the weight times its sum and offset, held
  /// between low and high.
  Matrix limits = {};

  /// From the sums of coefficients times features.
  void add_outputs(In<double> sums, View<double> out) const;
};

/// Coefficients with each output's divided by their largest, so that float32 holds them whatever
/// the target's units.
template <class T>
struct ScaledReadout {
  explicit ScaledReadout(const Matrix& coefficients);

  Array<T> weights;
  std::vector<double> scales;
};

/// Computes a member of a `RowMap` on one thread of the CPU, without allocating.
template <class T>
class MemberKernel {
 public:
  /// The member's map must outlive it.
  MemberKernel(const Member& member, Index inputs);

  [[nodiscard]] Index scratch_size() const;

  /// The sums of coefficients times features.
  void sums(In<T> x, View<double> out, std::span<float> scratch) const;
  void features(In<T> x, View<double> out, std::span<float> scratch) const;

  /// The same for sparse rows, which only a plain layer takes.
  [[nodiscard]] const cpu::PackedLayer<T>* layer() const {
    return layer_ ? &layer_->first : nullptr;
  }
  void sums(const cpu::SparseInputs<T>& x, View<double> out, std::span<float> scratch) const;
  void features(const cpu::SparseInputs<T>& x, View<double> out, std::span<float> scratch) const;

 private:
  const RowMap* map_;
  Index inputs_;
  // One of the two.
  std::optional<std::pair<cpu::PackedLayer<T>, cpu::PackedReadout<T>>> layer_;
  std::optional<ScaledReadout<float>> readout_;
};

}  // namespace randlearn
