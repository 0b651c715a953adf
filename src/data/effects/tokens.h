#pragma once

#include <cmath>
#include <string_view>

#include "data/keys.h"

namespace randlearn {

/// Replaces `tokens` by the hashes of a text's words, of its pairs of words and of its runs of
/// three characters, whatever their case. Model files hold such hashes, so they must never change.
void find_tokens(std::string_view text, std::vector<Key>& tokens);

/// What each counts for in a text of so many, so that long and short texts weigh alike.
inline float token_weight(std::size_t tokens) {
  return tokens > 0 ? 1 / std::sqrt(static_cast<float>(tokens)) : 0;
}

}  // namespace randlearn
