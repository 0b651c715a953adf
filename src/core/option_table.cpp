#include "core/option_table.h"

namespace randlearn {
namespace {

Methods operator+(Methods some, const Methods& more) {
  some.insert(some.end(), more.begin(), more.end());
  return some;
}

Methods sketches() {
  return {"gaussian", "achlioptas", "very-sparse", "sparse-sign", "fjlt", "srht"};
}

}  // namespace

const Methods& learning_methods() {
  static const Methods methods = {"elm",    "ensemble", "op-elm", "trop-elm",
                                  "em-elm", "eem-elm",  "elm-svm"};
  return methods;
}

const Methods& reservoir_methods() {
  static const Methods methods = {"esn", "r2sp", "lsm", "tree-esn"};
  return methods;
}

const Methods& model_methods() {
  static const Methods methods = Methods{"auto"} + learning_methods() + reservoir_methods();
  return methods;
}

const Methods& summed_methods() {
  static const Methods methods = {"elm", "ensemble", "esn"};
  return methods;
}

const Methods& projection_methods() {
  static const Methods methods = sketches() + Methods{"svd"};
  return methods;
}

namespace {

using Also = OptionSpec::Also;

std::vector<OptionSpec> table_options() {
  const Methods layered = learning_methods() + Methods{"features"};
  const Methods compressive = {"elm", "ensemble"};
  const Methods& summed = summed_methods();
  const Methods pruned = {"op-elm", "trop-elm"};
  const Methods growing = {"em-elm", "eem-elm"};
  const Methods drawn_once = Methods{"elm"} + pruned + Methods{"elm-svm", "features"};
  return {
      {.name = "method",
       .flag = "--method",
       .default_value = "elm",
       .words = Methods{"auto"} + layered + reservoir_methods() + Methods{"forecast"} +
                projection_methods(),
       .help = "The kind of model or projection."},
      {.name = "task",
       .flag = "--task",
       .default_value = "auto",
       .words = {"auto", "regression", "classification"},
       .only_for = model_methods(),
       .help = "With auto, a text or two-valued target means classification."},
      {.name = "time_budget",
       .flag = "--time-budget",
       .default_value = {},
       .words = {"none"},
       .range = real(1e-9, 1e9),
       .only_for = {"auto"},
       .help = "The seconds that the fit may take. With none, the work depends only on the data's "
               "shape."},
      {.name = "max_size_mb",
       .flag = "--max-size-mb",
       .default_value = {},
       .words = {"none"},
       .range = real(1e-9, 1e9),
       .only_for = {"auto"},
       .help = "The most megabytes that the model's file may have."},
      {.name = "validation",
       .flag = "--validation",
       .default_value = "random",
       .words = {"random", "time"},
       .only_for = {"auto"},
       .help = "Which rows are held out: some at random, by group if there are groups, or with "
               "time the last ones."},
      {.name = "recipe",
       .flag = "--recipe",
       .default_value = {},
       .words = {"none"},
       .also = Also::text,
       .only_for = {"auto"},
       .help = "The steps that an earlier fit reported, to make its model again. Any time budget "
               "is then ignored."},
      {.name = "n_members",
       .flag = "--members",
       .default_value = 20,
       .range = whole(1, 2000),
       .only_for = {"ensemble"},
       .help = "The ELMs that an ensemble fits. Only those that earn a weight are kept."},
      {.name = "n_neurons",
       .flag = "--neurons",
       .default_value = 1000,
       .range = whole(1, 1e7),
       .only_for = layered + reservoir_methods() + Methods{"forecast"},
       .method_defaults = {{"op-elm", 300},
                           {"trop-elm", 300},
                           {"esn", 500},
                           {"r2sp", 500},
                           {"tree-esn", 500},
                           {"lsm", 135},
                           {"forecast", 150}},
       .help =
           "The width of the hidden layer: of an ensemble's widest, before pruning, or at "
           "which growth ends. For a reservoir, all its units. A matrix of weights sets its own."},
      {.name = "activation",
       .flag = "--activation",
       .default_value = "tanh",
       .words = {"tanh", "sigmoid", "relu", "cos", "rbf", "linear"},
       .also = Also::mixture,
       .only_for = layered,
       .method_defaults = {{"ensemble", "tanh,rbf,relu,cos"},
                           {"op-elm", "linear+sigmoid+rbf"},
                           {"trop-elm", "linear+sigmoid+rbf"}},
       .help = "The kind of neuron. A mixture splits the layer evenly, or by the shares given. An "
               "ensemble's members take turns at the kinds between commas."},
      {.name = "weights",
       .flag = "--weights",
       .default_value = "auto",
       .words = {"auto", "gaussian", "uniform", "binary", "ternary"},
       .also = Also::matrix,
       .only_for = layered,
       .help = "How input weights are drawn, or your own, as encoded inputs by neurons."},
      {.name = "biases",
       .flag = "--biases",
       .default_value = {},
       .words = {"none"},
       .also = Also::matrix,
       .only_for = drawn_once + Methods{"esn", "tree-esn"},
       .help = "With your own weights, a value for each neuron. By default 0, and 1 for rbf."},
      {.name = "weight_scale",
       .flag = "--weight-scale",
       .default_value = 1.0,
       .range = real(1e-6, 1e6),
       .only_for = layered + Methods{"lsm"},
       .help =
           "A factor on drawn weights. Above 1, neurons are sharper, and a liquid is livelier."},
      {.name = "plasticity",
       .flag = "--plasticity",
       .default_value = {},
       .words = {"none", "fixed", "random", "loo"},
       .range = real(0.01, 1),
       .only_for = drawn_once + Methods{"ensemble"},
       .help = "Batch Intrinsic Plasticity, by its mean: a number (fixed is 0.2), one at random "
               "for each neuron, or the best of 20 by leave-one-out."},
      {.name = "scaling",
       .flag = "--scaling",
       .default_value = "auto",
       .words = {"auto", "soft", "standard", "none"},
       .only_for = layered + reservoir_methods(),
       .help = "How numeric inputs are scaled. soft standardises them and then compresses the "
               "tails; auto is soft, but standard for your own weights or all-linear neurons. For "
               "a reservoir it is standard, but none for your own weights or spikes."},
      {.name = "alpha",
       .flag = "--alpha",
       .default_value = "loo",
       .words = {"loo", "auto"},
       .range = real(0),
       .only_for = compressive + Methods{"trop-elm"} + growing + reservoir_methods(),
       .method_defaults = {{"op-elm", 0.0},
                           {"esn", "auto"},
                           {"r2sp", "auto"},
                           {"lsm", "auto"},
                           {"tree-esn", "auto"}},
       .help = "The ridge penalty. loo takes the one with the lowest leave-one-out error, and 0 "
               "gives the minimum-norm pseudo-inverse. auto is the same as loo. Where a reservoir "
               "has a target at every step, either goes by held-out steps."},
      {.name = "loo_rows",
       .flag = "--loo-rows",
       .default_value = "auto",
       .words = {"auto", "all"},
       .range = whole(0),
       .only_for = {"elm"},
       .help = "How many rows leave-one-out scores exactly; 0 skips it. auto is all, but 10,000 "
               "of more rows than the sample has, and fewer in a large fit with a fixed penalty."},
      {.name = "sample_rows",
       .flag = "--sample-rows",
       .default_value = "auto",
       .words = {"auto"},
       .range = whole(20, 1e15),
       .only_for = summed,
       .help = "With more rows than this, a sample of so many sets up the model and tunes it, and "
               "all rows are then summed. auto is about 30,000, and more for a wide layer or a "
               "reservoir."},
      {.name = "solver",
       .flag = "--solver",
       .default_value = "auto",
       .words = {"auto", "exact", "cg"},
       .only_for = {"elm"},
       .help = "For more rows than the sample's: exact sums the Gram matrix, and cg runs conjugate "
               "gradients over the rows instead. auto takes cg where it is far faster."},
      {.name = "forgetting",
       .flag = "--forgetting",
       .default_value = 1.0,
       .range = real(1e-3, 1),
       .only_for = summed,
       .help = "The factor by which a row's weight fades with each later row."},
      {.name = "class_weight",
       .flag = "--class-weight",
       .default_value = {},
       .words = {"none", "balanced"},
       .also = Also::class_weights,
       .only_for = model_methods(),
       .help = "A factor on the weights of each class's rows. balanced evens the classes out."},
      {.name = "sketch",
       .flag = "--sketch",
       .default_value = {},
       .words = Methods{"none"} + sketches(),
       .only_for = compressive + reservoir_methods(),
       .help = "Train a Compressive ELM with this sketch. A sketch size alone implies gaussian."},
      {.name = "sketch_size",
       .flag = "--sketch-size",
       .default_value = {},
       .words = {"none", "auto"},
       .range = whole(1),
       .only_for = compressive + reservoir_methods(),
       .help = "The dimensions that the sketch keeps. auto, or a sketch with no size, doubles "
               "them until the leave-one-out error stops improving."},
      {.name = "sketch_basis",
       .flag = "--sketch-basis",
       .default_value = "auto",
       .words = {"auto", "sampled", "full"},
       .only_for = compressive,
       .help = "The rows that the randomized SVD sees: a sample, or all as in the paper. auto is "
               "sampled."},
      {.name = "oversampling",
       .flag = "--oversampling",
       .default_value = 10,
       .range = whole(0, 1e7),
       .only_for = compressive + Methods{"svd"},
       .help = "Extra columns in the sketch, dropped after the SVD."},
      {.name = "power_iterations",
       .flag = "--power-iterations",
       .default_value = 0,
       .range = whole(0, 100),
       .only_for = compressive + Methods{"svd"},
       .method_defaults = {{"svd", 3}},
       .help = "Extra passes that sharpen the sketch's basis."},
      {.name = "stop",
       .flag = "--stop",
       .default_value = "auto",
       .words = {"auto", "loo", "bic", "size"},
       .only_for = growing,
       .help = "What ends growth early: a plateau of the leave-one-out error, the best Bayesian "
               "information criterion, or with size nothing. auto is size if there is a target "
               "error, else bic if there are several candidates, and else loo."},
      {.name = "target_error",
       .flag = "--target-error",
       .default_value = {},
       .words = {"none"},
       .range = real(0),
       .only_for = growing,
       .help = "Growth ends once the mean squared error on the training rows is this low."},
      {.name = "group_size",
       .flag = "--group-size",
       .default_value = 1,
       .range = whole(1, 1e7),
       .only_for = growing,
       .help = "How many neurons are added at a time."},
      {.name = "n_candidates",
       .flag = "--candidates",
       .default_value = 1,
       .range = whole(1, 1000),
       .only_for = {"eem-elm"},
       .method_defaults = {{"eem-elm", 10}},
       .help = "Each new neuron is the best of so many."},
      {.name = "C",
       .flag = "--C",
       .default_value = "auto",
       .words = {"auto"},
       .range = real(1e-100, 1e100),
       .only_for = {"elm-svm"},
       .help = "The cost of a margin error, as in a linear SVM on the features divided by the root "
               "of their number. auto follows the tuned penalty of a ridge readout."},
      {.name = "epsilon",
       .flag = "--epsilon",
       .default_value = "auto",
       .words = {"auto"},
       .range = real(0),
       .only_for = Methods{"elm-svm"} + sketches(),
       .help = "In SVM regression, the error that costs nothing, in the target's units; auto "
               "follows the noise. In a projection, the relative error allowed in squared "
               "distances, which sets the dimensions."},
      {.name = "n_components",
       .flag = "--dim",
       .default_value = "auto",
       .words = {"auto"},
       .range = whole(1, 1e9),
       .only_for = projection_methods(),
       .help = "The dimensions that a projection keeps, or the rank of an SVD. auto takes them "
               "from the epsilon or the tolerance."},
      {.name = "tolerance",
       .flag = "--tolerance",
       .default_value = {},
       .words = {"none"},
       .range = real(1e-300),
       .only_for = {"svd"},
       .help = "The spectral norm of the error that an SVD may leave, in the matrix's units."},
  };
}

std::vector<OptionSpec> machine_options() {
  return {
      {.name = "precision",
       .flag = "--precision",
       .default_value = "auto",
       .words = {"auto", "float32", "float64"},
       .only_for = {"elm", "ensemble", "op-elm", "trop-elm", "em-elm", "eem-elm", "features", "esn",
                    "r2sp", "tree-esn"},
       .help = "auto uses float32 where a check shows it to be safe. For a reservoir it concerns "
               "the states alone, and auto is float64."},
      {.name = "device",
       .flag = "--device",
       .default_value = "cpu",
       .words = {"cpu", "cuda"},
       .saved = false,
       .only_for = learning_methods() + Methods{"features"},
       .help = "Where the work runs. There is no fallback from cuda."},
      {.name = "cache_mb",
       .flag = "--cache-mb",
       .default_value = "auto",
       .words = {"auto"},
       .range = whole(0, 1e9),
       .saved = false,
       .only_for = Methods{"auto"} + learning_methods(),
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
}

}  // namespace

std::span<const OptionSpec> option_table() {
  static const std::vector<OptionSpec> table = [] {
    std::vector<OptionSpec> all;
    for (const auto& part : {table_options(), reservoir_options(), machine_options()}) {
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  }();
  return table;
}

}  // namespace randlearn
