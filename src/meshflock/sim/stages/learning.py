"""The goal of learning: the ground devices finish their rounds."""

from collections.abc import Iterator

import numpy as np

from meshflock.agents.agent import Event
from meshflock.agents.relay_site import RelaySite
from meshflock.core.motion import lengths
from meshflock.relay import data, dsgd, network
from meshflock.results.recording import Recording, Score
from meshflock.results.summary import RelaySummary
from meshflock.scenario.formation import id_as_json
from meshflock.sim.stages.stage import Stage


class Learning(Stage):
    def __init__(self, recording: Recording, site: RelaySite) -> None:
        super().__init__(recording)
        self._site, self._test, count = site, data.held_out(), len(site.devices)
        self._models = np.zeros((count, network.PARAMETERS), np.float32)
        self._rounds = np.zeros(count, np.int64)
        self._ever_heard = np.zeros((count, count), np.bool_)

    def event(self, t: float, event: Event) -> None:
        if event.kind != "model":
            return
        device, number = event.node - self._site.device_nodes.start, event.detail["round"]
        self._models[device], self._rounds[device] = np.frombuffer(event.data, "<f4"), number
        self._ever_heard[device, event.detail["heard"]] = True
        if self._rounds.min() < number:
            return
        score = Score(t, number, *network.accuracy(self._models, self._test))
        self._recording.scores.append(score)
        if self.finished():
            worst = f"the worst device reads {score.worst_device_accuracy:.1%} of the test digits"
            self._mark(t, "learned", f"After {number} rounds {worst}, and the mean model {score.accuracy:.1%}.")
            if (count := len(dsgd.groups(self._ever_heard))) > 1:
                self._mark(t, "warning", f"The devices learned in {count} groups that the relay never joined.")

    def finished(self) -> bool:
        return bool(self._rounds.min() == self._site.settings.rounds)

    def shortfalls(self) -> Iterator[str]:
        if not self.finished():
            yield f"the devices finished {self._rounds.min()} of {self._site.settings.rounds} rounds"

    def summary(self) -> RelaySummary:
        site, scores = self._site, self._recording.scores
        ids = self._scenario.devices.ids if self._scenario.devices else ()
        track = np.array([sample.positions[site.relay] for sample in self._recording.samples])
        return RelaySummary(
            method=site.settings.planner,
            rounds=int(self._rounds.min()),
            round_s=round(site.round_phases * site.briefing.radio.phase_s, 9),
            accuracy=scores[-1].accuracy if scores else None,
            worst_device_accuracy=scores[-1].worst_device_accuracy if scores else None,
            flown_m=float(lengths(np.diff(track, axis=0)).sum()),
            groups=[[id_as_json(ids[row]) for row in group] for group in dsgd.groups(self._ever_heard)],
        )
