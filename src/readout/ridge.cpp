#include "readout/ridge.h"

#include <cmath>
#include <limits>

#include "core/fail.h"
#include "random/stream.h"
#include "readout/byte_sums.h"
#include "readout/cholesky.h"
#include "readout/penalty_search.h"
#include "readout/pilot.h"
#include "readout/spectral.h"
#include "readout/tuning.h"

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

// The share of the squared error that is too little to climb for.
constexpr double kTolerance = 3e-3;
constexpr double kToleranceOfChosen = 0.02;  // or to warn of, if the user has asked for bytes

// Operations of a Gram matrix below which float32, and bytes, save too little to be worth a try.
constexpr double kLeastForFloat32 = 5e7;
constexpr double kLeastForBytes = 2e9;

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

bool needs_float64(const RidgeSettings& settings) {
  return settings.precision == Precision::float64 || settings.penalty == 0.0;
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
    if (gram_flops(facts_) > kLeastForFloat32) attempt_.tolerance = kTolerance;
    if (settings.precision == Precision::int8) attempt_.tolerance = kToleranceOfChosen;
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
    std::optional<Readout> readout = rung == Rung::int8 ? solve(rung, headroom) : std::nullopt;
    bool limited = rung == Rung::int8 && !readout;
    if (!readout) readout = solve(rung, 0);
    if (!readout && !is_single(rung)) refuse_overflow();
    const std::string name = name_of(rung == Rung::int8 ? Precision::int8 : Precision::float32);
    const bool chosen = chosen_rung(facts_, settings_.precision) == rung;
    const std::string_view way_out =
        chosen ? "set `precision` to auto" : "start with a `precision` of float64";
    if (!readout) {
      fail<DataError>("the features{} are beyond the range of {}; {}",
                      rung == Rung::int8 ? " or the targets" : "", name, way_out);
    }
    if (settings_.penalty && readout->penalty < 1.25 * *settings_.penalty)
      readout->penalty = *settings_.penalty;
    const bool raised = settings_.penalty && readout->penalty > *settings_.penalty;
    limited = is_single(rung) && (limited || raised || readout->headroom < headroom);
    if (limited) {
      readout->warnings.push_back(fmt::format(
          "{} rounding{} limits this fit{}; {}", name, chosen ? "" : " in the sums of the first",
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
    if (share <= kTolerance) return readout;
    // The noise may have held a tuned penalty back.
    if (!plain.penalty && share > plain.tolerance && plain.least_headroom > 0) return std::nullopt;

    // What is noise in the features is noise in the targets, of which a fit takes in features /
    // rows. But where inputs have few values, the errors are features too, which the model lacks.
    const auto [change, loss] = rounded.effect(context_, at_hand_, kScoredOfSample, *readout);
    const double taken_in =
        static_cast<double>(facts_.features()) / static_cast<double>(facts_.rows);
    if (!(std::min(change, (change + loss) / 2 + taken_in * change) <= plain.tolerance))
      readout->headroom = 0;
    // Rows that were fitted with their noise lose up to twice that share without it.
    if (readout->loo) readout->loo->error *= 1 + std::max(std::min(loss, 0.0), loss - 2 * taken_in);
    return readout;
  }

  Context& context_;
  const Problem::Facts& facts_;
  Index at_hand_;
  const RidgeSettings& settings_;
  Attempt attempt_;
};

// Bytes gain nothing with few features, and their noise matters with few rows. Each target takes
// several columns.
bool suits_bytes(const Problem::Facts& facts) {
  return !facts.least_values.empty() && gram_flops(facts) > kLeastForBytes &&
         facts.rows >= 6 * facts.features() &&
         facts.features() >= std::max<Index>(192, Index{2} * kDigits * (1 + facts.outputs()));
}

// The features that a pilot may have, if each costs this many operations for each pair of others.
Index pilot_width(const Problem::Facts& all, double cost) {
  return std::max<Index>(32, std::lround(std::cbrt(gram_flops(all) / cost)));
}

// With these, the two pilots take about a tenth of the time of a Gram matrix in float32.
constexpr double kGramPilotCost = 2500;
constexpr double kFactorPilotCost = 50'000;

constexpr Index kLeastPilotRows = 48;

double noise_of(Context& context, const Problem& sample, const Problem::Facts& all) {
  const Index rows = sample.facts().rows;
  return RoundedProblem(sample).noise(context, rows) * static_cast<double>(all.rows) /
         static_cast<double>(rows);
}

template <class T>
double floor_of(const Pilot& pilot) {
  return std::numeric_limits<T>::epsilon() * pilot.norm();
}

Rung rung_for_tuning(Context& context, const Problem& sample, const Problem::Facts& all,
                     Rung coarsest) {
  const Index narrow = pilot_width(all, kFactorPilotCost);
  const Index wide = is_single(coarsest) ? pilot_width(all, kGramPilotCost) : narrow;
  const PilotRows rows(context, sample, sample.facts().rows, wide);
  const Pilot deep(context, rows, all.rows, narrow, true);
  if (deep.gains_below(kDoubleHeadroom * floor_of<double>(deep), kTolerance)) return Rung::factor;
  if (!is_single(coarsest)) return coarsest;
  const Pilot pilot(context, rows, all.rows, wide, false);
  if (coarsest == Rung::int8) {
    const double noise = noise_of(context, sample, all);
    if (!pilot.gains_below(2 * noise, kTolerance) && pilot.noise_share(noise) <= kTolerance)
      return Rung::int8;
  }
  return pilot.gains_below(single_headroom(all) * floor_of<float>(pilot), kTolerance)
             ? Rung::float64
             : Rung::float32;
}

Rung rung_for_penalty(Context& context, const Problem& sample, const Problem::Facts& all,
                      Rung coarsest, double penalty) {
  if (!is_single(coarsest)) return coarsest;
  const auto rows = static_cast<double>(all.rows);
  const double noise = coarsest == Rung::int8 ? noise_of(context, sample, all) : HUGE_VAL;
  if (penalty >= noise) return Rung::int8;
  const double needed = single_headroom(all) * uncancelled_share(all);
  // A change of penalty moves the fitted noise by at most features / rows.
  const bool may_raise =
      coarsest == Rung::int8 && static_cast<double>(all.features()) <= 4 * kTolerance * rows;
  if (!may_raise && penalty >= needed * gram_floor<float>(all, rows * all.magnitude))
    return Rung::float32;
  const Index width = pilot_width(all, kGramPilotCost);
  const Pilot pilot(context, {context, sample, sample.facts().rows, width}, all.rows, width, false);
  if (may_raise && !pilot.gains_below((1 + kLeastOfNoise) * noise, kTolerance, penalty))
    return Rung::int8;
  return penalty + pilot.smallest() >= needed * floor_of<float>(pilot) ? Rung::float32
                                                                       : Rung::float64;
}

}  // namespace

bool starts_in_float32(Context& context, const Problem::Facts& facts, Precision precision) {
  if (precision != Precision::automatic) return precision != Precision::float64;
  return gram_flops(facts) > kLeastForFloat32 && !context.capacity().fast_float64;
}

void refuse_overflow() {
  fail<DataError>("the features overflow; scale the inputs down, or set `scaling` to auto");
}

std::optional<Rung> chosen_rung(const Problem::Facts& facts, Precision precision) {
  if (precision == Precision::int8 && !facts.least_values.empty()) return Rung::int8;
  if (precision == Precision::int8 || precision == Precision::float32) return Rung::float32;
  return std::nullopt;
}

Rung first_rung(Context& context, const Problem& sample, Index rows,
                const RidgeSettings& settings) {
  if (const auto chosen = chosen_rung(sample.facts(), settings.precision)) return *chosen;
  Problem::Facts all = sample.facts();
  all.rows = rows;
  Rung coarsest = suits_bytes(all) ? Rung::int8 : Rung::float32;
  if (needs_float64(settings) || settings.skip_float32 ||
      !starts_in_float32(context, all, settings.precision))
    coarsest = Rung::float64;
  if (settings.penalty) return rung_for_penalty(context, sample, all, coarsest, *settings.penalty);
  return sample.facts().rows < kLeastPilotRows ? coarsest
                                               : rung_for_tuning(context, sample, all, coarsest);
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
