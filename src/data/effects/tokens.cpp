#include "data/effects/tokens.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "core/text.h"

namespace randlearn {
namespace {

// Runs of characters tell the spellings in a short text apart. In a long one, words do as well at a
// fraction of the cost.
constexpr Index kSpeltCharacters = 200;
constexpr int kCharacterBits = 21;

constexpr std::uint64_t joined(std::uint64_t hash, std::uint64_t next) {
  return scrambled(hash ^ (hash >> 29) ^ next);
}

constexpr Key key_of(std::uint64_t hash) { return joined(hash, 0) >> (64 - kKeyBits); }

// Folded text has no ASCII capitals. ICU's word breaker would take longer than the whole fit.
bool is_in_word(UChar32 point) {
  if (point < 0x80) return (point >= 'a' && point <= 'z') || (point >= '0' && point <= '9');
  return (U_GET_GC_MASK(point) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_N_MASK)) != 0;
}

}  // namespace

void find_tokens(std::string_view text, std::vector<Key>& tokens) {
  tokens.clear();
  const std::string plain = folded(text) + ' ';
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(plain.data());
  std::uint64_t run = ' ';
  std::uint64_t word = 0;
  std::uint64_t last_word = 0;
  for (std::ptrdiff_t at = 0, characters = 0; at < std::ssize(plain); ++characters) {
    UChar32 point = 0;
    // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro
    U8_NEXT_OR_FFFD(bytes, at, std::ssize(plain), point);
    run = (run << kCharacterBits | static_cast<std::uint64_t>(point)) << 1 >> 1;
    if (characters > 0 && characters < kSpeltCharacters) tokens.push_back(key_of(joined(run, 0)));
    if (is_in_word(point)) {
      word = joined(word, static_cast<std::uint64_t>(point));
    } else if (word != 0) {
      tokens.push_back(key_of(word));
      if (last_word != 0) tokens.push_back(key_of(joined(joined(last_word, ' '), word)));
      last_word = word;
      word = 0;
    }
  }
}

}  // namespace randlearn
