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

void Loss::slopes(const Rows& rows) const {
  Matrix room(4, rows.sums.rows);
  for (Index i = 0; i < rows.sums.cols; ++i) {
    for (Index k = 0; k < room.cols(); ++k) {
      room(0, k) = rows.targets(k, i);
      room(1, k) = rows.sums(k, i);
    }
    const double value = slope(room.row(0), room.row(1), &room(2, 0), &room(3, 0));
    if (rows.values != nullptr) rows.values[i] = static_cast<float>(value);
    for (Index k = 0; k < room.cols(); ++k) {
      rows.gradients(k, i) = static_cast<float>(room(2, k));
      rows.curvatures(k, i) = static_cast<float>(room(3, k));
    }
  }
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

double usual_loss(const Loss& loss, Index outputs, Index count) {
  if (loss.info.width == 0) return HUGE_VAL;
  const std::vector<double> targets(outputs, 2 * loss.info.width / loss.width_for(1, count));
  Matrix room(3, outputs);
  return loss.slope(targets, room.row(0), &room(1, 0), &room(2, 0));
}

// If most values are equal, the others still give it a size.
std::pair<double, double> robust_moments(std::vector<double> values) {
  constexpr double kNormalMedian = 0.6745;  // of the size of a standard normal value
  const double centre = middle_of(values);
  for (double& value : values) value = std::abs(value - centre);
  std::erase(values, 0.0);
  return {centre, values.empty() ? 1 : middle_of(values) / kNormalMedian};
}

double width_of(const Loss& loss, const Responses& rows, In<double> sums, Index count) {
  if (loss.width_for(1, count) == 0) return 0;
  double deviation = 1e-9;
  for (Index k = 0; k < sums.cols; ++k) {
    std::vector<double> errors = rows.column(k);
    for (Index i = 0; i < rows.rows(); ++i) errors[i] -= sums(i, k);
    deviation += robust_moments(std::move(errors)).second / static_cast<double>(sums.cols);
  }
  return loss.width_for(deviation, count);
}

}  // namespace randlearn
