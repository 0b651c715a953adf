#include "methods/search/families.h"

#include <cmath>
#include <numeric>

#include "features/draw_boxes.h"
#include "features/laplace.h"
#include "features/monotone.h"
#include "linalg/blas.h"
#include "linalg/factor.h"

namespace randlearn {
namespace {

constexpr Index kDrawingRows = 20'000;
constexpr Index kGradientRows = 384;
constexpr Index kMostAxes = 128;  // of a metric

// Boxes were drawn to fit the targets, and so need more.
constexpr double kUsualPenalty = 1e-3;
constexpr double kUsualBoxPenalty = 3e-2;

// Draws positions in proportion to their weights.
class Chooser {
 public:
  explicit Chooser(std::vector<double> weights) : sums_(std::move(weights)) {
    for (double& weight : sums_) weight += 1e-30;
    std::partial_sum(sums_.begin(), sums_.end(), sums_.begin());
  }

  Index operator()(Stream& stream) const {
    return std::lower_bound(sums_.begin(), sums_.end() - 1, stream.uniform() * sums_.back()) -
           sums_.begin();
  }

 private:
  std::vector<double> sums_;
};

// The variance of each neuron's sum, over a few rows.
std::vector<double> variances(const Matrix& weights, In<float> x) {
  const Array<float> sums = Variables(
      {}, layer_of(Activation::linear, weights))(x.row_range(0, std::min<Index>(x.rows, 192)));
  std::vector<double> means(sums.cols);
  std::vector<double> squares(sums.cols);
  for (Index i = 0; i < sums.rows; ++i) {
    for (Index j = 0; j < sums.cols; ++j) {
      const double value = sums(i, j) - sums(0, j);
      means[j] += value / static_cast<double>(sums.rows);
      squares[j] += value * value / static_cast<double>(sums.rows);
    }
  }
  for (Index j = 0; j < sums.cols; ++j)
    squares[j] = std::max(squares[j] - means[j] * means[j], 0.0);
  return squares;
}

// Gives each row of weights a sum of about unit deviation. One that hardly varies on these rows may
// on others, so its length counts too.
void standardise(Matrix& weights, In<float> x) {
  const std::vector<double> squares = variances(weights, x);
  for (Index j = 0; j < weights.rows(); ++j) {
    const std::span<double> row = weights.row(j);
    const double length = std::sqrt(dot(row.data(), row.data(), weights.cols()));
    for (double& weight : row) weight /= std::sqrt(squares[j]) + 0.1 * length + 1e-30;
  }
}

// Half the neurons follow the gradients, and half take up to three inputs. Each passes through a
// row.
Layer tanh_layer(const Guide& guide, In<float> x, Index count, double steepest,
                 const Directions& directions, Stream& stream) {
  const In<double> gradients = guide.gradients;
  std::vector<double> lengths(gradients.rows);
  for (Index i = 0; i < gradients.rows; ++i)
    lengths[i] = std::sqrt(dot(gradients.row(i), gradients.row(i), x.cols));
  const Chooser long_gradient(std::move(lengths));
  const Chooser strong_input(guide.sizes);
  Matrix weights(count, x.cols);
  for (Index j = 0; j < count; ++j) {
    const std::span<double> row = weights.row(j);
    if (j % 2 == 1) {
      for (Index left = stream.below(3); left >= 0; --left)
        row[strong_input(stream)] += stream.normal();
    } else if (gradients.rows == 0) {
      for (Index k = 0; k < x.cols; ++k) row[k] = guide.sizes[k] * stream.uniform(-1, 1);
    } else {
      const double* main = gradients.row(long_gradient(stream));
      const double* other = gradients.row(stream.below(gradients.rows));
      const double share = 0.3 * stream.normal();
      for (Index k = 0; k < x.cols; ++k) row[k] = main[k] + share * other[k];
    }
  }
  align_weights(weights, directions);
  standardise(weights, x);
  Layer layer = layer_of(Activation::tanh, std::move(weights));
  for (Index j = 0; j < count; ++j) {
    const double slope = stream.log_uniform(steepest / 8, steepest);
    const float* through = x.row(stream.below(x.rows));
    for (Index k = 0; k < x.cols; ++k)
      layer.biases[j] -= (layer.weights(j, k) *= slope) * through[k];
  }
  return layer;
}

// With several outputs, each row takes the gradient of a random sum of them.
Guide guide_from(const RowMap& pilot, const Matrix& coefficients, In<float> x, Stream& stream) {
  const Array<double> slopes =
      converted<double>(pilot(x.row_range(0, std::min(x.rows, kGradientRows))));
  std::vector<double> mixed(slopes.cols);
  for (Index i = 0; i < slopes.rows; ++i) {
    std::fill(mixed.begin(), mixed.end(), 0);
    for (Index k = 0; k < coefficients.rows(); ++k) {
      const double sign = stream.sign();
      for (Index j = 0; j < slopes.cols; ++j) mixed[j] += sign * coefficients(k, j);
    }
    for (Index j = 0; j < slopes.cols; ++j)
      slopes(i, j) = (1 - slopes(i, j) * slopes(i, j)) * mixed[j];
  }
  Guide guide{Array<double>(slopes.rows, x.cols), std::vector<double>(x.cols)};
  linalg::multiply<double>(slopes, view_of(pilot.layer()->weights), guide.gradients);
  for (Index i = 0; i < slopes.rows; ++i) {
    for (Index k = 0; k < x.cols; ++k) guide.sizes[k] += std::pow(guide.gradients(i, k), 2);
  }
  for (double& size : guide.sizes) size = std::sqrt(size / static_cast<double>(slopes.rows));
  return guide;
}

// The leading principal axes of the gradients, with `diagonal` of their sum moved onto the inputs'
// own axes, each as long as its variance to the `power`. Many inputs get random axes instead.
Matrix gradient_axes(Context& context, const Guide& guide, Index count, double diagonal,
                     double power, Stream& stream) {
  const In<double> gradients = guide.gradients;
  const Index inputs = gradients.cols;
  Matrix axes(std::min(count, inputs), inputs);
  if (inputs > kMostAxes) {
    for (Index j = 0; j < axes.rows(); ++j) {
      const double* gradient = gradients.row(stream.below(gradients.rows));
      for (Index k = 0; k < inputs; ++k)
        axes(j, k) = (1 - diagonal) * gradient[k] + diagonal * guide.sizes[k] * stream.sign();
    }
    return axes;
  }
  const Array<double> products(inputs, inputs);
  linalg::multiply_tn<double>(gradients, gradients, products);
  for (Index k = 0; k < inputs; ++k) products(k, k) /= 1 - diagonal;
  const linalg::Svd parts = linalg::svd(context, products);
  for (Index j = 0; j < axes.rows(); ++j) {
    const double length = std::pow(parts.values[j] / (parts.values[0] + 1e-300), power);
    // An axis and its negative are equally right, and rounding must not choose.
    const double* axis = parts.right.row(j);
    const double sign = std::copysign(1.0, std::accumulate(axis, axis + inputs, 0.0));
    for (Index k = 0; k < inputs; ++k) axes(j, k) = sign * length * axis[k];
  }
  return axes;
}

RowMapPtr map_of(Variables variables) {
  return std::make_shared<const Variables>(std::move(variables));
}

RowMapPtr with_boxes(const Context& context, const Sample& sample, const Batch& batch,
                     Variables variables, BoxRules rules, Stream& stream,
                     std::vector<double>& gains) {
  const Array<float> values = variables(batch.inputs);
  rules.leaves = std::clamp<Index>(std::min(rules.count / 12, values.rows / 20), 4, 64);
  rules.rate = std::clamp(
      8.0 * static_cast<double>(rules.leaves) / static_cast<double>(rules.count), 0.15, 0.5);
  // Gradients of a loss are noisier than squared errors, and monotone steps come on top of a tree's
  // own. On a dozen tables, smaller and more careful trees were 2% better for them.
  if (sample.reweights()) {
    rules.leaves = std::max<Index>(4, rules.leaves / 3);
    rules.rate /= 2;
    rules.tree_rows *= 3;
    rules.candidates *= 4;
  }
  std::vector<BoxNeuron> boxes =
      draw_boxes(context,
                 {values, batch.targets, batch.weights, sample.censoring(),
                  sample.reweights() ? sample.loss() : nullptr, &batch.responses,
                  variables.directions(sample.directions())},
                 rules, stream, gains);
  return boxes.empty() ? map_of(Variables()) : box_map(std::move(variables), std::move(boxes));
}

RowMapPtr laplace_map(Context& context, const Guide& guide, In<float> x, Index count,
                      const Directions& directions, Stream& stream) {
  Matrix axes = gradient_axes(context, guide, kMostAxes, 0.5, 0.4, stream);
  free_weights(axes, directions);
  const std::vector<double> squares = variances(axes, x);
  const double reach = 2 * std::sqrt(std::accumulate(squares.begin(), squares.end(), 1e-12));
  std::for_each_n(axes.data(), axes.rows() * axes.cols(), [&](double& weight) { weight /= reach; });
  Variables metric({}, layer_of(Activation::linear, std::move(axes)));

  std::vector<Index> rows(x.rows);
  std::iota(rows.begin(), rows.end(), 0);
  const Array<float> chosen(std::min(count, x.rows), x.cols);
  stream.shuffle_front(rows, chosen.rows);
  for (Index j = 0; j < chosen.rows; ++j) std::copy_n(x.row(rows[j]), x.cols, chosen.row(j));
  Matrix centres = matrix_of(metric(chosen));
  return std::make_shared<const Laplace>(std::move(metric), std::move(centres));
}

// A map's features times its whitening, which only a fit sees.
class Whitened final : public RowMap {
 public:
  Whitened(RowMapPtr map, Array<float> lower) : map_(std::move(map)), lower_(std::move(lower)) {}

