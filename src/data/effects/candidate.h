#pragma once

#include <memory>

#include "data/effects/term.h"
#include "data/encoder.h"

namespace randlearn::effects {

/// A column of categories, as the slots of its rows in the order of the parts.
struct Slots {
  Index column;
  Index count;
  std::vector<std::int32_t> of_rows;
};

struct PairTerm {
  Index other = 0;
  std::vector<Key> keys;  ///< Of the items, from 1 on.
  std::unique_ptr<Term> term;
};

/// A column that awaits its effects. A term is null once it has failed to earn its place.
struct Candidate {
  /// It keeps the commonest levels and tokens, as far as they fit in that `room` of a file, in
  /// bytes.
  Candidate(ThreadPool& pool, const Table& table, Index col, const Parts& parts, Index outputs,
            Index room);

  [[nodiscard]] bool has_effects() const { return by_level || by_token || !pairs.empty(); }

  /// Puts the full fit in the column's `code`. Returns rows × inputs in the order of the parts,
  /// each from the fit that left the row out.
  Array<float> finish(const Parts& parts, Index outputs, ColumnCode& code) const;

  Slots slots;
  bool scarce = false;  ///< Whether it holds identifiers or free text.
  std::vector<std::string> levels;
  Index bytes = 0;  ///< That it may come to.
  double unknown_share = 0;
  std::unique_ptr<Term> by_level;
  std::unique_ptr<Term> by_token;
  std::vector<PairTerm> pairs;
};

/// A term for the combinations of two columns' levels, or for the `most` commonest. It is
/// null if there is plainly nothing to gain.
PairTerm pair_term(const Parts& parts, const Slots& first, const Slots& second, Index outputs,
                   Index most);

}  // namespace randlearn::effects
