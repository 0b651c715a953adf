#include "data/effects/candidate.h"

#include "data/roles.h"
#include "data/values.h"

namespace randlearn::effects {
namespace {

constexpr Index kMostTokens = 30'000;
// The tokens stand for a text that is rarer than this, and the model need not hold it.
constexpr Index kLeastRowsOfText = 3;

// For each of `count` things its place among the `kept` ones from `first` on, or else 0.
std::vector<std::int32_t> places_of(const std::vector<std::int32_t>& kept, Index count,
                                    Index first) {
  std::vector<std::int32_t> places(count);
  for (Index i = 0; i < std::ssize(kept); ++i)
    places[kept[i]] = static_cast<std::int32_t>(first + i);
  return places;
}

std::vector<std::int32_t> items_of(const Column& column, const RowSet& rows,
                                   const std::vector<std::int32_t>& places, std::int32_t missing) {
  return vector_of(rows.count, [&](Index i) {
    return column.code(rows[i]) < 0 ? missing : places[column.code(rows[i])];
  });
}

std::unique_ptr<Term> token_term(ThreadPool& pool, const Column& column,
                                 const std::vector<Index>& counts, const Parts& parts,
                                 Index outputs, Index most) {
  const std::vector<std::int32_t> seen = commonest(counts, 1, std::ssize(counts));
  std::vector<std::string_view> texts = {""};
  for (const std::int32_t level : seen) texts.emplace_back(column.levels()[level]);
  return std::make_unique<Term>(
      parts, items_of(column, parts.rows, places_of(seen, std::ssize(counts), 1), 0),
      std::ssize(texts), outputs, Bags(pool, texts, most));
}

// For each slot and lane, the logarithm of one more than its rows, as if the lane had all parts,
// less the mean of that for the left-out rows.
LaneVector frequencies_of(const Slots& slots, const Parts& parts) {
  LaneVector counts(slots.count);
  Lanes all{};
  parts.for_rows([&](Index i, Index part) {
    counts[slots.of_rows[i]] += parts.learners[part];
    all += parts.learners[part];
  });
  counts[kUnknownSlot] = {};
  for (Lanes& count : counts) {
    count = Lanes::of([&](Index lane) {
      return count[lane] > 0 ? std::log(1 + count[lane] * all[kFullFit] / all[lane]) : 0;
    });
  }
  double sum = 0;
  parts.for_rows(
      [&](Index i, Index part) { sum += parts.weights[i] * counts[slots.of_rows[i]][part]; });
  for (Lanes& count : counts)
    count -= Lanes::all(static_cast<float>(sum / static_cast<double>(parts.count())));
  return counts;
}

// Brings the inputs to a mean square of about 1. New rows get those of the `full` fit, which can be
// far larger where few rows shared a level with another part, so the larger of the two counts.
std::vector<double> normalise(View<float> inputs, In<float> full, const Parts& parts) {
  constexpr double kLeastSquare = 1e-10;
  const auto square_of = [&](In<float> values, Index k) {
    double sum = 0;
    for (Index i = 0; i < values.rows; ++i) sum += parts.weights[i] * values(i, k) * values(i, k);
    return sum / static_cast<double>(values.rows);
  };
  return vector_of(inputs.cols, [&](Index k) {
    const double square = std::max(square_of(inputs, k), square_of(full, k));
    const double factor = square > kLeastSquare ? 1 / std::sqrt(square) : 0;
    for (Index i = 0; i < inputs.rows; ++i) inputs(i, k) *= static_cast<float>(factor);
    return factor;
  });
}

// The term's coefficients from the `first` on, times each output's factor.
void copy_effects(const Term& term, Index first, const std::vector<double>& factors,
                  View<double> out) {
  for (Index k = 0; k < out.cols; ++k) {
    const std::vector<float> coefficients = term.coefficients(k);
    for (Index i = 0; i < out.rows; ++i) out(i, k) = factors[k] * coefficients[first + i];
  }
}

KeyedEffects keyed_effects(const Term& term, const std::vector<Key>& keys, Index first,
                           const std::vector<double>& factors) {
  KeyedEffects effects{KeyIndex(std::ssize(keys)),
                       Matrix(std::ssize(keys), std::ssize(factors) - 1)};
  for (const Key key : keys) effects.index.add(key);
  copy_effects(term, first, factors, view_of(effects.values));
  return effects;
}

}  // namespace

Candidate::Candidate(ThreadPool& pool, const Table& table, Index col, const Parts& parts,
                     Index outputs, Index room) {
  const Column& column = table[col];
  const std::vector<Index> counts = counts_in(column, parts.rows);
  const bool text = holds_words(column, counts);
  const Index least = text ? kLeastRowsOfText : 1;
  const Index numbers = 8 * (outputs + 1);  // of a level, or of a token with its key
  const Index tokens = text ? std::min(kMostTokens, room * 2 / 3 / numbers) : 0;
  bytes = tokens * numbers;
  std::vector<std::int32_t> kept = commonest(counts, least, (room - bytes) / numbers);
  std::erase_if(kept, [&](std::int32_t level) {
    const Index own = numbers + std::ssize(column.levels()[level]) + 5;
    if (bytes + own > room) return true;
    bytes += own;
    return false;
  });
  Index unknown = std::accumulate(counts.begin(), counts.end(), Index{0});
  for (const std::int32_t level : kept) {
    levels.push_back(column.levels()[level]);
    unknown -= counts[level] > least ? counts[level] : 0;
  }
  unknown_share = static_cast<double>(unknown) / static_cast<double>(parts.count());
  scarce = is_free_text(column, counts);
  slots = {
      col, kFirstSlot + std::ssize(kept),
      items_of(column, parts.rows, places_of(kept, std::ssize(counts), kFirstSlot), kMissingSlot)};
  by_level = std::make_unique<Term>(parts, slots.of_rows, slots.count, outputs);
  if (tokens > 0) by_token = token_term(pool, column, counts, parts, outputs, tokens);
}

Array<float> Candidate::finish(const Parts& parts, Index outputs, ColumnCode& code) const {
  if (!has_effects()) outputs = 0;
  std::vector<const Term*> terms = {by_level.get(), by_token.get()};
  for (const PairTerm& pair : pairs) terms.push_back(pair.term.get());
  std::erase(terms, nullptr);
  const LaneVector frequencies = frequencies_of(slots, parts);
  Array<float> inputs(parts.count(), outputs + 1);
  const Array<float> full(parts.count(), outputs + 1);
  parts.for_rows([&](Index i, Index part) {
    for (Index k = 0; k <= outputs; ++k) {
      Lanes sum = k == outputs ? frequencies[slots.of_rows[i]] : Lanes();
      for (Index t = 0; k < outputs && t < std::ssize(terms); ++t) sum += terms[t]->value(k, i);
      inputs(i, k) = sum[part];
      full(i, k) = sum[kFullFit];
    }
  });
  const std::vector<double> factors = normalise(inputs, full, parts);

  ColumnEffects effects{.levels = Matrix(slots.count, outputs + 1),
                        .unknown_share = unknown_share,
                        .index = LevelIndex(levels)};
  for (Index slot = 0; slot < slots.count; ++slot)
    effects.levels(slot, outputs) = frequencies[slot][kFullFit] * factors[outputs];
  if (by_level) copy_effects(*by_level, 0, factors, view_of(effects.levels).col_range(0, outputs));
  if (by_token) effects.tokens = keyed_effects(*by_token, by_token->token_keys(), 0, factors);
  for (const PairTerm& pair : pairs)
    effects.pairs.push_back({pair.other, keyed_effects(*pair.term, pair.keys, 1, factors)});
  std::ranges::sort(effects.pairs, {}, &ColumnEffects::Pair::other);
  code.levels = levels;
  code.effects = std::make_shared<const ColumnEffects>(std::move(effects));
  code.stand_ins.reset();
  return inputs;
}

PairTerm pair_term(const Parts& parts, const Slots& first, const Slots& second, Index outputs,
                   Index most) {
  KeyIndex index(std::min(parts.count(), first.count * second.count));
  std::vector<Index> counts(parts.count());
  std::vector<std::int32_t> items = vector_of(parts.count(), [&](Index i) {
    const std::int32_t item = index.add(pair_key(first.of_rows[i], second.of_rows[i]));
    counts[item] += first.of_rows[i] != kUnknownSlot && second.of_rows[i] != kUnknownSlot ? 1 : 0;
    return item;
  });
  // With hardly more cells than levels it tells nothing new, and with hardly fewer than rows it has
  // nothing to learn from.
  if (10 * index.size() < 11 * first.count || 4 * index.size() > 3 * parts.count()) return {};
  counts.resize(index.size());
  const std::vector<std::int32_t> kept = commonest(counts, 1, most);
  const std::vector<std::int32_t> places = places_of(kept, index.size(), 1);
  for (std::int32_t& item : items) item = places[item];
  return {second.column,
          vector_of(std::ssize(kept), [&](Index i) { return index.keys()[kept[i]]; }),
          std::make_unique<Term>(parts, std::move(items), std::ssize(kept) + 1, outputs)};
}

}  // namespace randlearn::effects
