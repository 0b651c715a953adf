#include "data/effects/bags.h"

#include <algorithm>

#include "data/effects/tokens.h"

namespace randlearn::effects {
namespace {

// Replaces each entry by its place, or drops it if that is -1.
void renumber(Lists& lists, const std::vector<std::int32_t>& places) {
  Index kept = 0;
  for (Index list = 0, at = 0; list < lists.count(); ++list) {
    for (; at < lists.starts[list + 1]; ++at) {
      lists.entries[kept] = places[lists.entries[at]];
      kept += lists.entries[kept] >= 0 ? 1 : 0;
    }
    lists.starts[list + 1] = kept;
  }
  lists.entries.resize(kept);
}

}  // namespace

std::vector<std::int32_t> commonest(const std::vector<Index>& counts, Index least, Index most) {
  std::vector<std::int32_t> kept;
  for (std::int32_t i = 0; i < std::ssize(counts); ++i) {
    if (counts[i] >= least) kept.push_back(i);
  }
  if (std::ssize(kept) <= most) return kept;
  std::ranges::nth_element(kept, kept.begin() + most, {},
                           [&](std::int32_t i) { return std::pair(-counts[i], i); });
  kept.resize(most);
  std::ranges::sort(kept);
  return kept;
}

// In two sums, so that an addition need not wait for the one before.
Lanes Lists::sum(Index list, const LaneVector& values) const {
  const std::span<const std::int32_t> named = (*this)[list];
  Lanes even = named.size() % 2 == 1 ? values[named.back()] : Lanes();
  Lanes odd;
  for (std::size_t at = 1; at < named.size(); at += 2) {
    even += values[named[at - 1]];
    odd += values[named[at]];
  }
  return even + odd;
}

Bags::Bags(ThreadPool& pool, std::span<const std::string_view> all, Index most) {
  constexpr Index kTextsAtOnce = 512;
  constexpr Index kTextsForTask = 32;
  KeyIndex index(std::min(most, 8 * std::ssize(all)));
  std::vector<std::vector<Key>> found(kTextsAtOnce);
  for (Index done = 0; done < std::ssize(all); done += kTextsAtOnce) {
    found.resize(std::min(kTextsAtOnce, std::ssize(all) - done));
    pool.run_ranges(std::ssize(found), kTextsForTask,
                    [&](Index first, Index count, int /*worker*/) {
                      for (Index i = first; i < first + count; ++i)
                        find_tokens(all[done + i], found[i]);
                    });
    for (const std::vector<Key>& own : found) {
      for (const Key key : own) tokens.entries.push_back(index.add(key));
      tokens.starts.push_back(std::ssize(tokens.entries));
      weights.push_back(token_weight(own.size()));
    }
  }
  std::vector<Index> counts(index.size());
  for (const std::int32_t token : tokens.entries) ++counts[token];
  std::vector<std::int32_t> columns(index.size(), -1);
  for (const std::int32_t token : commonest(counts, 2, most)) {
    columns[token] = static_cast<std::int32_t>(keys.size());
    keys.push_back(index.keys()[token]);
    texts.starts.push_back(texts.starts.back() + counts[token]);
  }
  renumber(tokens, columns);
  texts.entries.resize(tokens.entries.size());
  std::vector<Index> next = texts.starts;
  for (std::int32_t text = 0; text < tokens.count(); ++text) {
    for (const std::int32_t token : tokens[text]) texts.entries[next[token]++] = text;
  }
}

}  // namespace randlearn::effects
