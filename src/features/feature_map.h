#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backend/backend.h"
#include "core/safetensors.h"
#include "data/encoder.h"
#include "randlearn/model.h"

namespace randlearn {

/// From encoded inputs to the features that a readout weighs. It is immutable.
class FeatureMap {
 public:
  virtual ~FeatureMap() = default;

  /// Its name in a model file, and in the list of model/map_kinds.cpp.
  [[nodiscard]] virtual std::string_view kind() const = 0;

  [[nodiscard]] virtual Index width() const = 0;
  [[nodiscard]] virtual Index neurons() const { return width(); }

  /// Under names that start with `prefix`.
  virtual void write(Safetensors& file, const std::string& prefix) const = 0;
};

using MapPtr = std::shared_ptr<const FeatureMap>;

/// Where a map is read from, and the model that it must fit.
struct MapSource {
  const Safetensors& file;
  std::string prefix;
  const Encoder& encoder;
  const ModelInfo& info;
  Index outputs;
};

/// A map whose features for a row do not depend on other rows.
class RowMap : public FeatureMap {
 public:
  static constexpr Index kTile = 48;  ///< Rows that are worth computing together.

  /// How many rows one thread should take at a time.
  [[nodiscard]] virtual Index rows_in_task() const { return 2 * kTile; }

  [[nodiscard]] virtual Index scratch_size() const { return 0; }

  /// For any number of rows, on one thread and without allocating.
  virtual void apply(In<float> x, View<float> out, std::span<float> scratch) const = 0;

  [[nodiscard]] virtual Index weighing_size(Index /*outputs*/) const {
    return kTile * width() + scratch_size();
  }

  /// The features times each row of `weights`, likewise. `scratch` has the `weighing_size`.
  virtual void weigh(In<float> x, In<float> weights, View<double> out,
                     std::span<float> scratch) const;

  /// The plain layer that it is, if any. Every back end has tuned kernels for one, in float64 and
  /// for sparse rows too, and those then take the place of `apply`.
  [[nodiscard]] virtual const Layer* layer() const { return nullptr; }

  /// If every feature lies between a bound and 1, those bounds, and else nothing. Such features
  /// can be summed as bytes.
  [[nodiscard]] virtual std::vector<double> least_values() const {
    return layer() != nullptr ? layer()->least_values() : std::vector<double>();
  }

  /// Of each feature, given those of the inputs. One that is not known to be monotone has none.
  [[nodiscard]] virtual Directions directions(const Directions& inputs) const;

  /// For features that are nearly alike: a lower triangular matrix that makes them unlike enough
  /// for float32 sums. Empty if there is no need.
  [[nodiscard]] virtual Array<float> whitening(Context& /*context*/) const { return {}; }

  [[nodiscard]] Array<float> operator()(In<float> x) const;
};

using RowMapPtr = std::shared_ptr<const RowMap>;

/// Computes the map for blocks in the back end's memory. Both must outlive the kernel.
template <class T>
std::unique_ptr<LayerKernel<T>> prepare(Backend<T>& backend, const RowMap& map);

}  // namespace randlearn
