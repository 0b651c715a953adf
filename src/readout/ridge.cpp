#include "readout/ridge.h"

#include <cmath>

#include "core/fail.h"
#include "random/stream.h"
#include "readout/cholesky.h"
#include "readout/penalty_search.h"
#include "readout/spectral.h"

namespace randlearn {
namespace {

// The headroom that keeps a float32 leave-one-out error well within 1% of the exact one. With few
// rows for each feature, leverages are high and magnify every error.
double single_headroom(const Problem::Facts& facts) {
  return std::clamp(16 * static_cast<double>(facts.features()) / static_cast<double>(facts.rows),
                    2.0, 32.0);
}

// In float64 a safer solver costs less in proportion. The second figure gives eight digits.
constexpr double kDoubleHeadroom = 100;
constexpr double kExactHeadroom = 1e7;

// Enough for the ratio of left-out to fitted error, which is all that they are needed for.
constexpr Index kScoredOfSample = 10'000;

bool is_wide(const Problem::Facts& facts) { return facts.features() + 1 >= facts.rows; }
bool takes_dual_form(const Attempt& attempt) {
  return attempt.totals == nullptr && is_wide(attempt.problem.facts());
}

double gram_flops(const Problem::Facts& facts) {
  const auto rows = static_cast<double>(facts.rows);
  const auto features = static_cast<double>(facts.features());
  return rows * features * std::min(rows, features);
}

std::optional<Positions> rows_to_score(const Problem::Facts& facts, Index at_hand,
                                       const RidgeSettings& settings) {
  Index count = facts.rows;
  if (settings.penalty && gram_flops(facts) > 5e10) count = std::max<Index>(2000, facts.rows / 100);
  if (at_hand < facts.rows) count = std::min(count, kScoredOfSample);
  count = std::min(settings.loo_rows.value_or(count), at_hand);
  if (count == 0) return std::nullopt;
  return count == facts.rows ? Positions() : spread_sample(at_hand, count, settings.seed);
}

template <class T>
std::optional<Readout> from_spectrum(const std::optional<Spectrum<T>>& spectrum,
                                     const Attempt& attempt) {
  return spectrum ? solve_by_spectrum(*spectrum, attempt) : std::nullopt;
}

template <class T>
std::optional<Readout> by_gram(Context& context, Attempt attempt, double least_headroom) try {
  attempt.least_headroom = least_headroom;
  const auto backend = make_backend<T>(context);
  if (takes_dual_form(attempt)) {
    return from_spectrum(kernel_spectrum(*backend, attempt), attempt);
  }
  if (attempt.penalty && !attempt.scores_elsewhere()) {
    Attempt direct = attempt;
    direct.least_headroom = std::max(least_headroom, 0.5);
    std::optional<Readout> readout = solve_by_cholesky(*backend, direct);
    if (readout || least_headroom > 0) return readout;
  }
  return from_spectrum(gram_spectrum(*backend, attempt), attempt);
} catch (const SolverError&) {
  return std::nullopt;  // the next step may converge
}

Readout in_float32_regardless(Context& context, const Attempt& attempt) {
  std::optional<Readout> readout = by_gram<float>(context, attempt, 0);
  if (!readout) {
    fail<DataError>("the features are beyond the range of float32; set `precision` to auto");
  }
  if (readout->headroom < single_headroom(attempt.problem.facts())) {
    const bool raised = attempt.penalty && readout->penalty > *attempt.penalty;
    readout->warnings.push_back(
        fmt::format("float32 rounding limits this fit{}; set `precision` to auto",
                    raised ? ", and `alpha` was raised to stay above it" : ""));
  }
  return std::move(*readout);
}

bool needs_float64(const RidgeSettings& settings) {
  return settings.precision == Precision::float64 || settings.penalty == 0.0;
}

// Nothing if the rung's rounding is too coarse.
std::optional<Readout> try_rung(Context& context, const Attempt& attempt, Rung rung,
                                const RidgeSettings& settings) {
  if (rung == Rung::factor) {
    const auto backend = make_backend<double>(context);
    const auto factorise = takes_dual_form(attempt) ? svd_spectrum : qr_spectrum;
    std::optional<Readout> readout = from_spectrum(factorise(*backend, attempt), attempt);
    if (!readout) refuse_overflow();
    return readout;
  }
  const bool every_digit =
      settings.precision == Precision::float64 || (needs_float64(settings) && !settings.full_rank);
  double headroom = every_digit ? kExactHeadroom : kDoubleHeadroom;
  if (rung == Rung::float32) headroom = single_headroom(attempt.problem.facts());
  std::optional<Readout> readout = rung == Rung::float32
                                       ? by_gram<float>(context, attempt, headroom)
                                       : by_gram<double>(context, attempt, headroom);
  return readout && readout->headroom >= headroom ? std::move(readout) : std::nullopt;
}

// For sums that cannot be taken again.
Readout as_they_are(Context& context, const Attempt& attempt) {
  std::optional<Readout> readout = attempt.totals->rung == Rung::float32
                                       ? by_gram<float>(context, attempt, 0)
                                       : by_gram<double>(context, attempt, 0);
  if (!readout) refuse_overflow();
  if (attempt.penalty && readout->penalty > *attempt.penalty)
    readout->warnings.emplace_back("`alpha` was raised to stay above the rounding of the sums");
  if (readout->single_precision && readout->headroom < single_headroom(attempt.problem.facts())) {
    readout->warnings.emplace_back(
        "the float32 sums of the first fit limit this one; start with a `precision` of float64");
  }
  return std::move(*readout);
}

}  // namespace

bool starts_in_float32(Context& context, const Problem::Facts& facts, Precision precision) {
  if (precision != Precision::automatic) return precision == Precision::float32;
  return gram_flops(facts) > 5e7 && !context.capacity().fast_float64;
}

void refuse_overflow() {
  fail<DataError>("the features overflow; scale the inputs down, or set `scaling` to auto");
}

Readout fit_ridge(Context& context, const Problem& problem, const RidgeSettings& settings) {
  const Problem::Facts& facts = problem.facts();
  Attempt attempt{problem, settings.penalty, rows_to_score(facts, facts.rows, settings), 0};
  // Estimates save time only if the layer is wide and most leverages are low.
  if (!settings.loo_rows && facts.features() >= 512 && facts.rows >= 5 * facts.features()) {
    attempt.probe_seed = settings.seed;
  }
  if (settings.precision == Precision::float32) return in_float32_regardless(context, attempt);

  if (!needs_float64(settings) && !settings.skip_float32 &&
      starts_in_float32(context, facts, settings.precision)) {
    if (auto readout = try_rung(context, attempt, Rung::float32, settings))
      return std::move(*readout);
  }
  if (auto readout = try_rung(context, attempt, Rung::float64, settings))
    return std::move(*readout);
  return try_rung(context, attempt, Rung::factor, settings).value();
}

// The floor and the spectrum grow with the rows, while the best penalty stays about the same. So
// all rows at their penalty have the headroom of the sample at a lower one.
Rung first_rung(Context& context, const Problem& sample, Index rows,
                const RidgeSettings& settings) {
  if (settings.precision == Precision::float32) return Rung::float32;
  Problem::Facts all = sample.facts();
  all.rows = rows;
  if (needs_float64(settings) || !starts_in_float32(context, all, settings.precision))
    return Rung::float64;
  const double share = static_cast<double>(sample.facts().rows) / static_cast<double>(rows);
  if (share > 0.2) return Rung::float32;  // trying costs little more than asking
  // A fixed penalty's solver counts on the errors of many blocks to cancel.
  double penalty = settings.penalty.value_or(0) * std::sqrt(share);
  if (!settings.penalty) {
    const auto tuned = try_rung(context, {sample, {}, Positions(), 0}, Rung::float32, settings);
    if (!tuned) return Rung::float64;
    penalty = tuned->penalty * share;
  }
  const double headroom = single_headroom(all);
  const auto readout = by_gram<float>(context, {sample, penalty, std::nullopt, 0}, headroom);
  return readout && readout->headroom >= headroom ? Rung::float32 : Rung::float64;
}

std::optional<Readout> fit_totals(Context& context, const Problem& problem, Index sampled,
                                  const Totals& totals, const RidgeSettings& settings, bool last) {
  const Attempt attempt{
      problem, settings.penalty, rows_to_score(problem.facts(), sampled, settings), 0, {}, &totals};
  if (totals.rung == Rung::float32 && settings.precision == Precision::float32)
    return in_float32_regardless(context, attempt);
  return last && totals.rung != Rung::factor ? as_they_are(context, attempt)
                                             : try_rung(context, attempt, totals.rung, settings);
}

RidgePath ridge_path(Context& context, const Problem& problem, bool by_factor, Index stride) {
  const auto backend = make_backend<double>(context);
  Attempt attempt{problem, std::nullopt, std::nullopt, 0};
  const bool wide = is_wide(problem.facts());
  const auto squared = wide ? kernel_spectrum<double> : gram_spectrum<double>;
  const auto unsquared = wide ? svd_spectrum : qr_spectrum;
  const std::optional<Spectrum<double>> spectrum =
      (by_factor ? unsquared : squared)(*backend, attempt);
  if (!spectrum) refuse_overflow();
  const double safe = 4 * spectrum->floor;
  RidgePath path{.cut_short = spectrum->smallest < safe};
  const double low = path.cut_short ? safe : 1e-2 * spectrum->smallest;
  const double largest = *std::max_element(spectrum->values.begin(), spectrum->values.end());
  const std::vector<double> grid = penalty_grid(low, 100 * std::max(largest, low));
  for (Index i = 0; i < std::ssize(grid); i += stride) {
    attempt.penalty = grid[i];
    path.readouts.push_back(solve_by_spectrum(*spectrum, attempt).value());
  }
  return path;
}

}  // namespace randlearn