  [[nodiscard]] std::string_view kind() const override { return map_->kind(); }
  [[nodiscard]] Index width() const override { return map_->width(); }
  [[nodiscard]] Index scratch_size() const override { return map_->scratch_size(); }
  void write(Safetensors& file, const std::string& prefix) const override {
    map_->write(file, prefix);
  }

  void apply(In<float> x, View<float> out, std::span<float> scratch) const override {
    map_->apply(x, out, scratch);
    linalg::multiply_triangular<float>(out, lower_);
  }

  // For the map's own features.
  [[nodiscard]] Matrix restored(const Matrix& coefficients) const {
    Matrix result(coefficients.rows(), width());
    for (Index k = 0; k < result.rows(); ++k) {
      for (Index i = 0; i < width(); ++i) {
        for (Index j = 0; j <= i; ++j) result(k, j) += coefficients(k, i) * lower_(i, j);
      }
    }
    return result;
  }

 private:
  RowMapPtr map_;
  Array<float> lower_;
};

FoldReadouts fit_by_loss(Context& context, const Sample& sample, const std::vector<RowMapPtr>& maps,
                         const std::vector<ProblemFold>& problems, double usual_penalty) {
  std::vector<LossFold> folds;
  folds.reserve(maps.size());
  for (std::size_t fold = 0; fold < maps.size(); ++fold)
    folds.push_back({problems[fold], maps[fold]->directions(sample.directions())});
  LossReadouts fitted = fit_loss_folds(context, folds,
                                       {.loss = sample.loss(),
                                        .responses = sample.responses(),
                                        .usual_penalty = usual_penalty,
                                        .tunes = !sample.too_few()});
  return {std::move(fitted.readouts), converted<float>(view_of(fitted.held_out))};
}

}  // namespace

Layer layer_of(Activation activation, Matrix weights) {
  const Index count = weights.rows();
  if (count == 0) return {};
  return {{{activation, count}}, std::move(weights), std::vector<double>(count)};
}

std::vector<std::int32_t> screened(const Batch& batch, Index count) {
  std::vector<std::int32_t> columns(batch.inputs.cols);
  std::iota(columns.begin(), columns.end(), 0);
  if (count >= batch.inputs.cols) return columns;
  const Array<float> products(batch.inputs.cols, batch.targets.cols);
  linalg::multiply_tn<float>(batch.inputs, batch.targets, products);
  std::vector<float> scores(products.rows);
  for (Index k = 0; k < products.rows; ++k)
    scores[k] = dot(products.row(k), products.row(k), products.cols);
  std::ranges::stable_sort(columns, std::greater(), [&](auto k) { return scores[k]; });
  columns.resize(count);
  std::sort(columns.begin(), columns.end());
  return columns;
}

// Boxes find the inputs that matter even among many that do not, which a dense pilot cannot.
Guide find_guide(Context& context, const Sample& sample, Index fold, const RecipeStep& step,
                 Stream& stream) {
  const Batch batch = sample.batch(fold, step.rows, 4000);
  const std::vector<std::int32_t> columns = screened(batch, kMostVariables);
  std::vector<double> gains;
  with_boxes(context, sample, batch, Variables(columns), {.count = step.width}, stream, gains);
  const double mean =
      std::accumulate(gains.begin(), gains.end(), 1e-30) / static_cast<double>(sample.inputs());
  Guide guide{{}, std::vector<double>(sample.inputs(), 0.1)};
  for (std::size_t k = 0; k < columns.size(); ++k)
    guide.sizes[columns[k]] += std::sqrt(gains[k] / mean);

  const FoldRules rough{.range = sample.range(), .tunes = !sample.too_few(), .refits = false};
  for (int round = 0; round < 3; ++round) {
    const RowMapPtr pilot =
        map_of(Variables({}, tanh_layer(guide, batch.inputs, step.width, 2, {}, stream)));
    const FoldReadouts fitted =
        fit_folds(context, std::array{sample.problem(pilot, fold, step.rows)}, rough);
    guide = guide_from(*pilot, fitted.readouts[0].coefficients, batch.inputs, stream);
  }
  return guide;
}

RowMapPtr draw_map(Context& context, const Sample& sample, Index fold, const RecipeStep& step,
                   const Guide* guide, Stream& stream) {
  if (sample.inputs() == 0) return map_of(Variables());
  if (step.family == Family::linear && step.width >= sample.inputs())
    return map_of(Variables(screened(sample.batch(fold, step.rows, 1), step.width)));
  const Batch batch =
      sample.batch(fold, step.rows, step.family == Family::span ? step.width : kDrawingRows);
  std::vector<double> gains;
  switch (step.family) {
    case Family::span: {
      const Array<double> rows = converted<double>(
          batch.inputs.row_range(0, std::min(batch.inputs.rows, sample.inputs())));
      Matrix axes = matrix_of(linalg::leading_row_space(context, rows, rows.rows));
      align_weights(axes, sample.directions());
      return map_of(Variables({}, layer_of(Activation::linear, std::move(axes))));
    }
    case Family::box:
      return with_boxes(context, sample, batch, Variables(screened(batch, kMostVariables)),
                        {.count = step.width, .softness = 0.3}, stream, gains);
    case Family::oblique: {
      Matrix axes = gradient_axes(context, *guide, std::clamp<Index>(sample.inputs() / 2, 1, 10), 0,
                                  0, stream);
      align_weights(axes, sample.directions());
      standardise(axes, batch.inputs);
      return with_boxes(
          context, sample, batch,
          Variables(screened(batch, kMostVariables), layer_of(Activation::linear, std::move(axes))),
          {.count = step.width, .softness = 1}, stream, gains);
    }
    case Family::laplace:
      return laplace_map(context, *guide, batch.inputs, step.width, sample.directions(), stream);
    case Family::tanh:
      return map_of(Variables(
          {}, tanh_layer(*guide, batch.inputs, step.width, 4, sample.directions(), stream)));
    default:
      return map_of(Variables(screened(batch, step.width)));
  }
}

FoldReadouts fit_readouts(Context& context, const Sample& sample,
                          const std::vector<RowMapPtr>& maps, const RecipeStep& step,
                          Precision precision) {
  std::vector<std::shared_ptr<const Whitened>> whitened(maps.size());
  std::vector<ProblemFold> folds;
  for (Index fold = 0; fold < std::ssize(maps); ++fold) {
    Array<float> lower = maps[fold]->whitening(context);
    if (!lower.empty())
      whitened[fold] = std::make_shared<const Whitened>(maps[fold], std::move(lower));
    folds.push_back(sample.problem(whitened[fold] ? whitened[fold] : maps[fold], fold, step.rows));
  }
  const double usual = traits_of(step.family).boxes ? kUsualBoxPenalty : kUsualPenalty;
  FoldReadouts fitted =
      sample.reweights()
          ? fit_by_loss(context, sample, maps, folds, usual)
          : fit_folds(context, folds,
                      {.range = sample.range(),
                       .censoring = sample.censoring().any() ? &sample.censoring() : nullptr,
                       .usual_penalty = usual,
                       .tunes = !sample.too_few(),
                       .independent = sample.independent(),
                       .bytes = precision == Precision::int8});
  for (std::size_t fold = 0; fold < maps.size(); ++fold) {
    Matrix& coefficients = fitted.readouts[fold].coefficients;
    if (whitened[fold]) coefficients = whitened[fold]->restored(coefficients);
  }
  return fitted;
}

}  // namespace randlearn
