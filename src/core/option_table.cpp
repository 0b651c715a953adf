#include "core/option_table.h"

#include <limits>

namespace randlearn {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

constexpr NumberRange whole(double low, double high = kUnbounded) { return {low, high, true}; }
constexpr NumberRange real(double low, double high = kUnbounded) { return {low, high, false}; }

}  // namespace

std::span<const OptionSpec> option_table() {
  using Also = OptionSpec::Also;
  static const std::vector<OptionSpec> table = {
      {.name = "method",
       .flag = "--method",
       .default_value = "elm",
       .words = {"elm", "ensemble"},
       .help = "The kind of model. The command requires it."},
      {.name = "task",
       .flag = "--task",
       .default_value = "auto",
       .words = {"auto", "regression", "classification"},
       .help = "With auto, a text or two-valued target means classification."},
      {.name = "n_members",
       .flag = "--members",
       .default_value = 20,
       .range = whole(1, 2000),
       .only_for = "ensemble",
       .help = "The ELMs that an ensemble fits. Only those that earn a weight are kept."},
      {.name = "n_neurons",
       .flag = "--neurons",
       .default_value = 1000,
       .range = whole(1, 1e7),
       .help = "The width of the hidden layer, or of an ensemble's widest. A matrix of weights "
               "sets its own."},
      {.name = "activation",
       .flag = "--activation",
       .default_value = "tanh",
       .words = {"tanh", "sigmoid", "relu", "cos", "rbf", "linear"},
       .also = Also::mixture,
       .method_defaults = {{"ensemble", "tanh,rbf,relu,cos"}},
       .help = "The kind of neuron. A mixture splits the layer evenly, or by the shares given. An "
               "ensemble's members take turns at the kinds between commas: by default "
               "tanh,rbf,relu,cos."},
      {.name = "weights",
       .flag = "--weights",
       .default_value = "auto",
       .words = {"auto", "gaussian", "uniform", "binary", "ternary"},
       .also = Also::matrix,
       .help = "How input weights are drawn, or your own, as encoded inputs by neurons."},
      {.name = "biases",
       .flag = "--biases",
       .default_value = {},
       .words = {"none"},
       .also = Also::matrix,
       .only_for = "elm",
       .help = "With your own weights, a value for each neuron. By default 0, and 1 for rbf."},
      {.name = "weight_scale",
       .flag = "--weight-scale",
       .default_value = 1.0,
       .range = real(1e-6, 1e6),
       .help = "A factor on drawn weights. Above 1, neurons are sharper."},
      {.name = "plasticity",
       .flag = "--plasticity",
       .default_value = {},
       .words = {"none", "fixed", "random", "loo"},
       .range = real(0.01, 1),
       .help = "Batch Intrinsic Plasticity, by its mean: a number (fixed is 0.2), one at random "
               "for each neuron, or the best of 20 by leave-one-out."},
      {.name = "scaling",
       .flag = "--scaling",
       .default_value = "auto",
       .words = {"auto", "soft", "standard", "none"},
       .help = "How numeric inputs are scaled. soft standardises them and then compresses the "
               "tails; auto is soft, but standard for your own weights or all-linear neurons."},
      {.name = "alpha",
       .flag = "--alpha",
       .default_value = "loo",
       .words = {"loo"},
       .range = real(0),
       .help = "The ridge penalty. loo takes the one with the lowest leave-one-out error, and 0 "
               "gives the minimum-norm pseudo-inverse."},
      {.name = "loo_rows",
       .flag = "--loo-rows",
       .default_value = "auto",
       .words = {"auto", "all"},
       .range = whole(0),
       .only_for = "elm",
       .help = "How many rows leave-one-out scores exactly; 0 skips it. auto is all, but takes "
               "short cuts in a large fit with a fixed penalty."},
      {.name = "class_weight",
       .flag = "--class-weight",
       .default_value = {},
       .words = {"none", "balanced"},
       .also = Also::class_weights,
       .help = "A factor on the weights of each class's rows. balanced evens the classes out."},
      {.name = "sketch",
       .flag = "--sketch",
       .default_value = {},
       .words = {"none", "gaussian", "fjlt", "srht", "sparse-sign"},
       .help = "Train a Compressive ELM with this sketch. A sketch size alone implies gaussian."},
      {.name = "sketch_size",
       .flag = "--sketch-size",
       .default_value = {},
       .words = {"none", "auto"},
       .range = whole(1),
       .help = "The dimensions that the sketch keeps. auto, or a sketch with no size, doubles "
               "them until the leave-one-out error stops improving."},
      {.name = "sketch_basis",
       .flag = "--sketch-basis",
       .default_value = "auto",
       .words = {"auto", "sampled", "full"},
       .help = "The rows that the randomized SVD sees: a sample, or all as in the paper. auto is "
               "sampled."},
      {.name = "oversampling",
       .flag = "--oversampling",
       .default_value = 10,
       .range = whole(0, 1e7),
       .help = "Extra columns in the sketch, dropped after the SVD."},
      {.name = "power_iterations",
       .flag = "--power-iterations",
       .default_value = 0,
       .range = whole(0, 100),
       .help = "Extra passes that sharpen the sketch's basis."},
      {.name = "precision",
       .flag = "--precision",
       .default_value = "auto",
       .words = {"auto", "float32", "float64"},
       .help = "auto uses float32 where a check shows it to be safe."},
      {.name = "device",
       .flag = "--device",
       .default_value = "cpu",
       .words = {"cpu", "cuda"},
       .saved = false,
       .help = "Where the work runs. There is no fallback from cuda."},
      {.name = "cache_mb",
       .flag = "--cache-mb",
       .default_value = "auto",
       .words = {"auto"},
       .range = whole(0, 1e9),
       .saved = false,
       .help = "Megabytes for features kept between passes. The rest is recomputed. auto is 512, "
               "or on a GPU half its free memory."},
      {.name = "n_jobs",
       .flag = "--threads",
       .default_value = {},
       .words = {"none"},
       .range = whole(-1024, 1024),
       .saved = false,
       .help = "Threads. By default, and with -1, every core that the process may use."},
      {.name = "random_state",
       .flag = "--seed",
       .default_value = 0,
       .range = whole(0),
       .help = "The seed of every random draw."},
  };
  return table;
}

}  // namespace randlearn
