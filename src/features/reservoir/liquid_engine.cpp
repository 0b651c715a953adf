#include <cmath>
#include <utility>

#include "backend/cpu/membrane_kernel.h"
#include "features/reservoir/liquid.h"
#include "random/stream.h"

namespace randlearn {
namespace {

constexpr double kTick = Circuit::kTick;
constexpr double kMembraneTime = 30;
constexpr double kFilterTime = 30;
constexpr std::array<double, 2> kCurrentTimes = {3, 6};  // from excitatory and inhibitory neurons
constexpr std::array<double, 2> kRefractoryTicks = {30, 20};
constexpr std::array<Index, 2> kDelayTicks = {8, 15};
constexpr double kReset = 13.5;  // and the level that the background current holds
constexpr double kThreshold = 15;
constexpr double kCurrentPerStrength = 0.1;
constexpr double kTopRate = 0.2;  // spikes in a ms
constexpr double kNever = -1e15;

// A state is these rows of a value for each neuron; then each synapse's use and resources, each
// input's baseline, and the clock.
enum Row { potentials, excitation, inhibition, traces, ready, last_spikes, gaps, kRows };

Index padded(const Liquid& liquid) { return round_up(liquid.units(), 8); }

// A tick integrates, finds the spikes, and then delivers those that arrive. Neurons go through SIMD
// lanes, and a synapse is touched only by a spike.
class LiquidEngine final : public Engine {
 public:
  LiquidEngine(const Liquid& liquid, std::vector<double>* spikes)
      : liquid_(liquid),
        circuit_(liquid.circuit()),
        spikes_(spikes),
        state_(1, liquid.state_size()),
        rows_{state_.data, kRows, padded(liquid), padded(liquid)},
        synapses_(rows_.row(kRows)),
        baselines_(synapses_ + 2 * circuit_.synapses.size()),
        clock_(baselines_ + circuit_.inputs),
        levels_(1, rows_.cols),
        fired_(kSlots, rows_.cols),
        amounts_(circuit_.channels()),
        entries_(circuit_.channels()),
        membranes_{rows_.cols,
                   rows_.row(potentials),
                   {rows_.row(excitation), rows_.row(inhibition)},
                   levels_.data,
                   rows_.row(ready),
                   std::exp(-kTick / kMembraneTime),
                   {},
                   {},
                   kThreshold} {
    for (int k = 0; k < 2; ++k) {
      membranes_.current_decays[k] = std::exp(-kTick / kCurrentTimes[k]);
      membranes_.current_gains[k] = kCurrentTimes[k] / (kMembraneTime - kCurrentTimes[k]) *
                                    (membranes_.decay - membranes_.current_decays[k]);
    }
    std::fill_n(levels_.data, levels_.cols, kReset);
    for (const Circuit::Entry& entry : circuit_.entries) entries_[entry.channel].push_back(entry);
    LiquidEngine::load(0, nullptr);
  }

  [[nodiscard]] Index lanes() const override { return 1; }

  void load(Index /*lane*/, const double* state) override {
    counts_.fill(0);
    if (state == nullptr) {
      std::fill_n(state_.data, state_.cols, 0.0);
      std::fill_n(rows_.row(last_spikes), rows_.cols, kNever);
      for (Index j = 0; j < liquid_.units(); ++j) rows_(potentials, j) = circuit_.neurons[j].start;
      return;
    }
    std::copy_n(state, state_.cols, state_.data);
    *clock_ = std::floor(std::clamp(*clock_, 0.0, -kNever));
    std::fill(rows_.row(potentials) + liquid_.units(), rows_.row(excitation), 0.0);
    std::fill(rows_.row(ready) + liquid_.units(), rows_.row(last_spikes), -kNever);
    // No delay outlasts a refractory time, so only a neuron's last spike can be under way.
    for (std::int32_t j = 0; j < liquid_.units(); ++j) {
      const double last = rows_(last_spikes, j);
      if (last < 0 || last >= *clock_ || *clock_ - last >= kSlots) continue;
      const Index slot = static_cast<Index>(last) % kSlots;
      fired_(slot, counts_[slot]++) = j;
    }
  }

  void store(Index /*lane*/, double* state) const override {
    std::copy_n(state_.data, state_.cols, state);
  }

  In<double> advance(In<double> drives, bool /*wanted*/) override {
    const auto first = static_cast<Index>(*clock_);
    const Index end = first + circuit_.ticks;
    encode(drives.data, first == 0);
    const double fading = std::exp(-static_cast<double>(circuit_.ticks) * kTick / kFilterTime);
    for (Index j = 0; j < rows_.cols; ++j) rows_(traces, j) *= fading;
    for (Index tick = first; tick < end; ++tick) {
      fire(tick, end);
      for (Index slow = 0; slow < 2; ++slow)
        deliver((tick + kSlots - kDelayTicks[slow]) % kSlots, slow);
      feed(tick, tick - first);
      if (tick % 1024 == 0) forget_remnants();
    }
    *clock_ = static_cast<double>(end);
    return rows_.row_range(traces, 1).col_range(0, liquid_.units());
  }

