"""Which radios are down when."""

import math

import numpy as np

from meshflock.agents.agent import NEVER
from meshflock.agents.briefing import Briefing
from meshflock.core.arrays import Bools
from meshflock.radio.traffic import Channel
from meshflock.scenario.scenario import Outage, Scenario


def span_of(outage: Outage, briefing: Briefing) -> range:
    """In phases."""
    start = briefing.phases(outage.at_s)
    return range(start, max(briefing.phases(outage.until_s), start + 1) if outage.until_s < math.inf else NEVER)


def nodes_of(outage: Outage, briefing: Briefing) -> list[int]:
    return list(outage.rows) or [briefing.station]


def restarts(scenario: Scenario) -> list[Outage]:
    return [outage for outage in scenario.outages if outage.kind.endswith("restart")]


class Faults:
    def __init__(self, scenario: Scenario, briefing: Briefing, nodes: int) -> None:
        self._briefing = briefing
        self._spans = [(span_of(outage, briefing), outage) for outage in scenario.outages]
        self.changes = sorted(
            {end for span, _ in self._spans for end in (span.start, span.stop)} - {NEVER}, reverse=True
        )
        """The phases still to come in which `cut` changes, the soonest last."""
        self.cut: Bools = np.zeros((len(Channel), nodes), np.bool_)
        """By channel and node."""

    def advance(self, phase: int) -> list[Outage]:
        """Returns the outages that begin."""
        if not self.changes or self.changes[-1] != phase:
            return []
        self.changes.pop()
        self.cut[:] = False
        for span, outage in self._spans:
            if phase in span:
                channels = Channel.GROUND if outage.kind == "no_ground_link" else slice(None)
                self.cut[channels, nodes_of(outage, self._briefing)] = True
        return [outage for span, outage in self._spans if span.start == phase]
