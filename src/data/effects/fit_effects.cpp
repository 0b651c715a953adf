#include "data/effects/fit_effects.h"

#include "data/effects/aims.h"
#include "data/effects/backfit.h"
#include "data/effects/candidate.h"
#include "data/values.h"

namespace randlearn {
namespace effects {
namespace {

// The gains, as `Backfit::weigh` has them, at which a term earns its place. Chance reaches the
// first in about one column of ten. The second is for what is seldom of use or has many rivals, and
// makes the model larger: identifiers, tokens and pairs.
constexpr double kSomeEvidence = 4;
constexpr double kStrongEvidence = 16;
// A pair must also take this share off the error, to be worth its room in the file.
constexpr double kLeastPairShare = 1e-3;
// Each costs about as much as a column does.
constexpr Index kMostPairsTried = 36;

Slots slots_of(const ColumnCode& code, const Table& table, Index col, const RowSet& rows) {
  const Column& column = table[col];
  const std::vector<std::int32_t> positions = match_levels(column, code.levels);
  return {
      col, kFirstSlot + std::ssize(code.levels), vector_of(rows.count, [&](Index i) {
        const std::int32_t level = column.code(rows[i]);
        return static_cast<std::int32_t>(level < 0 ? kMissingSlot : level_slot(positions[level]));
      })};
}

Encoder ordinary_part(Encoder encoder) {
  for (ColumnCode& code : encoder.columns) code.used = code.used && !code.stand_ins;
  return encoder;
}

class EffectFit {
 public:
  EffectFit(Context& context, Encoder& encoder, const Table& table, const Targets& targets,
            const RowSet& rows, const EffectRules& rules)
      : context_(context),
        encoder_(encoder),
        table_(table),
        pair_bytes_(rules.bytes / 5),
        parts_(by_exposure(rows, targets), rules.groups, rules.in_time, rules.seed),
        backfit_(context, EncodedTable(ordinary_part(encoder), table), parts_,
                 aims_of(parts_, targets, *rules.loss, rules.seed)) {
    // What the columns with few levels leave of their share goes to the others.
    std::vector<Index> awaiting = vector_of(table.cols(), std::identity());
    std::erase_if(awaiting, [&](Index col) { return !encoder.columns[col].stand_ins; });
    std::ranges::stable_sort(awaiting, {}, [&](Index col) { return table[col].levels().size(); });
    Index room = rules.bytes - pair_bytes_;
    for (const Index col : awaiting) {
      const Index share = room / (std::ssize(awaiting) - std::ssize(candidates_));
      room -=
          candidates_.emplace_back(context.pool(), table, col, parts_, backfit_.outputs(), share)
              .bytes;
    }
    // Where one column's levels divide those of another, the coarser one has the first claim.
    std::ranges::stable_sort(candidates_, {}, [](const Candidate& one) { return one.slots.count; });
  }

  // A column's effect may show only once those of the others are out of the way.
  void run() {
    sweep(-HUGE_VAL);
    sweep(kSomeEvidence);
    if (add_pairs()) sweep(-HUGE_VAL);
  }

  EncodedTable finish(const RowSet& rows, const EncoderRules& rules,
                      std::vector<std::string>& warnings) {
    std::ranges::sort(candidates_, {}, [](const Candidate& one) { return one.slots.column; });
    std::vector<Array<float>> inputs(table_.cols());
    for (const Candidate& candidate : candidates_) {
      const Index col = candidate.slots.column;
      const bool counted = !candidate.scarce && candidate.levels.size() > rules.most_levels;
      if (candidate.has_effects() || counted || is_partner(col)) {
        inputs[col] = candidate.finish(parts_, backfit_.outputs(), encoder_.columns[col]);
      } else {
        code_without_effects(encoder_, table_, col, rows, rules, warnings);
      }
    }
    EncodedTable encoded(encoder_, table_);
    encoded.replace(parts_.rows, std::move(inputs));
    return encoded;
  }

