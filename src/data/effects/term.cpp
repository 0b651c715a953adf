#include "data/effects/term.h"

#include <numeric>

#include "data/values.h"

namespace randlearn::effects {
namespace {

// A level's penalty is the number of rows at which its effect is half their mean.
constexpr float kFirstLevelPenalty = 8;
constexpr float kLeastLevelPenalty = 1.0F / 64;
constexpr float kMostLevelPenalty = 4096;

// Each token penalty starts from the fit before, so a few rough steps do for it.
constexpr float kFirstTokenPenalty = 32;
constexpr float kLeastTokenPenalty = 1.0F / 64;
constexpr float kTokenPenaltyStep = 4;
constexpr float kGradientShare = 0.2F;
constexpr int kMostGradientSteps = 3;
// Once a lower penalty adds less than this share to the gain, the next would hardly add any.
constexpr double kLeastProgress = 0.01;

}  // namespace

template <class Value>
Term::Sums Term::sums_of(const Value& value) const {
  Sums sums{LaneVector(count_), LaneVector(count_)};
  parts_.for_rows([&](Index i, Index part) {
    const Lanes weighted = parts_.weights[i] * value(i);
    sums.learnt[items_[i]] += parts_.learners[part] * weighted;
    sums.tested[items_[i]] += parts_.testers[part] * weighted;
  });
  sums.learnt[0] = {};
  return sums;
}

template <class Value>
double Term::gain_of(const Sums& sums, const Value& value) const {
  Lanes gains{};
  for (Index item = 0; item < count_; ++item) {
    const Lanes effect = value(item);
    gains += effect * (2 * sums.tested[item] - effect * weights_.tested[item]);
  }
  return gains.sum();
}

Term::Term(const Parts& parts, std::vector<std::int32_t> items, Index count, Index outputs,
           std::optional<Bags> bags)
    : parts_(parts),
      items_(std::move(items)),
      count_(count),
      bags_(std::move(bags)),
      weights_(sums_of([](Index /*i*/) { return Lanes::all(1); })),
      fits_(outputs, {LaneVector(count), LaneVector(count)}) {}

// The threads share the outputs, or else the texts of each.
double Term::refit(ThreadPool& pool, const std::vector<LaneVector>& residuals) {
  std::vector<double> gains(fits_.size());
  ThreadPool serial(1);
  (bags_ ? serial : pool).run(std::ssize(fits_), [&](Index k, int /*worker*/) {
    Fit& fit = fits_[k];
    const Sums sums = sums_of([&](Index i) { return residuals[k][i] + fit.applied[items_[i]]; });
    gains[k] = bags_ ? fit_tokens(pool, fit, sums) : fit_levels(fit, sums);
  });
  return std::accumulate(gains.begin(), gains.end(), 0.0);
}

// Doubles or halves the penalty for as long as that gains.
double Term::fit_levels(Fit& fit, const Sums& sums) const {
  const auto means = [&](float penalty) {
    return [&, penalty](Index item) {
      return sums.learnt[item] / (weights_.learnt[item] + Lanes::all(penalty));
    };
  };
  if (fit.penalty == 0) fit.penalty = kFirstLevelPenalty;
  const float start = fit.penalty;
  double best = gain_of(sums, means(start));
  for (const float factor : {2.0F, 0.5F}) {
    while (factor * fit.penalty <= kMostLevelPenalty &&
           factor * fit.penalty >= kLeastLevelPenalty) {
      const double gain = gain_of(sums, means(factor * fit.penalty));
      if (!(gain > best)) break;
      best = gain;
      fit.penalty *= factor;
    }
    if (fit.penalty != start) break;
  }
  fit.values = vector_of(count_, means(fit.penalty));
  return best;
}

// The first fit lowers the penalty for as long as that gains, and later ones keep it.
double Term::fit_tokens(ThreadPool& pool, Fit& fit, const Sums& sums) const {
  const bool first = !fit.ridge;
  BagRidge& ridge = first ? fit.ridge.emplace(pool, bags_.value(), weights_.learnt) : *fit.ridge;
  const auto solve = [&](BagRidge& some, float penalty) {
    some.solve(pool, penalty, kGradientShare, kMostGradientSteps);
    return gain_of(sums, [&](Index item) { return some.fitted()[item]; });
  };
  if (first) fit.penalty = kFirstTokenPenalty;
  ridge.aim_at(pool, sums.learnt);
  double best = solve(ridge, fit.penalty);
  while (first && fit.penalty > kLeastTokenPenalty) {
    BagRidge next = ridge;
    const double gain = solve(next, fit.penalty / kTokenPenaltyStep);
    if (!(gain > best)) break;
    ridge = std::move(next);
    fit.penalty /= kTokenPenaltyStep;
    if (gain - std::exchange(best, gain) < kLeastProgress * gain) break;
  }
  fit.values = ridge.fitted();
  return best;
}

void Term::apply(Index output, LaneVector& residuals) {
  Fit& fit = fits_[output];
  for (Index item = 0; item < count_; ++item) fit.applied[item] -= fit.values[item];
  for (Index i = 0; i < parts_.count(); ++i) residuals[i] += fit.applied[items_[i]];
  fit.applied = fit.values;
}

void Term::withdraw(Index output, LaneVector& residuals) {
  fits_[output].values.assign(count_, {});
  apply(output, residuals);
}

std::vector<float> Term::coefficients(Index output) const {
  const Fit& fit = fits_[output];
  const LaneVector& all = fit.ridge ? fit.ridge->coefficients() : fit.values;
  return vector_of(std::ssize(all), [&](Index i) { return all[i][kFullFit]; });
}

}  // namespace randlearn::effects
