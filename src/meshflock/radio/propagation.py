"""What a channel model is: the loss on each link beyond free space's. Interference and decoding stay as they are."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from meshflock.core import plugins
from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.core.draws import mix, stream, uniform
from meshflock.core.errors import InputError
from meshflock.core.motion import lengths
from meshflock.radio.sinr import headroom
from meshflock.scenario.radio_defaults import FREE_SPACE

_MOST_DB = 1000.0  # keeps every sum of signals finite


@compiled
def _draws(key: int, firsts: Ints, seconds: Ints) -> Floats:
    draws = np.empty(len(firsts))
    for link in range(len(draws)):
        draws[link] = uniform(mix(key, firsts[link]), seconds[link])
    return draws


@dataclass(frozen=True, eq=False)
class Links:
    """Each array has an entry for each link. A link goes from a UAV that sends in this phase to another."""

    senders: Ints
    """Rows in the formation, like `listeners`."""
    listeners: Ints
    starts: Floats
    """Where the senders truly are: east, north and up, in metres."""
    ends: Floats
    phase: int
    seed: int

    @cached_property
    def distances_m(self) -> Floats:
        return lengths(self.ends - self.starts)

    @cached_property
    def phase_draws(self) -> Floats:
        """Uniform in [0, 1), and new for each link and phase: for fading."""
        return _draws(mix(stream(self.seed, "fading"), self.phase), self.senders, self.listeners)

    @cached_property
    def pair_draws(self) -> Floats:
        """Uniform in [0, 1), the same both ways and throughout a run: for shadowing."""
        low, high = np.minimum(self.senders, self.listeners), np.maximum(self.senders, self.listeners)
        return _draws(stream(self.seed, "shadowing"), low, high)


Model = Callable[[Links], Floats]
"""A plug-in of the entry point group `meshflock.channel_models`. It returns each link's extra loss in dB."""


def free_space(links: Links) -> Floats:
    return np.zeros(len(links.senders))


def model_named(name: str, parameters: Mapping[str, float] | None = None) -> Model:
    """`parameters` become the model's keyword arguments. Raises InputError unless it takes them."""
    function, keywords = plugins.load("channel_models", name), dict(parameters or {})
    signature = plugins.guarded("channel_models", name, inspect.signature)(function)
    try:
        signature.bind(None, **keywords)
    except TypeError as error:
        taken = ", ".join(list(signature.parameters)[1:]) or "none"
        raise InputError(
            f"{plugins.described('channel_models', name)} does not fit its parameters: {error}. It takes: {taken}."
        ) from None
    model = plugins.guarded("channel_models", name, function)
    return lambda links: plugins.numbers("channel_models", name, model(links, **keywords), links.senders.shape)


def chosen_model(name: str, parameters: Mapping[str, float] | None = None) -> Model | None:
    """None for free space, which callers judge far faster by themselves."""
    return model_named(name, parameters) if name != FREE_SPACE or parameters else None


@compiled
def _judged(signals: Floats, senders: Ints) -> tuple[Ints, Bools]:
    decoded, audible = np.full(signals.shape[1], -1, np.int64), np.empty(signals.shape, np.bool_)
    for listener in range(len(decoded)):
        loudest, source, interference = 0.0, -1, 0.0
        for row, signal in enumerate(signals[:, listener]):
            audible[row, listener] = headroom(signal) >= 0
            interference += min(signal, loudest)
            if signal > loudest:
                loudest, source = signal, senders[row]
        if interference <= headroom(loudest):
            decoded[listener] = source
    decoded[senders] = -1
    return decoded, audible


def receptions(
    model: Model, positions: Floats, senders: Ints, ranges_m: Floats, phase: int, seed: int
) -> tuple[Ints, Bools]:
    """For each UAV the sender that it decodes, or -1; and by sender and UAV, who would decode that sender alone."""
    signals = np.zeros((len(senders), len(positions)))
    rows, listeners = (senders[:, None] != np.arange(len(positions))).nonzero()
    if len(rows):
        links = Links(senders[rows], listeners.copy(), positions[senders[rows]], positions[listeners], phase, seed)
        unhindered = (ranges_m[links.senders] / np.maximum(links.distances_m, 1e-6)) ** 2
        signals[rows, listeners] = unhindered * 10 ** (-model(links).clip(-_MOST_DB, _MOST_DB) / 10)
    return _judged(signals, senders)
