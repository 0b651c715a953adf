#pragma once

#include <memory>
#include <span>
#include <variant>

#include "core/array.h"
#include "core/safetensors.h"

namespace randlearn {

/// Rows for the units' outputs, in either precision.
using Sink = std::variant<View<float>, View<double>>;

/// Independent runs of a reservoir, one in each lane, that advance together on one thread.
/// After its construction, it allocates nothing.
class Engine {
 public:
  static constexpr Index kMostLanes = 16;

  virtual ~Engine() = default;

  [[nodiscard]] virtual Index lanes() const = 0;

  /// A state has `Reservoir::state_size` values. Null stands for rest.
  virtual void load(Index lane, const double* state) = 0;
  virtual void store(Index lane, double* state) const = 0;

  /// Adds a value to each unit's state, if the reservoir takes noise.
  virtual void disturb(Index /*lane*/, const double* /*noise*/) {}

  /// From lanes × drives to the units' outputs, lanes × units, which last until the next call.
  /// Unless they are `wanted`, they may be left out.
  virtual In<double> advance(In<double> drives, bool wanted) = 0;

  /// Copies each lane's outputs to that row of the sink, unless it is -1. This is quicker than
  /// having them `wanted`.
  virtual void write(std::span<const Index> rows, const Sink& sink) = 0;
};

/// A recurrent feature map. It is immutable, and must outlive its engines.
class Reservoir {
 public:
  virtual ~Reservoir() = default;

  [[nodiscard]] virtual Index units() const = 0;
  [[nodiscard]] virtual Index drives() const = 0;
  [[nodiscard]] virtual Index state_size() const { return units(); }

  /// The leading values of a state, on which later steps depend.
  [[nodiscard]] virtual Index memory_size() const { return state_size(); }

  /// The difference between two states that is mere rounding. It is 0 unless the state is just the
  /// units' outputs, and depends smoothly on the last one.
  [[nodiscard]] virtual double rounding() const { return 0; }

  /// A wide engine has several lanes if it can, and takes about as long as three narrow ones.
  [[nodiscard]] virtual std::unique_ptr<Engine> start(bool wide) const = 0;

  /// What the model file keeps.
  [[nodiscard]] virtual Tensors tensors() const = 0;
};

}  // namespace randlearn
