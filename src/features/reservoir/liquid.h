#pragma once

#include <array>
#include <string_view>

#include "features/reservoir/reservoir.h"

namespace randlearn {

/// Maass' column of leaky integrate-and-fire neurons. Units are ms, mV and nA.
struct Circuit {
  static constexpr double kTick = 0.1;

  enum class Encoding { current, rate, step_forward, spikes };
  static constexpr std::array<std::string_view, 4> kEncodings = {"current", "rate", "step-forward",
                                                                 "spikes"};

  struct Neuron {
    bool inhibitory;
    double start;  ///< The potential from which each run starts.
  };

  /// Markram's dynamic synapse. Its delay follows from the kinds of its neurons.
  struct Synapse {
    std::int32_t from;
    std::int32_t to;
    double strength;
    double use;
    double depression;
    double facilitation;
  };

  struct Entry {
    std::int32_t channel;
    std::int32_t to;
    double strength;
  };

  Encoding encoding = Encoding::current;
  Index inputs = 0;
  Index ticks = 1;         ///< For each step of the input.
  double gain = 1;         ///< On the inputs, before their encoder.
  std::uint32_t seed = 0;  ///< Of the rate encoder's spikes.
  std::vector<Neuron> neurons;
  std::vector<Synapse> synapses;
  std::vector<Entry> entries;

  /// The step-forward encoder has one for rises and one for falls.
  [[nodiscard]] Index channels() const {
    return encoding == Encoding::step_forward ? 2 * inputs : inputs;
  }
};

/// Its outputs are the spike trains, filtered with a time constant of 30 ms.
class Liquid final : public Reservoir {
 public:
  explicit Liquid(Circuit circuit);

  /// Trusts nothing in the tensors.
  static Circuit read(const Tensors& tensors, Index drives);

  [[nodiscard]] const Circuit& circuit() const { return circuit_; }

  /// A neuron's synapses with the short delay are group 2 · neuron, and the others the next.
  [[nodiscard]] std::span<const Circuit::Synapse> group(Index index) const {
    return std::span(circuit_.synapses)
        .subspan(starts_[index], starts_[index + 1] - starts_[index]);
  }

  [[nodiscard]] Index units() const override { return std::ssize(circuit_.neurons); }
  [[nodiscard]] Index drives() const override { return circuit_.inputs; }
  [[nodiscard]] Index state_size() const override;
  [[nodiscard]] std::unique_ptr<Engine> start(bool wide) const override;
  [[nodiscard]] Tensors tensors() const override;

  /// An engine that appends the neuron and the time of each spike.
  [[nodiscard]] std::unique_ptr<Engine> start_recording(std::vector<double>* spikes) const;

 private:
  Circuit circuit_;
  std::vector<Index> starts_;
};

}  // namespace randlearn
