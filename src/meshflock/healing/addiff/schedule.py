"""How long and how boldly an adaptation goes on. It counts steps, never seconds, so that it repeats exactly."""

from typing import NamedTuple


class Schedule(NamedTuple):
    rate: float
    """Adam's, at the first step."""
    network_steps: int = 100
    """The most steps on every weight, in each round."""
    output_steps: int = 300
    """The most steps after those on the output layer alone."""
    rounds: int = 4
    """A further round is run only while there is no plan."""
    tolerance: float = 0.05
    """A plan within this share of the lower bound ends the adaptation."""
    momentum: float = 0.7
    c0: float = 0.1
    c1: float = 0.01
    shrink: float = 0.85
    up: float = 1.1
    dn: float = 0.93
    h0: float = 2.0
    power: float = 0.5
    warm: float = 3.0
    decay: float = 0.99
    ridge: float = 1e-2


FROM_META, FROM_SCRATCH = Schedule(rate=1e-3), Schedule(rate=2e-3)
