#include "features/draw_layer.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "core/array.h"
#include "core/fail.h"
#include "core/shared_options.h"
#include "core/text.h"
#include "features/sparse_signs.h"
#include "random/stream.h"

namespace randlearn {
namespace {

bool is_linear(const MixturePart& part) { return part.activation == Activation::linear; }

// More linear neurons than inputs add nothing, so in a mixture the others take their place.
std::vector<NeuronGroup> apportion(std::vector<MixturePart> parts, Index neurons,
                                   Index most_linear) {
  if (std::ranges::all_of(parts, is_linear)) return {{Activation::linear, neurons}};
  double shares = 0;
  for (const MixturePart& part : parts) shares += part.share;
  std::vector<NeuronGroup> groups(parts.size());
  for (const bool linear : {true, false}) {
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (is_linear(parts[i]) != linear) continue;
      const double share = parts[i].share / std::max(shares, parts[i].share);
      const Index count = std::lround(static_cast<double>(neurons) * share);
      groups[i] = {parts[i].activation, linear ? std::min(count, most_linear) : count};
      neurons -= groups[i].count;
      shares -= parts[i].share;
    }
  }
  std::erase_if(groups, [](const NeuronGroup& group) { return group.count == 0; });
  return groups;
}

// The neurons of one group.
struct Draw {
  Activation activation;
  Index group;
  std::uint64_t seed;
  double scale;
  View<double> weights;
  double* biases;

  [[nodiscard]] Stream stream(Purpose purpose, Index neuron) const {
    return {seed, purpose, neuron, group};
  }

