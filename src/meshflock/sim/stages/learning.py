"""The goal of learning: the ground devices finish their rounds, and none is out of every relay's reach."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from meshflock.agents.agent import Event
from meshflock.agents.learning.site import RelaySite
from meshflock.core.arrays import Ints
from meshflock.core.wording import counted, listed
from meshflock.relay.site import groups, named
from meshflock.results.recording import Recording, Score
from meshflock.results.summary import Id, RelayFlight, RelaySummary
from meshflock.scenario.formation import id_as_json
from meshflock.sim.stages.stage import Stage


class Learning(Stage):
    def __init__(self, recording: Recording, site: RelaySite) -> None:
        super().__init__(recording)
        self._site, count = site, len(site.devices)
        self._models = np.tile(site.task.first, (count, 1))
        self._rounds, self._left_out = np.zeros((2, count), np.int64)
        self._partners: dict[int, list[int]] = {}
        self.relaying_from_s = dict.fromkeys(site.relays, 0.0)
        """By row."""

    def event(self, t: float, event: Event) -> None:
        if event.kind == "model":
            self._take_model(t, event)
        elif event.kind == "spare":
            self.relaying_from_s[event.node] = t
            self._mark(t, "start", f"UAV {self._scenario.vehicle_ids[event.node]} leaves the mesh to be a relay.")
        elif event.kind == "no_spare":
            cause = "the swarm is on a route" if event.detail["travels"] else "the mesh can spare none"
            self._mark(t, "warning", f"No UAV can replace the lost relay: {cause}.")

    def finished(self) -> bool:
        return bool(self._rounds.min() == self._site.settings.rounds)

    def shortfalls(self) -> Iterator[str]:
        if not self.finished():
            yield f"the devices finished {self._rounds.min()} of {self._site.settings.rounds} rounds"
        for group in named(self._site.ground.unreachable, self._site.devices.ids):
            yield f"no relay at this height can reach {listed(group)}"

    def summary(self) -> RelaySummary:
        site, ids, last = self._site, self._site.devices.ids, next(reversed(self._recording.scores), None)
        return RelaySummary(
            method=site.settings.planner,
            learner=site.learner,
            carried=site.mass > 0,
            rounds=int(self._rounds.min()),
            round_s=site.round_s,
            learned_s=last.t if last else 0.0,
            metres_a_round=site.reach_m(site.relays[0]),
            accuracy=last.accuracy if last else None,
            worst_device_accuracy=last.worst_device_accuracy if last else None,
            relays=[self._flight(row, from_s) for row, from_s in self.relaying_from_s.items()],
            groups=self._as_json(self._groups()),
            unreachable=self._as_json(site.ground.unreachable),
            left_out={ids[row]: int(self._left_out[row]) for row in np.flatnonzero(self._left_out)},
        )

    def _take_model(self, t: float, event: Event) -> None:
        site, detail = self._site, event.detail
        device, number, ids = event.node - site.device_nodes.start, detail["round"], site.devices.ids
        if detail["left_out"] and not self._left_out[device]:
            self._mark(t, "warning", f"Device {ids[device]} made an update that is not finite. Such are left out.")
        self._models[device], self._rounds[device] = np.frombuffer(event.data, "<f4"), number
        self._partners[event.node], self._left_out[device] = detail["partners"], detail["left_out"]
        if self._rounds.min() < number:
            return
        score = Score(t, number, *site.task.accuracy(self._models))
        self._recording.scores.append(score)
        if self.finished():
            self._recording.weights.update(zip(ids, map(site.task.weights, self._models), strict=True))
            scores = (
                f"the worst device scores {score.worst_device_accuracy:.1%} and the mean model {score.accuracy:.1%}"
            )
            self._mark(t, "learned", f"After {counted(number, 'round')} {scores}.")
            if len(apart := named(self._groups(), ids)) > 1:
                self._mark(t, "warning", f"These groups of devices were never joined: {'; '.join(map(listed, apart))}.")

    def _groups(self) -> list[Ints]:
        """Of devices, and after them of the relays that carried a model."""
        column = {node: index for index, node in enumerate((*self._site.device_nodes, *self.relaying_from_s))}
        linked = np.zeros((len(column),) * 2, np.bool_)
        for node, partners in self._partners.items():
            linked[column[node], [column[partner] for partner in partners]] = True
        return groups(linked)

    def _as_json(self, sets: Iterable[Ints]) -> list[list[Id]]:
        return [[id_as_json(name) for name in group] for group in named(sets, self._site.devices.ids)]

    def _flight(self, row: int, from_s: float) -> RelayFlight:
        flown_m, before, destroyed_s = 0.0, None, None
        for sample in self._recording.samples:
            if sample.t >= min(from_s, self._now.t):
                flown_m += 0.0 if before is None else math.dist(before, sample.positions[row])
                before = sample.positions[row]
                if destroyed_s is None and not sample.alive[row]:
                    destroyed_s = sample.t
        name = id_as_json(self._scenario.vehicle_ids[row])
        return RelayFlight(id=name, from_s=from_s, destroyed_s=destroyed_s, flown_m=flown_m)
