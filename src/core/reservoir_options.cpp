#include "core/option_table.h"

namespace randlearn {
namespace {

OptionSpec tunable(std::string_view name, std::string_view flag, NumberRange range, Methods methods,
                   std::string_view help) {
  return {.name = name,
          .flag = flag,
          .default_value = "auto",
          .words = {"auto"},
          .range = range,
          .only_for = std::move(methods),
          .help = help};
}

OptionSpec choice(std::string_view name, std::string_view flag, std::vector<std::string> words,
                  Methods methods, std::string_view help) {
  OptionValue first = words.front();
  return {.name = name,
          .flag = flag,
          .default_value = std::move(first),
          .words = std::move(words),
          .only_for = std::move(methods),
          .help = help};
}

OptionSpec matrix(std::string_view name, std::string_view flag, Methods methods,
                  std::string_view help) {
  return {.name = name,
          .flag = flag,
          .default_value = {},
          .words = {"none"},
          .also = OptionSpec::Also::matrix,
          .only_for = std::move(methods),
          .help = help};
}

}  // namespace

std::vector<OptionSpec> reservoir_options() {
  const Methods echo = {"esn", "r2sp"};
  const Methods smooth = {"esn", "r2sp", "tree-esn"};
  const Methods sequences = {"esn", "r2sp", "lsm"};
  return {
      {.name = "links",
       .flag = "--links",
       .default_value = 10,
       .range = whole(1, 1e7),
       .only_for = reservoir_methods(),
       .method_defaults = {{"lsm", 4}},
       .help = "The recurrent links into each tanh unit or threshold gate."},
      tunable("spectral_radius", "--spectral-radius", real(0, 1e3), smooth,
              "Of the recurrent matrix. auto tunes it, but leaves your own matrix as it is."),
      tunable("leak", "--leak", real(1e-6, 1), smooth,
              "The share of a unit's state that is renewed in a step. auto tunes it, but is 1 for "
              "trees."),
      tunable("input_scale", "--input-scale", real(0, 1e6), reservoir_methods(),
              "A factor on the input weights. auto tunes it, but is 1 for your own."),
      tunable(
          "bias_scale", "--bias-scale", real(0, 1e6), smooth,
          "The largest size of a unit's bias. auto tunes it, but with your own weights adds none."),
      {.name = "feedback",
       .flag = "--feedback",
       .default_value = "false",
       .words = {"false", "true"},
       .also = OptionSpec::Also::flag,
       .only_for = echo,
       .help = "Feed the outputs back into the reservoir and the readout, so that the model can "
               "run free."},
      tunable("feedback_scale", "--feedback-scale", real(0, 1e6), echo,
              "A factor on the feedback weights. auto tunes it, but is 1 for your own."),
      choice("output_activation", "--output-activation", {"linear", "tanh", "sigmoid"}, echo,
             "The function on the readout. The targets must lie within its range."),
      {.name = "noise",
       .flag = "--noise",
       .default_value = 0.0,
       .range = real(0, 1),
       .only_for = echo,
       .help = "The largest size of the uniform noise that is added to the states in training."},
      tunable("washout", "--washout", whole(0), sequences,
              "The first steps of each sequence, which are not trained on. auto is as many as the "
              "reservoir needs to forget its start, up to a tenth of a sequence; with one target "
              "for each sequence it is 0."),
      tunable("horizon", "--horizon", whole(1, 1e6), {"esn", "r2sp", "forecast"},
              "The steps of the free runs that validate a model with feedback. auto is 100, or for "
              "a forecast one season and at least 12."),
      tunable("season", "--season", whole(1, 1e6), {"forecast"},
              "The steps in a season; 1 for none. auto takes it from the dates, or else from the "
              "autocorrelation."),
      choice("topology", "--topology", {"random", "ring", "orthogonal"}, smooth,
             "The pattern of the recurrent links."),
      {.name = "n_layers",
       .flag = "--layers",
       .default_value = 1,
       .range = whole(1, 1000),
       .only_for = echo,
       .help = "Reservoirs in a stack, which share the units. Each drives the next, and all reach "
               "the readout."},
      matrix("recurrent_weights", "--recurrent-weights", {"esn", "tree-esn"},
             "Your own recurrent matrix, with a row for each unit that it feeds."),
      matrix("input_weights", "--input-weights", {"esn", "tree-esn"},
             "Your own input matrix, as units by encoded inputs."),
      matrix("feedback_weights", "--feedback-weights", {"esn"},
             "Your own feedback matrix, as units by outputs."),
      tunable("input_layer_scale", "--input-layer-scale", real(0, 1e6), {"r2sp"},
              "A factor on the weights of the static layer on the inputs. auto tunes it."),
      tunable(
          "state_layer_scale", "--state-layer-scale", real(0, 1e6), {"r2sp"},
          "The standard deviation of the sums of the static layer on the states. auto tunes it."),
      choice("neuron", "--neuron", {"lif", "gate"}, {"lsm"},
             "Leaky integrate-and-fire neurons, or threshold gates."),
      choice("encoding", "--encoding", {"current", "rate", "step-forward", "spikes"}, {"lsm"},
             "How inputs reach integrate-and-fire neurons. With spikes, an input counts the spikes "
             "of its step."),
      tunable("step_ms", "--step-ms", real(0.1, 1e4), {"lsm"},
              "The simulated milliseconds of one row. auto tunes them, but is 1 for spikes."),
      choice("per", "--per", {"auto", "step", "sequence"}, sequences,
             "What has a target. auto is sequence if there are several, and no target changes "
             "within one."),
      {.name = "mapping",
       .flag = "--mapping",
       .default_value = "auto",
       .words = {"auto", "root", "last", "mean", "sum"},
       .also = OptionSpec::Also::mixture,
       .only_for = reservoir_methods(),
       .help = "How the states of a tree or a sequence become one row. auto chooses by "
               "leave-one-out for trees, and is mean+last for sequences."},
      choice("children", "--children", {"auto", "unordered", "ordered"}, {"tree-esn"},
             "Whether the order of a node's children counts. auto is unordered, unless order "
             "clearly lowers the leave-one-out error."),
      choice("readout", "--readout", {"ridge", "pruned"}, reservoir_methods(),
             "pruned keeps only the best features, as TROP-ELM does."),
  };
}

}  // namespace randlearn
