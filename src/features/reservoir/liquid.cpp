#include "features/reservoir/liquid.h"

#include "core/tensor_checks.h"

namespace randlearn {

Liquid::Liquid(Circuit circuit) : circuit_(std::move(circuit)), starts_(2 * units() + 1) {
  const auto group_of = [&](const Circuit::Synapse& synapse) {
    const bool slow =
        !circuit_.neurons[synapse.from].inhibitory && !circuit_.neurons[synapse.to].inhibitory;
    return 2 * Index{synapse.from} + (slow ? 1 : 0);
  };
  std::ranges::stable_sort(circuit_.synapses, {}, group_of);
  for (const Circuit::Synapse& synapse : circuit_.synapses) ++starts_[group_of(synapse) + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

Tensors Liquid::tensors() const {
  const Circuit& c = circuit_;
  Matrix encoder(1, 4);
  set_row(encoder, 0, static_cast<int>(c.encoding), c.ticks, c.gain, c.seed);
  Matrix neurons(units(), 2);
  for (Index i = 0; i < neurons.rows(); ++i)
    set_row(neurons, i, c.neurons[i].inhibitory, c.neurons[i].start);
  Matrix synapses(std::ssize(c.synapses), 6);
  for (Index i = 0; i < synapses.rows(); ++i) {
    const Circuit::Synapse& s = c.synapses[i];
    set_row(synapses, i, s.from, s.to, s.strength, s.use, s.depression, s.facilitation);
  }
  Matrix entries(std::ssize(c.entries), 3);
  for (Index i = 0; i < entries.rows(); ++i)
    set_row(entries, i, c.entries[i].channel, c.entries[i].to, c.entries[i].strength);
  return {{"encoder", encoder}, {"neurons", neurons}, {"synapses", synapses}, {"entries", entries}};
}

Circuit Liquid::read(const Tensors& tensors, Index drives) {
  const Matrix& encoder = tensor_of(tensors, "encoder", 4);
  const Matrix& neurons = tensor_of(tensors, "neurons", 2);
  const Matrix& synapses = tensor_of(tensors, "synapses", 6);
  const Matrix& entries = tensor_of(tensors, "entries", 3);
  position_below(0, std::min(encoder.rows(), neurons.rows()));
  Circuit c{.encoding = static_cast<Circuit::Encoding>(position_below(encoder(0, 0), 4)),
            .inputs = drives,
            .ticks = position_below(encoder(0, 1) - 1, 100'000) + 1,
            .gain = encoder(0, 2),
            .seed = static_cast<std::uint32_t>(position_below(encoder(0, 3), INT32_MAX))};
  for (Index i = 0; i < neurons.rows(); ++i)
    c.neurons.push_back({neurons(i, 0) != 0, neurons(i, 1)});
  for (Index i = 0; i < synapses.rows(); ++i) {
    const auto row = synapses.row(i);
    c.synapses.push_back({position_below(row[0], neurons.rows()),
                          position_below(row[1], neurons.rows()), row[2], row[3], row[4], row[5]});
  }
  for (Index i = 0; i < entries.rows(); ++i) {
    c.entries.push_back({position_below(entries(i, 0), c.channels()),
                         position_below(entries(i, 1), neurons.rows()), entries(i, 2)});
  }
  return c;
}

}  // namespace randlearn
