#include "model/spread.h"

#include <cmath>

#include "core/tensor_checks.h"
#include "random/stream.h"
#include "readout/matrix_problem.h"
#include "readout/ridge.h"

namespace randlearn {
namespace {

constexpr Index kMostRows = 3000;
constexpr Index kMostScores = 250;
// Fewer rows cannot show that the errors are skewed, so each counts for both sides.
constexpr Index kLeastSkewedRows = 200;

enum Field { kMean, kScale, kLeast, kLength, kFields };

// The first neurons are gentle slopes, across a prediction and each input. The others are steeper,
// and most of them see a prediction too.
Layer draw(Index count, Index inputs, Index outputs, std::uint64_t seed) {
  Layer layer{
      {{Activation::tanh, count}}, Matrix(count, inputs + outputs), std::vector<double>(count)};
  const Index gentle = std::min(inputs + 1, (2 * count + 2) / 3);
  for (Index j = 0; j < gentle; ++j) layer.weights(j, j == 0 ? inputs : j - 1) = 0.5;
  for (Index j = gentle; j < count; ++j) {
    Stream stream(seed, Purpose::spread, j);
    if (j % 3 != 1) layer.weights(j, inputs + stream.below(outputs)) = stream.log_uniform(0.7, 3);
    if (j % 3 != 0 && inputs > 0)
      layer.weights(j, stream.below(inputs)) = stream.sign() * stream.log_uniform(0.7, 2);
    layer.biases[j] = stream.normal();
  }
  return layer;
}

double length_of(In<float> x, Index row) { return std::sqrt(dot(x.row(row), x.row(row), x.cols)); }

template <class Visit>
void for_blocks(const EncodedTable& table, const RowSet& rows, const Visit& visit) {
  const Array<float> buffer(table.rows_at_once(rows.count), table.width());
  for (Index first = 0; first < rows.count; first += buffer.rows) {
    const View<float> x = buffer.row_range(0, std::min(buffer.rows, rows.count - first));
    table.read<float>(rows, first, x);
    visit(first, x);
  }
}

}  // namespace

// Under a log link, errors grow with the prediction.
double Spread::unit(Index output, double prediction, double power) const {
  if (power == 0) return 1;
  return std::pow(std::clamp(prediction / (outputs_(output, kMean) + 1e-300), 1e-30, 1e30),
                  power / 2);
}

Array<float> Spread::features(In<float> x, In<double> predictions, double power) const {
  const Array<float> both(x.rows, x.cols + predictions.cols);
  convert(x, both.col_range(0, x.cols));
  for (Index i = 0; i < x.rows; ++i) {
    for (Index k = 0; k < predictions.cols; ++k) {
      const double standard = power > 0
                                  ? std::log(unit(k, predictions(i, k), 2))
                                  : (predictions(i, k) - outputs_(k, kMean)) / outputs_(k, kScale);
      both(i, x.cols + k) = static_cast<float>(std::clamp(standard, -1e3, 1e3));
    }
  }
  return map_(both);
}

// Beyond nearly all the training rows, the size grows with the distance from their middle.
double Spread::size(Index output, double root, double length) const {
  const double novelty = std::max(1.0, length / outputs_(output, kLength));
  return std::pow(std::max(root, outputs_(output, kLeast)) * novelty, 2);
}

// The root of an error's size has light tails, so a few wild rows cannot lead the fit.
std::shared_ptr<const Spread> Spread::fit(const Training& training, const LeaveOneOut& loo,
                                          double power, std::uint64_t seed) {
  const Targets& targets = training.targets;
  const Index outputs = targets.outputs();
  const std::vector<Index> scored =
      spread_sample(std::ssize(loo.slack), std::min(kMostRows, std::ssize(loo.slack)), seed);
  const Index count = std::ssize(scored);
  if (count < 4) return nullptr;
  Positions positions;
  for (const Index i : scored) positions.push_back(loo.position(i));
  const RowSet rows = training.rows.subset(positions);
  std::vector<double> lengths(count);
  for_blocks(training.table, rows, [&](Index first, In<float> x) {
    for (Index i = 0; i < x.rows; ++i) lengths[first + i] = length_of(x, i);
  });
  std::vector<double> sorted = lengths;
  std::nth_element(sorted.begin(), sorted.begin() + count * 99 / 100, sorted.end());
  if (!std::isfinite(*std::max_element(lengths.begin(), lengths.end()))) return nullptr;

  const Index neurons = std::clamp<Index>(count / 40, 1, 36);
  auto spread =
      std::make_shared<Spread>(Variables({}, draw(neurons, training.table.width(), outputs, seed)),
                               Matrix(outputs, kFields));
  Matrix predictions(count, outputs);
  Matrix roots(count, outputs);
  for (Index k = 0; k < outputs; ++k) {
    set_row(spread->outputs_, k, targets.means()[k], targets.scales()[k], 0,
            sorted[count * 99 / 100] + 1e-6);
    double mean = 1e-30;
    for (Index i = 0; i < count; ++i) {
      const double error =
          std::clamp(loo.residuals(scored[i], k) / loo.slack[scored[i]], -1e6, 1e6);
      predictions(i, k) = targets.value(rows[i], k) - error * targets.scales()[k];
      roots(i, k) = std::sqrt(std::abs(error) / spread->unit(k, predictions(i, k), power));
      mean += roots(i, k) / static_cast<double>(count);
    }
    if (!std::isfinite(mean)) return nullptr;
    spread->outputs_(k, kLeast) = mean / 3;
  }
  const Array<double> features(count, neurons);
  for_blocks(training.table, rows, [&](Index first, In<float> x) {
    convert(spread->features(x, view_of(predictions).row_range(first, x.rows), power),
            features.row_range(first, x.rows));
  });
  Context serial = Context::serial();
  const Readout readout =
      fit_ridge(serial, MatrixProblem(features, roots, std::vector<double>(outputs, 1), {}),
                {.penalty = 10, .loo_rows = count});

  const bool skewed = count >= kLeastSkewedRows;
  const Index half = skewed ? count / 2 : count;
  spread->count_ = static_cast<double>(half);
  spread->coefficients_ = Matrix(outputs, neurons + 1);
  convert(view_of(readout.coefficients), view_of(spread->coefficients_).col_range(0, neurons));
  const Index kept = std::min(half, kMostScores);
  spread->lower_scores_ = spread->scores_ = Matrix(outputs, kept);
  for (Index k = 0; k < outputs; ++k) {
    spread->coefficients_(k, neurons) = readout.intercepts[k];
    for (Index i = 0; i < count; ++i) {
      const double left_out = roots(i, k) - readout.loo->residuals(i, k) / readout.loo->slack[i];
      sorted[i] = roots(i, k) * roots(i, k) / spread->size(k, left_out, lengths[i]);
      if (skewed && loo.residuals(scored[i], k) < 0) sorted[i] = -sorted[i];
    }
    std::sort(sorted.begin(), sorted.end());
    for (Index j = 0; j < kept; ++j) {
      const Index beyond = half - ceil_div((j + 1) * half, kept);
      spread->scores_(k, j) = sorted[count - 1 - beyond];
      spread->lower_scores_(k, j) = skewed ? -sorted[beyond] : spread->scores_(k, j);
    }
  }
  return spread;
}

std::shared_ptr<const Spread> Spread::read(const Safetensors& file, Index inputs, Index outputs) {
  if (!file.tensors.contains("spread.scores")) return nullptr;
  auto spread = std::make_shared<Spread>(Variables::read(file, "spread.", inputs + outputs),
                                         tensor_of(file.tensors, "spread.outputs", kFields));
  spread->coefficients_ = tensor_of(file.tensors, "spread.coefficients", spread->map_.width() + 1);
  spread->scores_ = file.tensors.at("spread.scores");
  spread->lower_scores_ = tensor_of(file.tensors, "spread.lower_scores", spread->scores_.cols());
  spread->count_ = file.values("spread.rows").at(0);
  require_agreement(spread->outputs_.rows() == outputs && spread->coefficients_.rows() == outputs &&
                        spread->scores_.rows() == outputs && spread->scores_.cols() > 0 &&
                        spread->lower_scores_.rows() == outputs && spread->count_ >= 1 &&
                        spread->count_ < 1e15,
                    "the intervals and the targets");
  return spread;
}

void Spread::write(Safetensors& file) const {
  map_.write(file, "spread.");
  file.tensors["spread.outputs"] = outputs_;
  file.tensors["spread.coefficients"] = coefficients_;
  file.tensors["spread.scores"] = scores_;
  file.tensors["spread.lower_scores"] = lower_scores_;
  file.tensors["spread.rows"] = matrix_of(In<double>{&count_, 1, 1, 1});
}

std::vector<std::pair<double, double>> Spread::factors(double level) const {
  if (!(level > 0 && level < 1))
    fail<UsageError>("the level of an interval must lie between 0 and 1, not {}", level);
  const double rank = std::ceil(level * (count_ + 1) - 1e-9);
  if (rank > count_) {
    fail<UsageError>("the left-out rows can vouch for a level of {:.4g} at most, not {}",
                     std::floor(1e4 * count_ / (count_ + 1)) / 1e4, level);
  }
  const auto kept = static_cast<double>(scores_.cols());
  const auto place =
      static_cast<Index>(std::clamp(std::ceil(rank * kept / count_ - 1e-9), 1.0, kept)) - 1;
  std::vector<std::pair<double, double>> factors(scores_.rows());
  for (Index k = 0; k < scores_.rows(); ++k)
    factors[k] = {lower_scores_(k, place), scores_(k, place)};
  return factors;
}

void Spread::sizes(In<float> x, In<double> predictions, double power, View<double> out) const {
  const Array<double> values = converted<double>(features(x, predictions, power));
  for (Index i = 0; i < x.rows; ++i) {
    for (Index k = 0; k < out.cols; ++k) {
      const std::span<const double> weights = coefficients_.row(k);
      const double root = weights.back() + dot(values.row(i), weights.data(), values.cols);
      out(i, k) =
          outputs_(k, kScale) * unit(k, predictions(i, k), power) * size(k, root, length_of(x, i));
    }
  }
}

}  // namespace randlearn
