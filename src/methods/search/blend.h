#pragma once

#include <span>
#include <vector>

#include "core/safetensors.h"
#include "features/feature_map.h"

namespace randlearn {

/// A feature map with its readout. It adds `weight` times its outputs, each held within its bounds.
struct BlendMember {
  FeatureMap map;
  Matrix readout;  ///< outputs × (a coefficient for each feature, intercept, low, high, weight)

  static constexpr Index kExtras = 4;

  /// In a model file, roughly.
  [[nodiscard]] Index bytes() const;
};

/// The model that Auto makes: a sum of members, on top of the model's intercepts.
class Blend {
 public:
  explicit Blend(std::vector<BlendMember> members);

  /// Refuses members that do not fit the model.
  static Blend read(const Safetensors& file, Index inputs, Index outputs);
  void write(Safetensors& file) const;

  [[nodiscard]] Index neurons() const;
  [[nodiscard]] Index scratch_size() const;

  /// On one thread, without allocating.
  void predict(In<float> x, std::span<const double> intercepts, View<double> out,
               std::span<float> scratch) const;

  [[nodiscard]] Index size() const { return std::ssize(members_); }
  void add_member(Index index, In<float> x, View<double> out, std::span<float> scratch) const;

 private:
  std::vector<BlendMember> members_;
  std::vector<Array<float>> coefficients_;
};

/// A layer under names that start with `prefix`. Its neurons are all of one kind.
void write_layer(Safetensors& file, const std::string& prefix, const Layer& layer);
Layer read_layer(const Safetensors& file, const std::string& prefix, Index inputs);

}  // namespace randlearn
