#pragma once

#include "core/context.h"
#include "data/encoder.h"
#include "data/targets.h"
#include "loss/loss.h"

namespace randlearn {

/// The most that all effects take in a file.
inline constexpr Index kUsualEffectBytes = 5'000'000;

struct EffectRules {
  EncoderRules encoder = {};
  LossPtr loss;
  std::uint64_t seed = 0;
  Table groups = {};     ///< A column for all the table's rows, or none.
  bool in_time = false;  ///< Whether each row may learn only from those before it in the set.
  Index bytes = kUsualEffectBytes;
};

/// Completes an encoder that `fit_encoder` made of this table: each column that awaits effects gets
/// those that earn their place on left-out rows, or else is coded as other categories are.
///
/// Returns the table to train on. In it, each of the `rows` has effects that owe nothing to its own
/// target, while any other `EncodedTable` has those of all rows. Earlier ones become invalid.
EncodedTable fit_effects(Context& context, Encoder& encoder, const Table& table,
                         const Targets& targets, const RowSet& rows, const EffectRules& rules,
                         std::vector<std::string>& warnings);

}  // namespace randlearn
