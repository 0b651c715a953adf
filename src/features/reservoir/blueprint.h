#pragma once

#include <functional>

#include "features/reservoir/reservoir.h"
#include "randlearn/options.h"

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

/// A reservoir that is drawn, but not yet scaled.
struct Blueprint {
  std::vector<Knob> knobs;
  std::function<std::shared_ptr<const Reservoir>(const Settings&)> build;

  /// Declares a knob, which is held at its option's value if that is a number.
  void add(const Options& options, Knob knob) {
    if (const auto* given = std::get_if<double>(&options[knob.name])) knob = {knob.name, *given};
    knobs.push_back(std::move(knob));
  }
};

/// Whether the options hold any matrix of the user's.
bool has_own_matrices(const Options& options);

/// Each takes the options of its methods.
Blueprint draw_echo(const Options& options, const Sockets& sockets);
Blueprint draw_gates(const Options& options, const Sockets& sockets);
Blueprint draw_liquid(const Options& options, const Sockets& sockets);

}  // namespace randlearn
