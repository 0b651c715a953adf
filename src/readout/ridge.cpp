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

bool is_wide(const Problem::Facts& facts) { return facts.features() + 1 >= facts.rows; }

double gram_flops(const Problem::Facts& facts) {
  const auto rows = static_cast<double>(facts.rows);
  const auto features = static_cast<double>(facts.features());
  return rows * features * std::min(rows, features);
}

std::optional<Positions> rows_to_score(const Problem::Facts& facts, const RidgeSettings& settings) {
  Index count = facts.rows;
  if (settings.penalty && gram_flops(facts) > 5e10) count = std::max<Index>(2000, facts.rows / 100);
  count = settings.loo_rows.value_or(count);
  if (count == 0) return std::nullopt;
  return count >= facts.rows ? Positions() : spread_sample(facts.rows, count, settings.seed);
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
  if (is_wide(attempt.problem.facts())) {
    return from_spectrum(kernel_spectrum(*backend, attempt), attempt);
  }
  if (attempt.penalty) {
    Attempt direct = attempt;
    direct.least_headroom = std::max(least_headroom, 0.5);
    std::optional<Readout> readout = solve_by_cholesky(*backend, direct);
    if (readout || least_headroom > 0) return readout;
  }
  return from_spectrum(gram_spectrum(*backend, attempt), attempt);
} catch (const SolverError&) {
  return std::nullopt;  // the next step may converge
}

std::optional<Readout> by_factorising(Context& context, const Attempt& attempt) {
  const auto backend = make_backend<double>(context);
  const auto factorise = is_wide(attempt.problem.facts()) ? svd_spectrum : qr_spectrum;
  return from_spectrum(factorise(*backend, attempt), attempt);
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
  Attempt attempt{problem, settings.penalty, rows_to_score(facts, settings), 0};
  // Estimates save time only if the layer is wide and most leverages are low.
  if (!settings.loo_rows && facts.features() >= 512 && facts.rows >= 5 * facts.features()) {
    attempt.probe_seed = settings.seed;
  }
  if (settings.precision == Precision::float32) return in_float32_regardless(context, attempt);

  const bool exact = settings.precision == Precision::float64 || settings.penalty == 0.0;
  if (!exact && !settings.skip_float32 && starts_in_float32(context, facts, settings.precision)) {
    const double headroom = single_headroom(facts);
    std::optional<Readout> readout = by_gram<float>(context, attempt, headroom);
    if (readout && readout->headroom >= headroom) return std::move(*readout);
  }
  const bool every_digit =
      settings.precision == Precision::float64 || (exact && !settings.full_rank);
  const double headroom = every_digit ? kExactHeadroom : kDoubleHeadroom;
  std::optional<Readout> readout = by_gram<double>(context, attempt, headroom);
  if (readout && readout->headroom >= headroom) return std::move(*readout);
  readout = by_factorising(context, attempt);
  if (!readout) refuse_overflow();
  return std::move(*readout);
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
