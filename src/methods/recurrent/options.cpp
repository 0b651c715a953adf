#include "methods/recurrent/options.h"

#include "core/fail.h"
#include "features/draw_layer.h"

namespace randlearn {

ReservoirOptions::ReservoirOptions(OptionReader& read, ReservoirKind kind, std::uint64_t seed)
    : targets(TargetRules::read(read)),
      ridge(read, seed),
      shape{.seed = seed,
            .units = read_neurons(read),
            .single_precision = ridge.precision == Precision::float32},
      trees(kind == ReservoirKind::tree),
      direct(kind != ReservoirKind::lsm) {
  if (ridge.precision == Precision::int8) {
    fail<UsageError>(
        "`precision` cannot be int8 for a reservoir, whose memory lies in small differences "
        "between its states; float32 is the fastest that keeps them");
  }
  shape.links = read(number(10, "links", "--links", whole(1, 1e7),
                            "The recurrent links into each tanh unit or threshold gate."))
                    .whole();
  read_knob(read, "input_scale", "--input-scale", real(0, 1e6),
            "A factor on the input weights. auto tunes it, but is 1 for your own.");
  kind == ReservoirKind::lsm ? read_liquid(read) : read_tanh_units(read, kind);
  const bool as_given = !shape.own.empty() || shape.encoding == Circuit::Encoding::spikes;
  scaling = read_scaling(read).value_or(as_given ? Scaling::none : Scaling::standard);

  if (trees) {
    children = read(choice_of("children", "--children", {"auto", "unordered", "ordered"},
                              "Whether the order of a node's children counts. auto is unordered, "
                              "unless order clearly lowers the leave-one-out error."))
                   .choice<Children>();
  } else {
    washout = read(number_or("auto", "washout", "--washout", whole(0),
                             "The first steps of each sequence, which are not trained on. auto is "
                             "as many as the reservoir needs to forget its start, up to a tenth of "
                             "a sequence; with one target for each sequence it is 0."))
                  .as<Index>();
    per = read(choice_of("per", "--per", {"auto", "step", "sequence"},
                         "What has a target. auto is sequence if there are several, and no target "
                         "changes within one."))
              .choice<Per>();
  }
  OptionSpec pooling =
      choice_of("mapping", "--mapping", {"auto", "root", "last", "mean", "sum"},
                "How the states of a tree or a sequence become one row. auto chooses by "
                "leave-one-out for trees, and is mean+last for sequences.");
  pooling.also = OptionSpec::Also::mixture;
  if (std::string given = read(pooling).text(); given != "auto") mapping = std::move(given);
  pruned = read(choice_of("readout", "--readout", {"ridge", "pruned"},
                          "pruned keeps only the best features, as TROP-ELM does."))
               .text() == "pruned";
  if (pruned && ridge.sketch) fail<UsageError>("a pruned `readout` cannot have a `sketch` too");
  if (ridge.sketch && !ridge.sketch_size)
    fail<UsageError>("with a reservoir, `sketch_size` must be a number");
}

void ReservoirOptions::read_knob(OptionReader& read, std::string_view name, std::string_view flag,
                                 NumberRange range, std::string_view help) {
  if (const auto value = read(number_or("auto", name, flag, range, help)).as<double>())
    shape.fixed.emplace(name, *value);
}

void ReservoirOptions::read_own(OptionReader& read, std::string_view name, std::string_view flag,
                                std::string_view help) {
  if (auto matrix = read(array_option(name, flag, help)).as<Matrix>())
    shape.own.emplace(name, std::move(*matrix));
}

void ReservoirOptions::read_tanh_units(OptionReader& read, ReservoirKind kind) {
  read_knob(read, "spectral_radius", "--spectral-radius", real(0, 1e3),
            "Of the recurrent matrix. auto tunes it, but leaves your own matrix as it is.");
  read_knob(
      read, "leak", "--leak", real(1e-6, 1),
      "The share of a unit's state that is renewed in a step. auto tunes it, but is 1 for trees.");
  read_knob(
      read, "bias_scale", "--bias-scale", real(0, 1e6),
      "The largest size of a unit's bias. auto tunes it, but with your own weights adds none.");
  shape.topology = read(choice_of("topology", "--topology", {"random", "ring", "orthogonal"},
                                  "The pattern of the recurrent links."))
                       .choice<Topology>();
  if (!trees) {
    shape.layers = read(number(1, "n_layers", "--layers", whole(1, 1000),
                               "Reservoirs in a stack, which share the units. Each drives the "
                               "next, and all reach the readout."))
                       .whole();
    read_feedback(read, kind);
  }
  shape.static_layers = kind == ReservoirKind::r2sp;
  if (shape.static_layers) {
    read_knob(read, "input_layer_scale", "--input-layer-scale", real(0, 1e6),
              "A factor on the weights of the static layer on the inputs. auto tunes it.");
    read_knob(
        read, "state_layer_scale", "--state-layer-scale", real(0, 1e6),
        "The standard deviation of the sums of the static layer on the states. auto tunes it.");
    return;
  }
  read_own(read, "recurrent_weights", "--recurrent-weights",
           "Your own recurrent matrix, with a row for each unit that it feeds.");
  read_own(read, "input_weights", "--input-weights",
           "Your own input matrix, as units by encoded inputs.");
  if (auto biases = read_biases(read)) shape.own["biases"] = std::move(*biases);
}

void ReservoirOptions::read_feedback(OptionReader& read, ReservoirKind kind) {
  OptionSpec flag = choice_of(
      "feedback", "--feedback", {"false", "true"},
      "Feed the outputs back into the reservoir and the readout, so that the model can run free.");
  flag.also = OptionSpec::Also::flag;
  feedback = read(flag).text() == "true";
  read_knob(read, "feedback_scale", "--feedback-scale", real(0, 1e6),
            "A factor on the feedback weights. auto tunes it, but is 1 for your own.");
  if (kind == ReservoirKind::esn)
    read_own(read, "feedback_weights", "--feedback-weights",
             "Your own feedback matrix, as units by outputs.");
  if (!feedback && shape.own.contains("feedback_weights"))
    fail<UsageError>("`feedback_weights` needs `feedback`");
  output =
      find_activation(
          read(choice_of("output_activation", "--output-activation", {"linear", "tanh", "sigmoid"},
                         "The function on the readout. The targets must lie within its range."))
              .text())
          .value();
  noise =
      read(number(0.0, "noise", "--noise", real(0, 1),
                  "The largest size of the uniform noise that is added to the states in training."))
          .real();
  horizon = read_horizon(read);
}

void ReservoirOptions::read_liquid(OptionReader& read) {
  shape.weight_scale = read_weight_scale(read);
  const Setting neuron = read(choice_of("neuron", "--neuron", {"lif", "gate"},
                                        "Leaky integrate-and-fire neurons, or threshold gates."));
  draw = neuron.text() == "gate" ? draw_gates : draw_liquid;
  shape.encoding = read(choice_of("encoding", "--encoding",
                                  {Circuit::kEncodings.begin(), Circuit::kEncodings.end()},
                                  "How inputs reach integrate-and-fire neurons. With spikes, an "
                                  "input counts the spikes of its step."))
                       .choice<Circuit::Encoding>();
  read_knob(read, "step_ms", "--step-ms", real(0.1, 1e4),
            "The simulated milliseconds of one row. auto tunes them, but is 1 for spikes.");
}

}  // namespace randlearn
