#include "loss/loss.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fail.h"
#include "core/text.h"

namespace randlearn {
namespace {

struct LossKind {
  std::string_view name;
  LossPtr (*make)(LossInfo);
};

constexpr std::array<LossKind, 7> kLosses = {{{"squared", squared_loss},
                                              {"poisson", tweedie_loss},
                                              {"gamma", tweedie_loss},
                                              {"tweedie", tweedie_loss},
                                              {"huber", huber_loss},
                                              {"quantile", quantile_loss},
                                              {"logistic", logistic_loss}}};

double middle_of(std::vector<double>& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

}  // namespace

std::vector<double> Responses::column(Index output) const {
  std::vector<double> values(rows());
  for (Index i = 0; i < rows(); ++i) values[i] = targets(i, output);
  return values;
}

Responses Responses::subset(std::span<const Index> positions) const {
  Responses some{Matrix(std::ssize(positions), outputs()), {}, {}};
  for (const Index i : positions) {
    std::ranges::copy(targets.row(i), some.targets.row(std::ssize(some.weights)).begin());
    some.offsets.push_back(offsets[i]);
    some.weights.push_back(weights[i]);
  }
  return some;
}

LossPtr Loss::with_width(double width) const {
  LossInfo wider = info;
  wider.width = width;
  return make_loss(std::move(wider));
}

LossPtr make_loss(LossInfo info) {
  const auto* kind = std::ranges::find(kLosses, info.name, &LossKind::name);
  if (kind == kLosses.end()) fail<DataError>("the loss {} is unknown", quote(info.name));
  return kind->make(std::move(info));
}

std::vector<std::string> loss_names() {
  std::vector<std::string> names;
  names.reserve(kLosses.size());
  for (const LossKind& kind : kLosses) names.emplace_back(kind.name);
  return names;
}

double weighted_quantile(Loss::Values values, Loss::Values weights, double share) {
  std::vector<std::pair<double, double>> order(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) order[i] = {values[i], weights[i]};
  std::sort(order.begin(), order.end());
  double left = share * std::accumulate(weights.begin(), weights.end(), 0.0);
  for (const auto& [value, weight] : order) {
    left -= weight;
    if (left <= 0) return value;
  }
  return order.back().first;
}

double mean_deviance(const Loss& loss, const Responses& rows, In<double> sums) {
  std::vector<double> expected(sums.cols);
  double total = 0;
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index k = 0; k < sums.cols; ++k) expected[k] = sums(i, k) + rows.offsets[i];
    loss.expect(expected);
    total += rows.weights[i] * loss.deviance(rows.targets.row(i), expected);
  }
  return total / std::accumulate(rows.weights.begin(), rows.weights.end(), 1e-300);
}

// It goes by the middle output. If most errors are equal, the others still give it a size.
double width_of(const Loss& loss, const Responses& rows, In<double> sums, Index count) {
  constexpr double kNormalMedian = 0.6745;  // of the size of a standard normal value
  if (loss.width_for(1, count) == 0) return 0;
  std::vector<double> errors = rows.column(0);
  for (Index i = 0; i < rows.rows(); ++i) errors[i] -= sums(i, sums.cols / 2);
  const double centre = middle_of(errors);
  for (double& error : errors) error = std::abs(error - centre);
  std::erase(errors, 0.0);
  return loss.width_for(errors.empty() ? 1 : std::max(middle_of(errors) / kNormalMedian, 1e-9),
                        count);
}

}  // namespace randlearn
