#include "methods/forecast/effects.h"

#include "data/values.h"
#include "methods/forecast/neurons.h"
#include "methods/forecast/window.h"
#include "readout/matrix_problem.h"
#include "readout/ridge.h"

namespace randlearn::forecasting {
namespace {

constexpr Index kSampleRows = 20'000;
constexpr Index kLeastRows = 8;

// Steps × [neurons | inputs | those of the step before | their running means]. The last are for
// effects that build up, as that of a hot week does.
Array<float> features_of(const cpu::PackedLayer<float>& layer, Index neurons, In<float> inputs,
                         const Shape& shape) {
  const Index width = inputs.cols;
  const float gain = 1 / static_cast<float>(std::max<Index>(shape.season(), 6));
  Array<float> features(inputs.rows, neurons + InputEffects::kViews * width);
  std::vector<float> means(inputs.row(0), inputs.row(0) + width);
  for (Index i = 0; i < inputs.rows; ++i) {
    float* next = std::copy_n(inputs.row(i), width, features.row(i) + neurons);
    next = std::copy_n(inputs.row(std::max<Index>(i - 1, 0)), width, next);
    for (Index k = 0; k < width; ++k) next[k] = means[k] += gain * (inputs(i, k) - means[k]);
  }
  apply_neurons(layer, features, neurons);
  return features;
}

// The scale on which effects are added.
struct Link {
  Link(std::span<const double> recent, bool multiply, double given_scale) : multiply(multiply) {
    double count = 0;
    double zeros = 0;
    double mean = 0;
    for (const double value : recent) {
      if (std::isnan(value)) continue;
      mean += (std::abs(value) - mean) / ++count;
      zeros += value <= 0 ? 1 : 0;
    }
    lift = mean * (0.01 + zeros / std::max(count, 1.0));
    scale = given_scale > 0 ? given_scale : mean_change(recent, 1);
  }

  [[nodiscard]] bool holds() const { return (multiply ? lift : scale) > 1e-150; }

  double operator()(double value) const {
    return multiply ? std::log(std::max(value, 0.0) + lift) : value / scale;
  }

  [[nodiscard]] Adjustment adjustment(double effect) const {
    constexpr double kLargestPower = 6;
    if (!multiply) return {1, effect * scale};
    const double factor = std::exp(std::clamp(effect, -kLargestPower, kLargestPower));
    return {factor, lift * (factor - 1)};
  }

  bool multiply;
  double lift;  // so that a zero has a logarithm
  double scale;
};

// Frees the columns of a series of their levels, trends and seasons, and of most of their
// persistence. Any of those would pass for an effect. A row is first measured from the same step
// of the last few seasons.
class Filter {
 public:
  Filter(std::span<const double> target, Index season) : target_(target), season_(season) {
    for (Index row = 0; row < std::ssize(target); ++row) {
      Index earlier = 0;
      for_earlier(row, [&](Index /*other*/) { ++earlier; });
      if (earlier == 0 || std::isnan(target[row])) continue;
      rows.push_back(row);
      shares_.push_back(1 / static_cast<double>(earlier));
    }
  }

  // `out` has a row for each of `rows`.
  template <class T>
  void apply(In<T> in, double persistence, View<T> out) const {
    std::vector<T> mean(in.cols);
    for (Index i = 0; i < out.rows; ++i) {
      std::copy_n(in.row(rows[i]), in.cols, out.row(i));
      for_earlier(rows[i], [&](Index other) {
        add_multiple(static_cast<T>(-shares_[i]), in.row(other), out.row(i), in.cols);
      });
      add_multiple(1 / static_cast<T>(out.rows), out.row(i), mean.data(), in.cols);
    }
    for (Index i = 0; i < out.rows; ++i) add_multiple(T{-1}, mean.data(), out.row(i), in.cols);
    for (Index i = out.rows - 1; i > 0; --i) {
      if (rows[i - 1] + 1 == rows[i])
        add_multiple(static_cast<T>(-persistence), out.row(i - 1), out.row(i), in.cols);
    }
  }

  [[nodiscard]] std::vector<double> of_target(const Link& link, double persistence) const {
    const auto linked = vector_of(std::ssize(target_), [&](Index i) { return link(target_[i]); });
    std::vector<double> out(rows.size());
    apply<double>({linked.data(), std::ssize(linked), 1, 1}, persistence,
                  {out.data(), std::ssize(out), 1, 1});
    return out;
  }

  std::vector<Index> rows;  // that have a value, and an earlier one to be measured from

 private:
  template <class Visit>
  void for_earlier(Index row, const Visit& visit) const {
    constexpr Index kSeasons = 14;
    for (Index other = row - season_; other >= std::max<Index>(row - kSeasons * season_, 0);
         other -= season_) {
      if (!std::isnan(target_[other])) visit(other);
    }
  }

