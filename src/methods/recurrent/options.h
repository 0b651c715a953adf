#pragma once

#include "data/targets.h"
#include "features/reservoir/blueprint.h"
#include "readout/ridge_options.h"

namespace randlearn {

enum class ReservoirKind { esn, r2sp, lsm, tree };

struct ReservoirOptions {
  ReservoirOptions(OptionReader& read, ReservoirKind kind, std::uint64_t seed);

  enum class Per { automatic, step, sequence };
  enum class Children { automatic, unordered, ordered };

  TargetRules targets;
  RidgeOptions ridge;
  bool pruned = false;  ///< The readout.

  ReservoirShape shape;
  Blueprint (*draw)(const ReservoirShape&, const Sockets&) = draw_echo;
  bool trees;
  bool direct;  ///< See `Recurrence`.
  Scaling scaling;

  Per per = Per::sequence;
  std::optional<Index> washout;
  std::optional<std::string> mapping;
  Children children = Children::automatic;

  bool feedback = false;
  Activation output = Activation::linear;
  double noise = 0;
  std::optional<Index> horizon;
  bool fades = false;  ///< Whether there is `forgetting`.

  [[nodiscard]] bool has_special_readout() const { return ridge.sketch || pruned; }

 private:
  void read_knob(OptionReader& read, std::string_view name, std::string_view flag,
                 NumberRange range, std::string_view help);
  void read_own(OptionReader& read, std::string_view name, std::string_view flag,
                std::string_view help);
  void read_tanh_units(OptionReader& read, ReservoirKind kind);
  void read_feedback(OptionReader& read, ReservoirKind kind);
  void read_liquid(OptionReader& read);
};

}  // namespace randlearn
