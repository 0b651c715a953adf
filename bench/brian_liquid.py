"""A fitted liquid of spiking neurons, built again in Brian2. The tests use it too."""

from typing import Any

import numpy as np

TICK = 0.1


def build(model: Any, counts: Any) -> tuple[Any, Any]:
    """The network and its spike monitor, for input spikes given as steps by channels of 0 or 1."""
    import brian2 as b2

    ms = b2.ms
    b2.defaultclock.dt = TICK * ms
    weights = model.reservoir_weights_
    inhibitory = weights["neurons"][:, 0] != 0
    group = b2.NeuronGroup(
        len(inhibitory),
        """dv/dt = (13.5 - v + excitation + inhibition) / (30*ms) : 1 (unless refractory)
        dexcitation/dt = -excitation / (3*ms) : 1
        dinhibition/dt = -inhibition / (6*ms) : 1
        pause : second (constant)""",
        threshold="v > 15",
        reset="v = 13.5",
        refractory="pause",
        method="exact",
    )
    group.v = weights["neurons"][:, 1]
    group.pause = np.where(inhibitory, 2, 3) * ms
    parts = [group]
    senders = inhibitory[weights["synapses"][:, 0].astype(int)]
    for kind, current in ((False, "excitation"), (True, "inhibition")):
        rows = weights["synapses"][senders == kind]
        synapses = b2.Synapses(
            group,
            group,
            "A : 1\nU : 1\nD : second\nF : second\nu : 1\nr : 1\nlast : second",
            on_pre=f"""r = 1 + (r * (1 - u) - 1) * exp(-(t - last) / D)
            u = U + u * (1 - U) * exp(-(t - last) / F)
            last = t
            {current}_post += A * u * r""",
        )
        synapses.connect(i=rows[:, 0].astype(int), j=rows[:, 1].astype(int))
        synapses.A, synapses.U = rows[:, 2], rows[:, 3]
        synapses.D, synapses.F = rows[:, 4] * ms, rows[:, 5] * ms
        synapses.last = -1e12 * ms
        synapses.delay = np.where(kind | inhibitory[rows[:, 1].astype(int)], 0.8, 1.5) * ms
        parts.append(synapses)

    steps, channels = np.nonzero(counts)
    times = steps * model.settings_["step_ms"] * ms
    source = b2.SpikeGeneratorGroup(counts.shape[1], channels, times)
    entries = b2.Synapses(source, group, "A : 1", on_pre="excitation_post += A")
    entries.connect(i=weights["entries"][:, 0].astype(int), j=weights["entries"][:, 1].astype(int))
    entries.A = weights["entries"][:, 2] * model.settings_["input_scale"]
    monitor = b2.SpikeMonitor(group)
    return b2.Network(*parts, source, entries, monitor), monitor