  std::span<const double> target_;
  Index season_;
  std::vector<double> shares_;
};

// The last rows of one series before its cutoff.
struct Lesson {
  const Series* series;
  Index known;
  std::span<const double> target;
  Filter filter;
  Link added;
  Link multiplied;
  Index first_row;  // in the regression
};

std::vector<Lesson> lessons_of(const Panel& panel, Index channel, const Shape& shape,
                               const Cutoffs& cutoffs, double scale) {
  const Index total = std::accumulate(cutoffs.begin(), cutoffs.end(), Index{0});
  const Index count = std::ssize(cutoffs);
  const Index stride = std::max<Index>(std::min(total, count * shape.memory) / kSampleRows, 1);
  const Index most = std::max(shape.memory, kSampleRows / count);
  std::vector<Lesson> lessons;
  for (Index i = 0, rows = 0; i < count; i += stride) {
    const auto all = panel.series[i].cells.row(channel).first(cutoffs[i]);
    const auto recent = all.last(std::min(cutoffs[i], shape.memory));
    const auto target = all.last(std::min(cutoffs[i], most));
    Lesson lesson{&panel.series[i],       cutoffs[i],        target, {target, shape.season()},
                  {recent, false, scale}, {recent, true, 0}, rows};
    if (lesson.filter.rows.size() < 2 || !lesson.added.holds() || !lesson.multiplied.holds())
      continue;
    rows += std::ssize(lesson.filter.rows);
    lessons.push_back(std::move(lesson));
  }
  return lessons;
}

double persistence_of(const std::vector<Lesson>& lessons) {
  double products = 0;
  double squares = 1e-300;
  for (const Lesson& lesson : lessons) {
    const std::vector<double> values = lesson.filter.of_target(lesson.added, 0);
    products += dot(values.data(), values.data() + 1, std::ssize(values) - 1);
    squares += dot(values.data(), values.data(), std::ssize(values));
  }
  return std::clamp(products / squares, 0.0, 0.7);
}

// The mean logarithm of what a unit of the multiplied link is worth in the added one, which makes
// their errors comparable, as Box and Cox showed. NaN if there is a negative value.
double exchange_of(const std::vector<Lesson>& lessons) {
  double mean = 0;
  double count = 0;
  for (const Lesson& lesson : lessons) {
    for (const Index row : lesson.filter.rows) {
      if (lesson.target[row] < 0) return NAN;
      mean +=
          (lesson.multiplied(lesson.target[row]) - std::log(lesson.added.scale) - mean) / ++count;
    }
  }
  return mean;
}

// The neurons of an input with few values are nearly collinear, and a smaller penalty would fit
// their rounding, which the filter hides but a forecast shows. Only few rows call for a larger one.
Readout fit_effects(Context& context, const Problem& problem, Index rows, std::uint64_t seed) {
  constexpr double kLeastPenalty = 1;
  constexpr Index kRowsToTune = 2000;
  RidgeSettings settings{
      .precision = Precision::float64, .loo_rows = std::min(rows, 2 * kRowsToTune), .seed = seed};
  if (rows < kRowsToTune) {
    Readout tuned = fit_ridge(context, problem, settings);
    if (tuned.penalty >= kLeastPenalty) return tuned;
  }
  settings.penalty = kLeastPenalty;
  return fit_ridge(context, problem, settings);
}

// Lets the series depart from the others: in the strength of all effects, and in each input's.
void correct(std::vector<double>& effects, In<float> inputs, const Filter& filter,
             std::vector<double> target, Index first, double persistence) {
  constexpr double kRowsOfPrior = 40;
  Matrix terms(std::ssize(effects), inputs.cols + 1);
  convert(inputs, view_of(terms).col_range(1, inputs.cols));
  for (Index i = 0; i < terms.rows(); ++i) terms(i, 0) = effects[i];
  const std::span<const double> seen = std::span(effects).subspan(first, filter.rows.back() + 1);
  const auto [low, high] = std::ranges::minmax(seen);
  const double spread = 1e-12 + (high - low) * (high - low) / 8;
  Matrix filtered(std::ssize(target), terms.cols());
  filter.apply<double>(view_of(terms).row_range(first, terms.rows() - first), persistence,
                       view_of(filtered));
  Matrix columns(filtered.cols(), filtered.rows());
  transpose(view_of(filtered), view_of(columns));
  const Index rows = columns.cols();
  add_multiple(-1.0, columns.data(), target.data(), rows);
  for (Index k = 0; k < columns.rows(); ++k) {
    const double* column = columns.row(k).data();
    const double square = dot(column, column, rows);
    // Of a term that comes round with the season, the filter leaves too little to judge by.
    const double variance = k > 0 ? 1 : spread;  // as inputs are standardised
    const double prior = kRowsOfPrior * std::max(square / static_cast<double>(rows), variance / 4);
    const double slope = dot(column, target.data(), rows) / (square + prior);
    add_multiple(-slope, column, target.data(), rows);
    for (Index i = 0; i < terms.rows(); ++i) effects[i] += slope * terms(i, k);
  }
}

}  // namespace

InputEffects fit_input_effects(Context& context, const Panel& panel, Index channel,
                               const Shape& shape, const InputCode& code, const Cutoffs& cutoffs,
                               std::uint64_t seed) {
  InputEffects effects;
  if (code.width() == 0) return effects;
  if (cutoffs.size() == 1)
    effects.scale = mean_change(panel.series[0].cells.row(channel).first(cutoffs[0]), 1);
  const std::vector<Lesson> lessons = lessons_of(panel, channel, shape, cutoffs, effects.scale);
  const Index rows =
      lessons.empty() ? 0 : lessons.back().first_row + std::ssize(lessons.back().filter.rows);
  if (rows < kLeastRows) return effects;
  effects.persistence = persistence_of(lessons);
  std::vector<double> importances(code.width(), 1);
  importances.resize(2 * code.width(), 0.3);
  importances.resize(InputEffects::kViews * code.width(), 0.7);
  const Index neurons = std::min<Index>(24 * code.width(), 128);
  effects.layer = draw_neurons(importances, neurons, 3, seed, 1);

  const cpu::PackedLayer<float> layer(effects.layer);
  Array<float> features(rows, neurons + effects.layer.inputs());
  Matrix targets(rows, 2);
  context.pool().run(std::ssize(lessons), [&](Index i, int /*worker*/) {
    const Lesson& lesson = lessons[i];
    const Index count = std::ssize(lesson.target);
    const Array<float> inputs = code.encode(*lesson.series, lesson.known, shape.memory);
    lesson.filter.apply<float>(
        features_of(layer, neurons, inputs.row_range(lesson.known - count, count), shape),
        effects.persistence, features.row_range(lesson.first_row, std::ssize(lesson.filter.rows)));
    for (const Link* link : {&lesson.added, &lesson.multiplied}) {
      Index row = lesson.first_row;
      for (const double value : lesson.filter.of_target(*link, effects.persistence))
        targets(row++, link->multiply ? 1 : 0) = value;
    }
  });

  // Both links are fitted at once, in units in which their errors compare.
  const double exchange = std::exp(exchange_of(lessons));
  for (Index i = 0; i < rows; ++i)
    targets(i, 1) = std::isnan(exchange) ? targets(i, 0) : targets(i, 1) * exchange;
  const MatrixProblem problem(In<float>(features), std::move(targets), {1, 1}, {});
  const Readout readout = fit_effects(context, problem, rows, seed);
  double lead = 0;
  const Matrix& residuals = readout.loo.value().residuals;
  for (Index i = 0; i < residuals.rows(); ++i)
    lead += std::abs(residuals(i, 0)) - std::abs(residuals(i, 1));
  effects.multiply = !std::isnan(exchange) && lead > 0;
  for (const double weight : readout.coefficients.row(effects.multiply ? 1 : 0))
    effects.weights.push_back(effects.multiply ? weight / exchange : weight);
  return effects;
}

EffectReader::EffectReader(const InputEffects& effects, const InputCode& code, const Shape& shape)
    : effects_(effects), code_(code), shape_(shape), layer_(effects.layer) {}

std::vector<Adjustment> EffectReader::read(const Series& series, Index channel, Index known) const {
  const Index first = std::max<Index>(known - shape_.memory, 0);
  const auto recent = series.cells.row(channel).subspan(first, known - first);
  const Link link(recent, effects_.multiply, effects_.scale);
  if (!link.holds()) return std::vector<Adjustment>(series.length());
  const Array<float> inputs = code_.encode(series, known, shape_.memory);
  const Array<float> features = features_of(layer_, effects_.layer.neurons(), inputs, shape_);
  const std::vector<float> weights(effects_.weights.begin(), effects_.weights.end());
  std::vector<double> effects = vector_of(features.rows, [&](Index i) -> double {
    return dot(features.row(i), weights.data(), features.cols);
  });
  if (const Filter filter(recent, shape_.season());
      effects_.scale == 0 && std::ssize(filter.rows) >= kLeastRows)
    correct(effects, inputs, filter, filter.of_target(link, effects_.persistence), first,
            effects_.persistence);
  const double usual = std::accumulate(effects.begin() + first, effects.begin() + known, 0.0) /
                       static_cast<double>(known - first);
  return vector_of(features.rows, [&](Index i) { return link.adjustment(effects[i] - usual); });
}

}  // namespace randlearn::forecasting
