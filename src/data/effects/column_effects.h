// What a model keeps of a column with many levels or with text. docs/data.md describes it.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "data/keys.h"
#include "data/levels.h"

namespace randlearn {

struct KeyedEffects {
  KeyIndex index = KeyIndex();
  Matrix values = {};  ///< keys × outputs

  /// Adds a multiple of the key's effects, if it has any.
  void add(Key key, double factor, std::span<double> sums) const;
};

/// For a level's position as `RowPredictor` takes it: 0 if it is unknown, 1 if it is missing, and
/// from 2 on the known ones.
constexpr Index kUnknownSlot = 0;
constexpr Index kMissingSlot = 1;
constexpr Index kFirstSlot = 2;
inline Index level_slot(double position) {
  if (std::isnan(position)) return kMissingSlot;
  return position < 0 ? kUnknownSlot : static_cast<Index>(position) + kFirstSlot;
}

constexpr Key pair_key(Index slot, Index other) {
  return static_cast<Key>(slot) << (kKeyBits / 2) | static_cast<Key>(other);
}

/// The column's inputs are its effect on each output, and last the logarithm of its level's
/// frequency. All are scaled already.
struct ColumnEffects {
  /// Beyond so many outputs, the effects are those on random combinations of them.
  static constexpr Index kMostOutputs = 32;

  struct Pair {
    Index other;  ///< Among the encoder's columns.
    KeyedEffects effects;
  };

  Matrix levels;  ///< slots × inputs
  KeyedEffects tokens = {};
  std::vector<Pair> pairs = {};
  double unknown_share = 0;  ///< Of new rows, whose level is expected to be unknown.
  LevelIndex index = LevelIndex();

  [[nodiscard]] Index width() const { return levels.cols(); }
  [[nodiscard]] Index outputs() const { return width() - 1; }
  [[nodiscard]] bool reads_text() const { return tokens.index.size() > 0; }

  /// Adds the effects of a text's tokens.
  void add_text(std::string_view text, std::span<double> sums) const;

  /// `slot_in(column)` gives the row's slot in another column.
  template <class T, class SlotIn>
  void encode(Index slot, std::string_view text, const SlotIn& slot_in, T* out) const {
    std::array<double, kMostOutputs + 1>
        room;  // NOLINT(*-member-init): filled as far as it is used
    const std::span sums(room.data(), outputs());
    std::copy_n(levels.row(slot).data(), width(), room.data());
    if (reads_text()) add_text(text, sums);
    for (const Pair& pair : pairs) pair.effects.add(pair_key(slot, slot_in(pair.other)), 1, sums);
    for (Index k = 0; k < width(); ++k) out[k] = static_cast<T>(room[k]);
  }
};

}  // namespace randlearn
