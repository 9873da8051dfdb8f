"""How long and how boldly an adaptation goes on. It counts steps, never seconds, so that it repeats exactly."""

from typing import NamedTuple


class Schedule(NamedTuple):
    rate: float
    """Adam's, before it falls with the cushion."""
    network_steps: int = 40
    """The most steps on every weight, in each round."""
    output_steps: int = 300
    """The most steps after those on the output layer alone."""
    rounds: int = 4
    """A further round is run only while there is no plan."""
    tolerance: float = 0.05
    """A plan within this share of the lower bound ends the adaptation."""


FROM_META, FROM_SCRATCH = Schedule(rate=3e-3), Schedule(rate=4.5e-3)
