#include "data/effects/column_effects.h"

#include "data/effects/tokens.h"

namespace randlearn {

void KeyedEffects::add(Key key, double factor, std::span<double> sums) const {
  const std::int32_t place = index.find(key);
  for (Index k = 0; place >= 0 && k < std::ssize(sums); ++k) sums[k] += factor * values(place, k);
}

void ColumnEffects::add_text(std::string_view text, std::span<double> sums) const {
  thread_local std::vector<Key> keys;
  find_tokens(text, keys);
  const double weight = token_weight(keys.size());
  for (const Key key : keys) tokens.add(key, weight, sums);
}

}  // namespace randlearn
