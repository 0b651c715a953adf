#include "readout/ridge.h"

#include <cmath>

#include "core/fail.h"
#include "random/stream.h"
#include "readout/byte_sums.h"
#include "readout/cholesky.h"
#include "readout/penalty_search.h"
#include "readout/pilot.h"
#include "readout/rungs.h"
#include "readout/spectral.h"
#include "readout/tuning.h"

namespace randlearn {
namespace {

// Of float64, for eight digits.
constexpr double kExactHeadroom = 1e7;

// The share of the squared error that is too little to warn of, if the user has asked for bytes.
constexpr double kToleranceOfChosen = 0.02;

// Of the gain that float32 sums seem to hide, once a pilot in float64 has found none. That estimate
// goes on along a slope, and is usually many times too high.
constexpr double kToleranceAfterPilot = 0.02;

// Enough for the ratio of left-out to fitted error, which is all that they are needed for.
constexpr Index kScoredOfSample = 10'000;

bool is_wide(const Problem::Facts& facts) { return facts.features() + 1 >= facts.rows; }
bool takes_dual_form(const Attempt& attempt) {
  return attempt.totals == nullptr && is_wide(attempt.problem.facts());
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

// `at_hand` of the problem's rows can be computed.
class Ladder {
 public:
  Ladder(Context& context, const Problem& problem, Index at_hand, const RidgeSettings& settings,
         const Totals* totals = nullptr)
      : context_(context),
        facts_(problem.facts()),
        at_hand_(at_hand),
        settings_(settings),
        attempt_{.problem = problem,
                 .penalty = settings.penalty,
                 .scored = rows_to_score(facts_, at_hand, settings),
                 .totals = totals} {
    if (settings.precision == Precision::float64) return;
    // Estimates save time only if the layer is wide.
    if (!settings.loo_rows && facts_.features() >= 256) attempt_.probe_seed = settings.seed;
    if (gram_flops(facts_) > kLeastForFloat32) attempt_.tolerance = kGainThatMatters;
    if (settings.precision == Precision::int8) attempt_.tolerance = kToleranceOfChosen;
    if (totals != nullptr && totals->rung == Rung::float32 && attempt_.tolerance > 0 &&
        pilots_whole_sample(facts_.rows, at_hand))
      attempt_.tolerance = kToleranceAfterPilot;
  }

  // Nothing if the rung's rounding is too coarse.
  [[nodiscard]] std::optional<Readout> attempt(Rung rung) const {
    const double headroom = headroom_for(rung);
    std::optional<Readout> readout = solve(rung, headroom);
    if (!readout && rung == Rung::factor) refuse_overflow();
    if (!readout || !(readout->headroom >= headroom || rung == Rung::factor)) return std::nullopt;
    // The sums of bytes were only begun if what they add to a fixed penalty does no harm.
    if (rung == Rung::int8) readout->penalty = settings_.penalty.value_or(readout->penalty);
    if (!is_single(rung) && attempt_.tolerance > 0 && !facts_.least_values.empty())
      readout->predicts_in_float32 =
          float32_predicts(context_, attempt_.problem, at_hand_, *readout);
    return readout;
  }

  // For a rung that the user has chosen, or whose sums cannot be taken again.
  [[nodiscard]] Readout regardless(Rung rung) const {
    const double headroom = headroom_for(rung);
    const bool bytes = rung == Rung::int8;
    std::optional<Readout> readout;
    if (bytes || attempt_.totals != nullptr) readout = solve(rung, headroom);
    bool limited = bytes && !readout;
    if (!readout) readout = solve(rung, 0);
    if (!readout && !is_single(rung)) refuse_overflow();
    const std::string name = name_of(bytes ? Precision::int8 : Precision::float32);
    const bool chosen = chosen_rung(facts_, settings_.precision).has_value();
    const std::string_view way_out =
        chosen ? "set `precision` to auto" : "start with a `precision` of float64";
    if (!readout) {
      fail<DataError>("the features{} are beyond the range of {}; {}",
                      bytes ? " or the targets" : "", name, way_out);
    }
    if (bytes && settings_.penalty &&
        (readout->penalty < 1.25 * *settings_.penalty || (!chosen && may_raise_penalty(facts_))))
      readout->penalty = *settings_.penalty;
    const bool raised = settings_.penalty && readout->penalty > *settings_.penalty;
    limited = is_single(rung) && (limited || raised || readout->headroom < headroom);
    if (limited) {
      readout->warnings.push_back(fmt::format(
          "{} rounding{} limits this fit{}; {}", name, chosen ? "" : " in the first fit's sums",
          raised ? ", and `alpha` was raised to stay above it" : "", way_out));
    } else if (raised) {
      readout->warnings.emplace_back("`alpha` was raised to stay above the rounding of the sums");
    }
    return std::move(*readout);
  }

 private:
  [[nodiscard]] double headroom_for(Rung rung) const {
    if (is_single(rung)) return single_headroom(facts_);
    if (rung == Rung::factor) return 0;
    const bool every_digit = settings_.precision == Precision::float64 ||
                             (needs_float64(settings_) && !settings_.full_rank);
    return every_digit ? kExactHeadroom : kDoubleHeadroom;
  }

  [[nodiscard]] std::optional<Readout> solve(Rung rung, double least_headroom) const {
    Attempt attempt = attempt_;
    attempt.least_headroom = least_headroom;
    if (rung == Rung::int8) return by_bytes(attempt);
    if (rung == Rung::float32) return by_gram<float>(attempt);
    if (rung == Rung::float64) return by_gram<double>(attempt);
    const auto backend = make_backend<double>(context_);
    const auto factorise = takes_dual_form(attempt) ? svd_spectrum : qr_spectrum;
    return from_spectrum(factorise(*backend, attempt), attempt);
  }

  template <class T>
  [[nodiscard]] std::optional<Readout> by_gram(const Attempt& attempt) const try {
    const auto backend = make_backend<T>(context_);
    if (takes_dual_form(attempt)) return from_spectrum(kernel_spectrum(*backend, attempt), attempt);
    if (attempt.penalty && !attempt.scores_elsewhere()) {
      Attempt direct = attempt;
      direct.least_headroom = std::max(attempt.least_headroom, 0.5);
      std::optional<Readout> readout = solve_by_cholesky(*backend, direct);
      if (readout || attempt.least_headroom > 0) return readout;
    }
    if (!attempt.penalty && attempt.probe_seed && !context_.on_gpu())
      return tune_by_tridiagonal(*backend, attempt);
    return from_spectrum(gram_spectrum(*backend, attempt), attempt);
  } catch (const SolverError&) {
    return std::nullopt;  // the next step may converge
  }

  [[nodiscard]] std::optional<Readout> by_bytes(const Attempt& plain) const {
    const RoundedProblem rounded(plain.problem, plain.totals != nullptr ? plain.totals->factor : 1);
    const double noise = rounded.noise(context_, at_hand_);
    Attempt attempt{rounded,          plain.penalty, plain.scored,    plain.least_headroom,
                    plain.probe_seed, plain.totals,  plain.tolerance, noise};
    if (plain.penalty) attempt.penalty = std::max(*plain.penalty - noise, kLeastOfNoise * noise);
    std::optional<Readout> readout = by_gram<float>(attempt);
    if (!readout) return readout;
    readout->precision = Precision::int8;
    readout->penalty += noise;
    const double share = rounded.effect(context_, at_hand_, 384, *readout).change;
    if (share <= kGainThatMatters) return readout;
    // The noise may have held a tuned penalty back.
    if (!plain.penalty && share > plain.tolerance && plain.least_headroom > 0) return std::nullopt;

    // What is noise in the features is noise in the targets, of which a fit takes in features /
    // rows. But where inputs have few values, the errors are features too, which the model lacks.
    const auto [change, loss] = rounded.effect(context_, at_hand_, kScoredOfSample, *readout);
    const double taken_in =
        static_cast<double>(facts_.features()) / static_cast<double>(facts_.rows);
    if (!(std::min(change, (change + loss) / 2 + taken_in * change) <= plain.tolerance))
      readout->headroom = 0;
    if (!readout->loo) return readout;
    // Rows that were fitted with their noise lose up to twice that share without it.
    readout->loo->error *= 1 + std::max(std::min(loss, 0.0), loss - 2 * taken_in);
    if (loss > 2 * taken_in) rounded.unround_residuals(context_, *readout);
    return readout;
  }

  Context& context_;
  const Problem::Facts& facts_;
  Index at_hand_;
  const RidgeSettings& settings_;
  Attempt attempt_;
};

}  // namespace

void refuse_overflow() {
  fail<DataError>("the features overflow; scale the inputs down, or set `scaling` to auto");
}

Readout fit_ridge(Context& context, const Problem& problem, const RidgeSettings& settings) {
  const Problem::Facts& facts = problem.facts();
  const Ladder ladder(context, problem, facts.rows, settings);
  // The dual form sums over the features, which bytes do not serve.
  if (const auto chosen = chosen_rung(facts, settings.precision))
    return ladder.regardless(is_wide(facts) ? Rung::float32 : *chosen);
  for (Rung rung = first_rung(context, problem, facts.rows, settings);; rung = next_rung(rung)) {
    if (auto readout = ladder.attempt(rung)) return std::move(*readout);
  }
}

std::optional<Readout> fit_totals(Context& context, const Problem& problem, Index sampled,
                                  const Totals& totals, const RidgeSettings& settings, bool last) {
  const Ladder ladder(context, problem, sampled, settings, &totals);
  if ((last && totals.rung != Rung::factor) ||
      chosen_rung(problem.facts(), settings.precision) == totals.rung)
    return ladder.regardless(totals.rung);
  return ladder.attempt(totals.rung);
}

RidgePath ridge_path(Context& context, const Problem& problem, bool by_factor, Index stride) {
  const auto backend = make_backend<double>(context);
  Attempt attempt{problem};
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
