"""The goal of healing: the survivors are one cluster, and the station knows exactly who is gone."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from meshflock.agents.agent import Event
from meshflock.core.graph import is_two_connected, spanning_tree
from meshflock.core.wording import counted, listed
from meshflock.results.recording import Recording
from meshflock.results.summary import Flight, HealSummary, Id
from meshflock.scenario.formation import id_as_json
from meshflock.scenario.scenario import Outage
from meshflock.sim.stages.stage import Stage

_AIMS = {"climb": "climbing clear of the lost", "operator": "flying as the operator asked"}
_OUTAGES = {
    "silence": "Radio silence",
    "no_ground_link": "No ground link",
    "restart": "Down to restart",
    "station_restart": "Down to restart",
}


class Healing(Stage):
    def __init__(self, recording: Recording) -> None:
        super().__init__(recording)
        self.believed_lost = self._announced = np.zeros(len(self._scenario.vehicle_ids), np.bool_)
        self._settled, self._clusters = False, 1
        self._recalled = False
        """Whether the operator has ended a real flight, after which the swarm may well come apart."""
        self._flights: list[Flight] = []
        self._plan_shortfall: str | None = None
        self._closest_m = np.inf
        self._taken_back = np.zeros_like(self.believed_lost)
        self._surveys_s: list[float] = []
        self._mishaps: dict[str, str] = {}
        self.has_ground_link = ~self._taken_back

    def outage(self, t: float, outage: Outage) -> None:
        who = listed(self._names(outage.rows)) or "the station"
        lasting = f" for {outage.until_s - outage.at_s:g} s" if outage.until_s < np.inf else ""
        self._mark(t, "warning", f"{_OUTAGES[outage.kind]}{lasting}: {who}.")

    def mishap(self, t: float, row: int, how: str) -> None:
        name = self._scenario.vehicle_ids[row]
        self._mishaps[name] = how
        self._mark(t, "strike", f"UAV {name} is out of the mission: {how.removesuffix('.')}.")

    def strike(self, t: float, rows: list[int]) -> None:
        self._mark(t, "strike", f"{counted(len(rows), 'UAV')} destroyed: {listed(self._names(rows))}.")

    def event(self, t: float, event: Event) -> None:
        detail, phase_s = event.detail, self._scenario.settings.radio.phase_s
        if event.kind == "picture":
            before, self.believed_lost = self.believed_lost, np.isin(np.arange(len(self.believed_lost)), detail["lost"])
            self._taken_back |= before & ~self.believed_lost & self._now.alive if before.any() else False
            self._settled = detail["settled"]
            if not detail["in_flux"]:
                self._announce(t)
        elif event.kind == "recall":
            self._recalled = True
        elif event.kind == "order":
            self._mark(t, "order", f"The station sends order {detail['number']}.")
        elif event.kind == "update" and detail["survey"]:
            self._surveys_s.append(round(detail["start"] * phase_s, 9))
            self._mark(self._surveys_s[-1], "order", "The UAVs take up a snapshot of their reported positions.")
        elif event.kind == "start":
            ids = {key: self._ids(detail[key]) for key in ("lost", "pinned")}
            times = {"start_s": round(detail["start"] * phase_s, 9), "stopped_s": None}
            flight = Flight.model_validate(detail | ids | times)
            self._flights.append(flight)
            self._plan_shortfall = detail["reason"]
            if flight.movers:
                aim = _AIMS.get(flight.method, "flying back into contact")
                self._mark(
                    flight.start_s,
                    "start",
                    f"{counted(flight.movers, 'UAV')} {aim}, up to {flight.longest_flight_m:.1f} m.",
                )
            if self._plan_shortfall:
                self._mark(flight.start_s, "warning", f"In the best plan found, {self._plan_shortfall}")
        elif event.kind == "stop":
            self._flights[-1].stopped_s = stopped_s = round(detail["stop"] * phase_s, 9)
            self._mark(stopped_s, "stop", "The station stops the flight to plan afresh.")

    def sampled(self) -> None:
        now, samples = self._now, self._recording.samples
        before, self._clusters = self._clusters, self._clusters if self._recalled else int(now.cluster.max()) + 1
        if self._clusters > max(before, 1):
            self._mark(now.t, "warning", f"The swarm is in {self._clusters} clusters.")
        elif before > self._clusters == 1:
            self._mark(now.t, "healed", "The survivors are one network again.")
        if len(samples) == 1 or not np.array_equal(now.positions, samples[-2].positions):
            self._closest_m = spanning_tree(now.positions[now.alive])[1].min(initial=self._closest_m)

    def finished(self) -> bool:
        """Once the last fault has begun or ended."""
        cluster, linked = self._now.cluster, self.has_ground_link & self._now.alive
        reachable = linked | np.isin(cluster, cluster[linked & (cluster >= 0)])
        return self._settled and np.array_equal(
            self.believed_lost, ~reachable | (self._scenario.settings.radio.loss == 1)
        )

    def shortfalls(self) -> Iterator[str]:
        if self._clusters == 0:
            yield "no UAV of the swarm survived"
        elif self._clusters > 1:
            cause = f" ({self._plan_shortfall.removesuffix('.')})" if self._plan_shortfall else ""
            yield f"the swarm ended in {self._clusters} clusters{cause}"
        elif self._scenario.settings.heal.two_connected and not self._is_two_connected():
            yield "one more loss could split the swarm"
        if wrong := self._names(np.flatnonzero(self.believed_lost == self._now.alive)):
            yield f"the station has the fate of {listed(wrong)} wrong"

    def summary(self) -> HealSummary:
        spans = itertools.pairwise(self._recording.samples)
        return HealSummary(
            method=self._scenario.settings.heal.method,
            destroyed=self._ids(np.flatnonzero(~self._now.alive)),
            survivors=int((self._now.cluster >= 0).sum()),
            clusters=self._clusters,
            split_s=round(sum(after.t - before.t for before, after in spans if before.cluster.max() > 0), 9),
            flights=self._flights,
            repaired=any(flight.repaired for flight in self._flights),
            mishaps=self._mishaps,
            taken_back=self._ids(np.flatnonzero(self._taken_back)),
            surveys_s=self._surveys_s,
            closest_approach_m=self._closest_m if np.isfinite(self._closest_m) else None,
        )

    def _is_two_connected(self) -> bool:
        rows = np.flatnonzero(self._now.cluster >= 0)
        return is_two_connected(self._now.positions[rows], self._scenario.fleet.ranges_m[rows])

    def _announce(self, t: float) -> None:
        if gone := self._names(np.flatnonzero(self.believed_lost & ~self._announced)):
            self._mark(t, "verdict", f"The roll call confirms {counted(len(gone), 'UAV')} lost: {listed(gone)}.")
        # A station that restarts may only have forgotten its verdict on the dead.
        cleared = np.flatnonzero(self._announced & ~self.believed_lost).tolist()
        if back := self._names(row for row in cleared if self._now.alive[row]):
            self._mark(t, "verdict", f"Heard again and taken back: {listed(back)}.")
        self._announced = self.believed_lost

    def _names(self, rows: Iterable[int]) -> list[str]:
        ids = self._scenario.vehicle_ids
        return [ids[row] for row in rows]

    def _ids(self, rows: Iterable[int]) -> list[Id]:
        return [id_as_json(name) for name in self._names(rows)]