 private:
  void sweep(double least) {
    backfit_.refit_linear();
    for (Candidate& candidate : candidates_) {
      context_.report("fitting effects", 0);
      const bool strict = candidate.scarce && least > 0;
      backfit_.refit(candidate.by_level, strict ? kStrongEvidence : least);
      backfit_.refit(candidate.by_token, kStrongEvidence);
      for (PairTerm& pair : candidate.pairs) backfit_.refit(pair.term, -HUGE_VAL);
      std::erase_if(candidate.pairs, [](const PairTerm& pair) { return !pair.term; });
    }
  }

  [[nodiscard]] bool is_partner(Index col) const {
    return std::ranges::any_of(candidates_, [&](const Candidate& candidate) {
      return std::ranges::count(candidate.pairs, col, &PairTerm::other) > 0;
    });
  }

  [[nodiscard]] std::vector<Slots> ordinary_categories() const {
    std::vector<Slots> columns;
    for (Index col = 0; col < table_.cols(); ++col) {
      const ColumnCode& code = encoder_.columns[col];
      if (code.indicators() > 0 && std::ssize(columns) < kMostPairsTried)
        columns.push_back(slots_of(code, table_, col, parts_.rows));
    }
    return columns;
  }

  // A pair belongs to the column with more levels. Those with the fewest cells are tried.
  [[nodiscard]] auto pairings(const std::vector<Slots>& ordinary) {
    std::vector<std::pair<Candidate*, const Slots*>> found;
    std::vector<const Slots*> others =
        vector_of(std::ssize(ordinary), [&](Index i) { return &ordinary[i]; });
    for (Candidate& candidate : candidates_) {
      if (candidate.scarce) continue;
      for (const Slots* other : others) found.emplace_back(&candidate, other);
      others.push_back(&candidate.slots);
    }
    std::ranges::stable_sort(
        found, {}, [](const auto& pair) { return pair.first->slots.count * pair.second->count; });
    found.resize(std::min<std::size_t>(found.size(), kMostPairsTried));
    return found;
  }

  // Each is weighed alone, and then again after the better ones have joined.
  bool add_pairs() {
    const Index outputs = backfit_.outputs();
    const double least =
        std::max(kStrongEvidence, kLeastPairShare * static_cast<double>(parts_.count() * outputs));
    const Index all = pair_bytes_ / (8 * (outputs + 1));
    const std::vector<Slots> ordinary = ordinary_categories();
    const auto tried = pairings(ordinary);
    Index room = all;
    const auto term_of = [&](Index i) {
      return pair_term(parts_, tried[i].first->slots, *tried[i].second, outputs, room / 2);
    };
    std::vector<double> losses(tried.size());
    context_.pool().run(std::ssize(tried), [&](Index i, int /*worker*/) {
      ThreadPool serial(1);
      if (const PairTerm pair = term_of(i); pair.term)
        losses[i] = -backfit_.weigh(serial, *pair.term);
    });
    for (const Index i : rising_order(losses)) {
      if (-losses[i] < least) break;
      PairTerm pair = term_of(i);
      backfit_.refit(pair.term, least);
      if (!pair.term) continue;
      room -= std::ssize(pair.keys);
      tried[i].first->pairs.push_back(std::move(pair));
    }
    return room < all;
  }

  Context& context_;
  Encoder& encoder_;
  const Table& table_;
  Index pair_bytes_;
  Parts parts_;
  Backfit backfit_;
  std::vector<Candidate> candidates_;
};

}  // namespace
}  // namespace effects

EncodedTable fit_effects(Context& context, Encoder& encoder, const Table& table,
                         const Targets& targets, const RowSet& rows, const EffectRules& rules,
                         std::vector<std::string>& warnings) {
  const auto awaits = [](const ColumnCode& code) { return code.stand_ins.has_value(); };
  if (std::ranges::none_of(encoder.columns, awaits)) return {encoder, table};
  effects::EffectFit fit(context, encoder, table, targets, rows, rules);
  fit.run();
  return fit.finish(rows, rules.encoder, warnings);
}

}  // namespace randlearn