  void write(std::span<const Index> rows, const Sink& sink) override {
    if (rows[0] < 0) return;
    std::visit([&](auto out) { std::copy_n(rows_.row(traces), out.cols, out.row(rows[0])); }, sink);
  }

 private:
  static constexpr Index kSlots = 16;

  // Sets this step's levels, or each channel's number or chance of spikes.
  void encode(const double* inputs, bool starting) {
    if (circuit_.encoding == Circuit::Encoding::current) {
      std::fill_n(levels_.data, levels_.cols, kReset);
      for (const auto [channel, to, strength] : circuit_.entries) {
        levels_(0, to) += kCurrentPerStrength * strength * circuit_.gain * inputs[channel];
      }
      return;
    }
    for (Index k = 0; k < circuit_.inputs; ++k) {
      const double value = circuit_.gain * inputs[k];
      if (circuit_.encoding == Circuit::Encoding::spikes) {
        amounts_[k] = value;
      } else if (circuit_.encoding == Circuit::Encoding::rate) {
        amounts_[k] = kTopRate * kTick * std::clamp(0.5 + value / 4, 0.0, 1.0);
      } else {
        if (starting) baselines_[k] = value;
        const double steps = std::trunc(value - baselines_[k]);
        baselines_[k] += steps;
        amounts_[2 * k] = std::max(steps, 0.0);
        amounts_[2 * k + 1] = std::max(-steps, 0.0);
      }
    }
  }

  void feed(Index tick, Index within_step) {
    const bool random = circuit_.encoding == Circuit::Encoding::rate;
    if (circuit_.encoding == Circuit::Encoding::current || (!random && within_step > 0)) return;
    Stream stream(circuit_.seed, Purpose::noise, tick);
    for (std::size_t channel = 0; channel < entries_.size(); ++channel) {
      const double count =
          random ? static_cast<double>(stream.uniform() < amounts_[channel]) : amounts_[channel];
      if (count == 0) continue;
      for (const Circuit::Entry& entry : entries_[channel])
        rows_(excitation, entry.to) += count * entry.strength;
    }
  }

  void fire(Index tick, Index end) {
    const auto now = static_cast<double>(tick);
    const Index slot = tick % kSlots;
    counts_[slot] = cpu::advance_membranes(membranes_, now, fired_.row(slot));
    if (counts_[slot] == 0) return;
    const double trace = std::exp(static_cast<double>(tick + 1 - end) * kTick / kFilterTime);
    for (const std::int32_t j : std::span(fired_.row(slot), counts_[slot])) {
      rows_(potentials, j) = kReset;
      rows_(ready, j) = now + kRefractoryTicks[circuit_.neurons[j].inhibitory ? 1 : 0];
      rows_(gaps, j) = (now - std::exchange(rows_(last_spikes, j), now)) * kTick;
      rows_(traces, j) += trace;
      if (spikes_ != nullptr)
        spikes_->insert(spikes_->end(), {static_cast<double>(j), now * kTick});
    }
  }

  void deliver(Index slot, Index slow) {
    for (const std::int32_t j : std::span(fired_.row(slot), counts_[slot])) {
      double* currents = rows_.row(circuit_.neurons[j].inhibitory ? inhibition : excitation);
      const double gap = rows_(gaps, j);
      for (const Circuit::Synapse& synapse : liquid_.group(2 * Index{j} + slow)) {
        double& use = synapses_[2 * (&synapse - circuit_.synapses.data())];
        double& resources = (&use)[1];
        resources = 1 + (resources * (1 - use) - 1) * std::exp(-gap / synapse.depression);
        use = synapse.use + use * (1 - synapse.use) * std::exp(-gap / synapse.facilitation);
        currents[synapse.to] += synapse.strength * use * resources;
      }
    }
  }

  // What decays for ever would become subnormal, and slow.
  void forget_remnants() {
    std::replace_if(
        rows_.row(excitation), rows_.row(ready),
        [](double value) { return std::abs(value) < 1e-100; }, 0.0);
  }

  const Liquid& liquid_;
  const Circuit& circuit_;
  std::vector<double>* spikes_;
  Array<double> state_;
  View<double> rows_;
  double* synapses_;
  double* baselines_;
  double* clock_;
  Array<double> levels_;
  Array<std::int32_t> fired_;  // the neurons that fired in each of the last ticks
  std::array<Index, kSlots> counts_{};
  std::vector<double> amounts_;
  std::vector<std::vector<Circuit::Entry>> entries_;  // by channel
  cpu::Membranes membranes_;
};

}  // namespace

Index Liquid::state_size() const {
  return kRows * padded(*this) + 2 * std::ssize(circuit_.synapses) + circuit_.inputs + 1;
}

std::unique_ptr<Engine> Liquid::start(bool /*wide*/) const { return start_recording(nullptr); }

std::unique_ptr<Engine> Liquid::start_recording(std::vector<double>* spikes) const {
  return std::make_unique<LiquidEngine>(*this, spikes);
}

}  // namespace randlearn