  void rescale(Index neuron, double factor) const {
    for (Index k = 0; k < weights.cols; ++k) weights(neuron, k) *= factor;
  }
};

// A unit direction. A third are dense, for smooth mixtures of all inputs; the others have a
// log-uniform fan-in, for the few-input effects that most tables are made of.
void draw_direction(double* weights, Index inputs, Stream& stream) {
  std::vector<Index> chosen(inputs);
  std::iota(chosen.begin(), chosen.end(), 0);
  Index fan_in = inputs;
  if (stream.below(3) != 0) {
    fan_in = std::min<Index>(
        inputs, std::lround(stream.log_uniform(0.6, static_cast<double>(inputs) + 0.5)));
    stream.shuffle_front(chosen, fan_in);
  }
  double square = 0;
  for (Index k = 0; k < fan_in; ++k) {
    weights[chosen[k]] = stream.normal();
    square += weights[chosen[k]] * weights[chosen[k]];
  }
  for (Index k = 0; k < fan_in; ++k) weights[chosen[k]] /= std::sqrt(square);
}

// Slopes span soft to sharp, and thresholds are spread as standardised data is.
void draw_auto(const Draw& draw, Index neuron) {
  if (draw.activation == Activation::linear && neuron < draw.weights.cols) {
    draw.weights(neuron, neuron) = draw.scale;
    return;
  }
  Stream stream = draw.stream(Purpose::weights, neuron);
  // The logistic function is a tanh of half the slope.
  const double slope =
      draw.scale * stream.log_uniform(0.4, 2.5) * (draw.activation == Activation::sigmoid ? 2 : 1);
  draw.biases[neuron] = slope * stream.normal();
  draw_direction(draw.weights.row(neuron), draw.weights.cols, stream);
  draw.rescale(neuron, slope);
}

// Rows have unit length on average, whatever the number of inputs.
void draw_plain(const Draw& draw, Index neuron, WeightLaw law) {
  Stream stream = draw.stream(Purpose::weights, neuron);
  const double size = 1 / std::sqrt(draw.weights.cols);
  double* weights = draw.weights.row(neuron);
  if (law == WeightLaw::gaussian) {
    std::generate_n(weights, draw.weights.cols, [&] { return size * stream.normal(); });
  } else if (law == WeightLaw::uniform) {
    std::generate_n(weights, draw.weights.cols,
                    [&] { return size * std::numbers::sqrt3 * stream.uniform(-1, 1); });
  }
  draw.rescale(neuron, draw.scale);
  draw.biases[neuron] = draw.stream(Purpose::biases, neuron).uniform(-1, 1);
}

void draw_ridges(ThreadPool& pool, const Draw& draw, WeightLaw law) {
  if (law == WeightLaw::binary || law == WeightLaw::ternary) {
    draw_sparse_signs(draw.weights, law == WeightLaw::ternary, draw.seed, draw.group);
  }
  const Index grain = 1 + 4096 / (draw.weights.cols + 1);
  pool.run_ranges(draw.weights.rows, grain, [&](Index first, Index count, int /*worker*/) {
    for (Index neuron = first; neuron < first + count; ++neuron) {
      if (law == WeightLaw::automatic) {
        draw_auto(draw, neuron);
      } else {
        draw_plain(draw, neuron, law);
      }
      if (draw.activation == Activation::cos) {
        draw.biases[neuron] = draw.stream(Purpose::biases, neuron).uniform(0, 2 * std::numbers::pi);
      }
    }
  });
}

// Centres are training rows, and widths are spread around the typical distance between two rows.
void draw_radial(const Draw& draw, const InputSample& sample) {
  constexpr Index kPairs = 128;
  const Matrix rows = sample(std::max(draw.weights.rows, kPairs + 1));
  double mean_square = 0;
  for (Index i = 0; i < kPairs; ++i) {
    for (Index k = 0; k < rows.cols(); ++k) {
      mean_square += std::pow(rows(i, k) - rows(i + 1, k), 2) / kPairs;
    }
  }
  if (mean_square == 0) mean_square = 1;
  convert(view_of(rows).row_range(0, draw.weights.rows), draw.weights);
  for (Index neuron = 0; neuron < draw.weights.rows; ++neuron) {
    const double sharpness = draw.stream(Purpose::biases, neuron).log_uniform(0.5, 6);
    draw.biases[neuron] = draw.scale * draw.scale * sharpness / mean_square;
  }
}

void require_finite(const Matrix& matrix, std::string_view option) {
  for (Index row = 0; row < matrix.rows(); ++row) {
    for (Index col = 0; col < matrix.cols(); ++col) {
      if (!std::isfinite(matrix(row, col))) {
        fail<UsageError>("`{}`, row {}, column {}: {} is not a finite number", option, row, col,
                         matrix(row, col));
      }
    }
  }
}

Layer given_layer(const LayerOptions& options, const Matrix& weights, Index inputs) {
  const Index neurons = weights.cols();
  if (weights.rows() != inputs || neurons == 0) {
    fail<UsageError>(
        "`weights` is {} x {}, but needs a row for each of the {} encoded inputs and a column for "
        "each neuron",
        weights.rows(), neurons, inputs);
  }
  require_finite(weights, "weights");
  const std::optional<Matrix>& biases = options.biases;
  if (biases) {
    if (biases->rows() * biases->cols() != neurons) {
      fail<UsageError>("`biases` has {} values, but `weights` has {} neurons",
                       biases->rows() * biases->cols(), neurons);
    }
    require_finite(*biases, "biases");
  }
  Layer layer{
      apportion(parse_mixture(options.activation), neurons, neurons), Matrix(neurons, inputs), {}};
  transpose(view_of(weights), view_of(layer.weights));
  for (const NeuronGroup& group : layer.groups) {
    const bool radial = group.activation == Activation::rbf;
    for (Index j = 0; j < group.count; ++j) {
      const double bias =
          biases ? biases->data()[layer.biases.size()] : static_cast<double>(radial);
      if (radial && bias <= 0) {
        fail<UsageError>("`biases` must be positive for rbf neurons, not {}", bias);
      }
      layer.biases.push_back(bias);
    }
  }
  return layer;
}

}  // namespace

