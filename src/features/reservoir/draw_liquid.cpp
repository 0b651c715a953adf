#include <cmath>

#include "features/reservoir/blueprint.h"
#include "features/reservoir/liquid.h"
#include "random/stream.h"

namespace randlearn {
namespace {

// The means of Maass, Natschläger and Markram, by the kinds of the sender and the receiver.
struct Kind {
  double chance;
  double use;
  double depression;
  double facilitation;
  double strength;
};

constexpr Kind kKinds[2][2] = {{{0.3, 0.5, 1100, 50, 30}, {0.2, 0.05, 125, 1200, 60}},
                               {{0.4, 0.25, 700, 20, -19}, {0.1, 0.32, 144, 60, -19}}};
constexpr double kReach = 2;
constexpr Index kFarthest = 9;  // beyond it, the chance of a link is below 10⁻⁹

double around(Stream& stream, double mean) {
  const double value = mean * (1 + stream.normal() / 2);
  return value > 0 ? value : stream.uniform(0, 2 * mean);
}

// On a grid five times as long as it is wide, which is 15 × 3 × 3 for 135 neurons.
void connect(Circuit& circuit, double scale, std::uint64_t seed) {
  const Index count = std::ssize(circuit.neurons);
  const Index side = std::max(1L, std::lround(std::cbrt(static_cast<double>(count) / 5)));
  const Index reach = (kFarthest + 1) * side * side;
  for (std::int32_t from = 0; from < count; ++from) {
    Stream stream(seed, Purpose::links, from);
    for (auto to = static_cast<std::int32_t>(std::max<Index>(0, from - reach));
         to < std::min(count, from + reach); ++to) {
      const std::array<Index, 3> apart = {from % side - to % side,
                                          from / side % side - to / side % side,
                                          from / side / side - to / side / side};
      const Index square = std::inner_product(apart.begin(), apart.end(), apart.begin(), Index{0});
      if (square == 0 || square > kFarthest * kFarthest) continue;
      const Kind& kind =
          kKinds[circuit.neurons[from].inhibitory ? 1 : 0][circuit.neurons[to].inhibitory ? 1 : 0];
      if (stream.uniform() >=
          kind.chance * std::exp(-static_cast<double>(square) / (kReach * kReach)))
        continue;
      circuit.synapses.push_back({from, to, -scale * kind.strength * std::log(stream.uniform()),
                                  std::min(1.0, around(stream, kind.use)),
                                  around(stream, kind.depression),
                                  around(stream, kind.facilitation)});
    }
  }
}

// Each channel reaches 30% of the neurons. Analogue inputs come with either sign, and share one
// strength.
void connect_inputs(Circuit& circuit, Index columns, std::uint64_t seed) {
  const bool spikes = circuit.encoding == Circuit::Encoding::spikes;
  const double share =
      spikes ? 1 : 1 / std::sqrt(std::max(1.0, 0.3 * static_cast<double>(columns)));
  for (std::int32_t channel = 0; channel < circuit.channels(); ++channel) {
    Stream stream(seed, Purpose::weights, channel);
    for (std::int32_t to = 0; to < std::ssize(circuit.neurons); ++to) {
      if (stream.uniform() >= 0.3) continue;
      const double strength =
          -share * (circuit.neurons[to].inhibitory ? 9 : 18) * std::log(stream.uniform());
      circuit.entries.push_back({channel, to, spikes ? strength : stream.sign() * strength});
    }
  }
}

}  // namespace

Blueprint draw_liquid(const ReservoirShape& shape, const Sockets& sockets) {
  const std::uint64_t seed = shape.seed;
  Circuit circuit{.encoding = shape.encoding,
                  .inputs = sockets.inputs,
                  .seed = Stream(seed, Purpose::noise, 0).bits() >> 2};
  const Index count = shape.units;
  Stream stream(seed, Purpose::biases, 0);
  for (Index j = 0; j < count; ++j)
    circuit.neurons.push_back({j < (count + 2) / 5, stream.uniform(13.5, 15)});
  stream.shuffle_front(circuit.neurons, count);
  connect(circuit, shape.weight_scale, seed);
  connect_inputs(circuit, sockets.columns, seed);

  Blueprint blueprint{.build = [circuit](const Settings& settings) {
    Circuit scaled = circuit;
    scaled.gain = settings.at("input_scale");
    scaled.ticks = std::lround(settings.at("step_ms") / Circuit::kTick);
    return std::make_shared<const Liquid>(std::move(scaled));
  }};
  const bool spikes = circuit.encoding == Circuit::Encoding::spikes;
  blueprint.add(shape, {"input_scale", spikes ? 1.0 : 3.0, 0.1, 100, 2.5});
  blueprint.add(shape, spikes ? Knob{"step_ms", 1} : Knob{"step_ms", 10, 1, 40, 2});
  return blueprint;
}

}  // namespace randlearn
