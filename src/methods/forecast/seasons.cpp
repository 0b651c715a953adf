#include "methods/forecast/seasons.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/array.h"

namespace randlearn::forecasting {
namespace {

// The weights of a season against the next, from a pattern that never changes to one that does
// fast.
constexpr std::array kDecays = {1.0, 0.75, 0.35};
// Errors of neighbouring steps are alike, so each counts as this much evidence for a decay.
constexpr double kEvidence = 0.3;
constexpr double kLeastFactor = 0.02;

// Of finite values, by their bits, which vectorises: only a positive one leaves the sign clear.
bool is_positive(std::span<const double> values) {
  std::uint64_t bits = 0;
  for (const double value : values) {
    const auto own = std::bit_cast<std::uint64_t>(value);
    bits |= own | (own - 1);
  }
  return bits >> 63 == 0;
}

// At both ends, where half the width is lacking, it goes on in a straight line.
void moving_average(std::span<const double> values, Index width, std::vector<double>& out) {
  const Index count = std::ssize(values);
  const Index half = width / 2;
  const Index last = count - half - 1;
  const double ends = width % 2 == 0 ? 0.5 : 0;
  const double share = 1 / static_cast<double>(width);
  out.resize(count);
  double sum = std::accumulate(values.begin(), values.begin() + 2 * half, 0.0);
  for (Index i = half; i <= last; ++i) {
    out[i] = (sum + values[i + half] - ends * (values[i + half] + values[i - half])) * share;
    sum += values[i + half] - values[i - half];
  }
  const Index span = std::min(width, last - half);
  const double steps = static_cast<double>(std::max<Index>(span, 1));
  const double early = (out[half + span] - out[half]) / steps;
  const double late = (out[last] - out[last - span]) / steps;
  for (Index i = 1; i <= half; ++i) {
    out[half - i] = out[half] - early * static_cast<double>(i);
    out[last + i] = out[last] + late * static_cast<double>(i);
  }
}

}  // namespace

void SeasonRemover::estimate(std::span<const double> values, Index season, Index smoothing,
                             bool ratios, Estimate& result) {
  const Index count = std::ssize(values);
  deviations_.resize(count);
  for (Index i = 0; i < count; ++i)
    deviations_[i] = ratios ? values[i] / trend_[i] - 1 : values[i] - trend_[i];
  if (smoothing > 1) moving_average(deviations_, smoothing, smooth_);
  const double* seen = smoothing > 1 ? smooth_.data() : deviations_.data();

  // A running mean for each decay, with its errors for each step of the season behind it.
  means_.assign(2 * kDecays.size() * season, 0);
  const View<double> running{means_.data(), std::ssize(kDecays), 2 * season, 2 * season};
  std::array<double, kDecays.size()> errors{};
  for (Index k = 0; k < running.rows; ++k) {
    double* means = running.row(k);
    double* misses = means + season;
    std::copy_n(seen, season, means);
    double weight = 1;
    for (Index first = season; first < count; first += season) {
      weight = weight * kDecays[k] + 1;
      const double gain = 1 / weight;
      for (Index p = 0; p < std::min(season, count - first); ++p) {
        misses[p] += std::abs(deviations_[first + p] - means[p]) * (ratios ? trend_[first + p] : 1);
        means[p] += gain * (seen[first + p] - means[p]);
      }
    }
    errors[k] = std::accumulate(misses, misses + season, 1e-300);
  }
  result.error = *std::ranges::min_element(errors);
  for (double& error : errors)
    error = std::pow(result.error / error, kEvidence * static_cast<double>(count - season));
  const double total = std::accumulate(errors.begin(), errors.end(), 0.0);
  result.indices.assign(season, 0);
  for (Index k = 0; k < running.rows; ++k)
    add_multiple(errors[k] / total, running.row(k), result.indices.data(), season);

  // James and Stein's shrinkage, from the ratio of the variances between and within the steps.
  const auto steps = static_cast<double>(season);
  const double all = dot(seen, seen, count);
  const double between = std::min(
      all, dot(running.row(0), running.row(0), season) * static_cast<double>(count) / steps);
  const double within = (all - between) / std::max(1.0, static_cast<double>(count) - steps - 1);
  result.share = between > 0 ? std::max(0.0, 1 - within * (steps - 1) / between) : 0;
  const double mean = std::accumulate(result.indices.begin(), result.indices.end(), 0.0) / steps;
  for (double& index : result.indices) index = result.share * (index - mean);
}

double SeasonRemover::remove(std::span<double> values, Index season, Index smoothing,
                             std::span<Adjustment> ahead) {
  constexpr double kLeadOfRatios = 1.03;  // as most series that can have them do
  const Index count = std::ssize(values);
  if (count < 2 * season) return 0;
  moving_average(values, season, trend_);
  estimate(values, season, smoothing, false, added_);
  bool ratios = is_positive(values) && is_positive(trend_);
  if (ratios) estimate(values, season, smoothing, true, multiplied_);
  ratios = ratios && multiplied_.error <= kLeadOfRatios * added_.error;
  const Estimate& best = ratios ? multiplied_ : added_;
  const auto at = [&](Index phase) {
    return ratios ? Adjustment{std::max(1 + best.indices[phase], kLeastFactor), 0}
                  : Adjustment{1, best.indices[phase]};
  };
  means_.resize(2 * season);
  double* scales = means_.data();
  double* offsets = scales + season;
  for (Index p = 0; p < season; ++p) {
    scales[p] = 1 / at(p).factor;
    offsets[p] = at(p).offset;
  }
  for (Index first = 0; first < count; first += season) {
    double* some = values.data() + first;
    for (Index p = 0; p < std::min(season, count - first); ++p)
      some[p] = (some[p] - offsets[p]) * scales[p];
  }
  for (Index step = 0; step < std::ssize(ahead); ++step)
    ahead[step] = ahead[step].around(at((count + step) % season));
  return best.share;
}

}  // namespace randlearn::forecasting
