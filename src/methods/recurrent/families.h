#pragma once

#include <vector>

#include "methods/recurrent/sequence_data.h"

namespace randlearn {

/// Sequences or trees that are copies or near-copies of each other. One that is held out is no test
/// while another of its family is trained on.
class Families {
 public:
  explicit Families(const SequenceData& data);

  /// The first of the sequence's family.
  [[nodiscard]] Index of(Index sequence) const { return firsts_[sequence]; }

  /// The sequences that are not the first of theirs.
  [[nodiscard]] Index copies() const;

  /// One sequence of each family, with the weight of all.
  [[nodiscard]] RowSet merged(const RowSet& sequences) const;

 private:
  std::vector<Index> firsts_;
};

}  // namespace randlearn
