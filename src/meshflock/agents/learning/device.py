"""A batch of ground devices, which learn one model together by sending theirs as frames."""

import math

from meshflock.agents.agent import Event, Inputs, Outputs
from meshflock.agents.learning.averaging import Averaging
from meshflock.agents.learning.site import RelaySite

_SHOWINGS = 25
"""How often in a mission devices show their models for scoring."""


class Devices:
    def __init__(self, site: RelaySite, nodes: range, phase: int = 0) -> None:
        self._site, self._nodes, self._averaging = site, nodes, Averaging(site, nodes, phase)

    def step(self, inputs: Inputs) -> Outputs:
        out, rounds, done = Outputs(), self._site.settings.rounds, inputs.phase // self._site.round_phases
        if self._averaging.step(inputs, out) and (done == rounds or done % math.ceil(rounds / _SHOWINGS) == 0):
            learner = self._averaging.learner
            for node, model, partners, failures in zip(
                self._nodes, learner.models, self._averaging.partners, learner.failures.tolist(), strict=True
            ):
                detail = {"round": done, "partners": sorted(partners), "left_out": failures}
                out.events.append(Event("model", node, detail, model.astype("<f4").tobytes()))
        return out
