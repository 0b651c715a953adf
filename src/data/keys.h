#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "randlearn/matrix.h"

namespace randlearn {

/// Stands for a level, a token or a pair of levels.
using Key = std::uint64_t;
/// Of those in a model file, so that a double can hold them.
inline constexpr int kKeyBits = 48;

/// Spreads the low bits of a number over the high ones.
constexpr std::uint64_t scrambled(std::uint64_t bits) { return bits * 0x9E3779B97F4A7C15; }

/// Numbers keys in the order in which they come. A fit looks up millions, which takes several times
/// as long in a `std::unordered_map`.
class KeyIndex {
 public:
  explicit KeyIndex(Index expected = 0)
      : bits_(static_cast<int>(std::bit_width(kSlotsForKey * (expected + 2)))),
        slots_(std::size_t{1} << bits_, -1) {
    keys_.reserve(expected);
  }

  /// The key's number, or -1.
  [[nodiscard]] std::int32_t find(Key key) const { return slots_[slot_of(key)]; }

  /// The key's number, which is the next one if it is new.
  std::int32_t add(Key key) {
    std::int32_t& slot = slots_[slot_of(key)];
    if (slot >= 0) return slot;
    const std::int32_t number = slot = static_cast<std::int32_t>(keys_.size());
    keys_.push_back(key);
    if (kSlotsForKey * keys_.size() > slots_.size()) grow();
    return number;
  }

  [[nodiscard]] const std::vector<Key>& keys() const { return keys_; }
  [[nodiscard]] Index size() const { return std::ssize(keys_); }

 private:
  static constexpr std::size_t kSlotsForKey = 3;  // so that few searches take a second step

  [[nodiscard]] std::size_t slot_of(Key key) const {
    std::size_t slot = scrambled(key) >> (64 - bits_);
    while (slots_[slot] >= 0 && keys_[slots_[slot]] != key) slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }

  void grow() {
    slots_.assign(std::size_t{1} << ++bits_, -1);
    for (std::int32_t number = 0; number < size(); ++number)
      slots_[slot_of(keys_[number])] = number;
  }

  int bits_;
  std::vector<std::int32_t> slots_;
  std::vector<Key> keys_;
};

}  // namespace randlearn
