#pragma once

#include <functional>
#include <map>
#include <string>

#include "features/reservoir/liquid.h"
#include "features/reservoir/reservoir.h"

namespace randlearn {

/// Values of numeric options, by their names.
using Settings = std::map<std::string, double>;

/// An option that a search may turn, by factors of `step` at first.
struct Knob {
  std::string name;
  double start;
  double low = start;
  double high = start;
  double step = 1;
};

/// What a reservoir is connected to.
struct Sockets {
  Index inputs = 0;    ///< Encoded ones.
  Index columns = 0;   ///< That they come from.
  Index feedback = 0;  ///< Outputs that are fed back.
  bool trees = false;
};

enum class Topology { random, ring, orthogonal };

/// What decides the draw of a reservoir.
struct ReservoirShape {
  std::uint64_t seed = 0;
  Index units = 0;
  Index links = 0;
  Settings fixed = {};  ///< The knobs that the user gave a value.

  // For tanh units.
  bool single_precision = false;
  Topology topology = Topology::random;
  Index layers = 1;
  bool static_layers = false;  ///< Those of R2SP.
  Tensors own = {};            ///< The user's matrices, by their options' names.

  // For gates and liquids.
  double weight_scale = 1;
  Circuit::Encoding encoding = {};
};

/// A reservoir that is drawn, but not yet scaled.
struct Blueprint {
  std::vector<Knob> knobs;
  std::function<std::shared_ptr<const Reservoir>(const Settings&)> build;

  /// Declares a knob, which is held at the user's value if there is one.
  void add(const ReservoirShape& shape, Knob knob) {
    if (shape.fixed.contains(knob.name)) knob = {knob.name, shape.fixed.at(knob.name)};
    knobs.push_back(std::move(knob));
  }
};

Blueprint draw_echo(const ReservoirShape& shape, const Sockets& sockets);
Blueprint draw_gates(const ReservoirShape& shape, const Sockets& sockets);
Blueprint draw_liquid(const ReservoirShape& shape, const Sockets& sockets);

}  // namespace randlearn