std::vector<MixturePart> parse_mixture(std::string_view text) {
  std::vector<MixturePart> parts;
  for (const std::string_view part : split(text, "+,")) {
    const std::vector<std::string_view> pieces = split(part, ":");
    const std::optional<Activation> activation = find_activation(pieces[0]);
    if (!activation) {
      fail<UsageError>("`activation` cannot be {}; {}", quote(pieces[0]),
                       suggest(pieces[0], {kActivationNames.begin(), kActivationNames.end()}));
    }
    const double share = pieces.size() == 1 ? 1 : parse_number(pieces[1]).value_or(0);
    if (pieces.size() > 2 || !(share >= 1e-6 && share <= 1e7)) {
      fail<UsageError>("`activation`: in {}, the share must be a positive number", quote(part));
    }
    parts.push_back({*activation, share});
  }
  return parts;
}

bool has_bounds(std::string_view mixture) {
  return std::ranges::all_of(parse_mixture(mixture), [](const MixturePart& part) {
    return least_value(part.activation).has_value();
  });
}

std::optional<Scaling> read_scaling(OptionReader& read) {
  const Setting given = read(
      choice_of("scaling", "--scaling", {"auto", "soft", "standard", "none"},
                "How numeric inputs are scaled. soft standardises them and then compresses the "
                "tails; auto is soft, but standard for your own weights or all-linear neurons. For "
                "a reservoir it is standard, but none for your own weights or spikes."));
  constexpr std::array<std::optional<Scaling>, 4> kScalings = {std::nullopt, Scaling::soft,
                                                               Scaling::standard, Scaling::none};
  return kScalings[given.position];
}

LayerOptions::LayerOptions(OptionReader& read, std::uint64_t seed)
    : seed(seed), neurons(read_neurons(read)) {
  OptionSpec spec =
      choice_of("activation", "--activation", {kActivationNames.begin(), kActivationNames.end()},
                "The kind of neuron. A mixture splits the layer evenly, or by the shares given. An "
                "ensemble's members take turns at the kinds between commas.");
  spec.also = OptionSpec::Also::mixture;
  activation = read(spec).text();

  spec = choice_of("weights", "--weights", {"auto", "gaussian", "uniform", "binary", "ternary"},
                   "How input weights are drawn, or your own, as encoded inputs by neurons.");
  spec.also = OptionSpec::Also::matrix;
  const Setting given = read(spec);
  weights = given.as<Matrix>();
  law = weights ? WeightLaw::automatic : given.choice<WeightLaw>();
  if (weights) neurons = weights->cols();
  biases = read_biases(read);
  scale = read_weight_scale(read);

  spec = choice_of("plasticity", "--plasticity", {"none", "fixed", "random", "loo"},
                   "Batch Intrinsic Plasticity, by its mean: a number (fixed is 0.2), one at "
                   "random for each neuron, or the best of 20 by leave-one-out.");
  spec.range = real(0.01, 1);
  const Setting plasticity = read(spec);
  adapt = plasticity.as<double>() ? Adapt::to_mean : plasticity.choice<Adapt>();
  mean = plasticity.as<double>().value_or(0.2);

  // Softening would bend a model that is meant to be linear, or to be exactly the user's.
  const bool linear = std::ranges::all_of(parse_mixture(activation), is_linear);
  scaling = read_scaling(read).value_or(linear || weights ? Scaling::standard : Scaling::soft);
}

Layer draw_layer(ThreadPool& pool, const LayerOptions& options, Index inputs,
                 const InputSample& sample) {
  if (options.weights) return given_layer(options, *options.weights, inputs);
  if (options.biases) fail<UsageError>("`biases` needs `weights` to be an array too");

  const Index neurons = options.neurons;
  Layer layer{apportion(parse_mixture(options.activation), neurons, inputs),
              Matrix(neurons, inputs), std::vector<double>(neurons)};
  Index first = 0;
  for (Index group = 0; group < std::ssize(layer.groups); ++group) {
    const auto [activation, count] = layer.groups[group];
    const Draw draw{activation,
                    group,
                    options.seed,
                    options.scale,
                    view_of(layer.weights).row_range(first, count),
                    &layer.biases[first]};
    if (activation == Activation::rbf) {
      draw_radial(draw, sample);
    } else {
      draw_ridges(pool, draw, options.law);
    }
    first += count;
  }
  return layer;
}

}  // namespace randlearn
