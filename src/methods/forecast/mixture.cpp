#include "methods/forecast/mixture.h"

#include <cmath>

namespace randlearn::forecasting {
namespace {

constexpr double kMostCells = 24'000;
constexpr int kPicks = 20;
constexpr double kSpentOnChoice = 2;  // forecasts, on which some weights look good by chance
constexpr Index kLanes = 16;

// Of |a + b|, in partial sums that vectorise. The length is a multiple of those.
double absolute_sum(const std::vector<float>& a, const std::vector<float>& b) {
  std::array<float, kLanes> sums{};
  for (std::size_t i = 0; i < a.size(); i += kLanes) {
    for (Index k = 0; k < kLanes; ++k) sums[k] += std::abs(a[i + k] + b[i + k]);
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace

// A share that is no simple fraction meets every step.
Mixture::Mixture(Index candidates, Index cells)
    : errors_(candidates),
      share_(std::min(1.0, (kMostCells + 0.618) / static_cast<double>(cells + 1))) {}

void Mixture::add(In<float> forecasts, Index step, double truth, double cost) {
  due_ += share_;
  if (due_ < 1) return;
  due_ -= 1;
  for (Index k = 0; k < forecasts.rows; ++k)
    errors_[k].push_back(static_cast<float>((forecasts(k, step) - truth) * cost));
}

std::vector<double> Mixture::weights(std::span<const double> prior, double independent) const {
  const Index cells = round_up(std::ssize(errors_[0]), kLanes);
  std::vector<std::vector<float>> errors = errors_;
  const std::vector<float> none(cells);
  std::vector<float> of_prior(cells);
  for (std::size_t k = 0; k < errors.size(); ++k) {
    errors[k].resize(cells);
    add_multiple(static_cast<float>(prior[k]), errors[k].data(), of_prior.data(), cells);
  }
  std::vector<float> sum(cells);
  std::vector<double> weights(errors.size());
  std::vector<double> tried(errors.size());
  for (int pick = 0; pick < kPicks; ++pick) {
    std::ranges::transform(errors, tried.begin(),
                           [&](const auto& own) { return absolute_sum(sum, own); });
    const auto best = std::ranges::min_element(tried) - tried.begin();
    add_multiple(1.0F, errors[best].data(), sum.data(), cells);
    weights[best] += 1.0 / kPicks;
  }
  const double before = absolute_sum(of_prior, none);
  const double after = absolute_sum(sum, none) / kPicks;
  const double evidence = std::max(independent - kSpentOnChoice, 0.0);
  const double trust = after < before ? 1 - std::pow(after / before, evidence) : 0;
  for (std::size_t k = 0; k < weights.size(); ++k)
    weights[k] = std::lerp(prior[k], weights[k], trust);
  return weights;
}

}  // namespace randlearn::forecasting
