// Matches the levels of new rows with those that a model knows.
#pragma once

#include <string>
#include <vector>

#include "data/keys.h"
#include "randlearn/table.h"

namespace randlearn {

/// What spellings of one level share: 1.0 and 1, or Red and red.
std::string plain_spelling(std::string_view level);

/// Numbers and truth values match however they are spelt, and case and spaces count only to tell
/// known levels apart.
class LevelIndex {
 public:
  explicit LevelIndex(const std::vector<std::string>& known = {});

  /// The position among the known levels, or -1.
  [[nodiscard]] std::int32_t find(std::string_view level) const;

  /// The same for each level of a column of categories.
  [[nodiscard]] std::vector<std::int32_t> match(const Column& column) const;

 private:
  void add(std::string_view spelling, std::int32_t position);

  KeyIndex spellings_;  // by hashes of 64 bits, which do not collide in practice
  std::vector<std::int32_t> positions_;
  bool truths_;
};

inline std::vector<std::int32_t> match_levels(const Column& column,
                                              const std::vector<std::string>& known) {
  return LevelIndex(known).match(column);
}

}  // namespace randlearn
