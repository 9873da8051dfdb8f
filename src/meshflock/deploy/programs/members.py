"""The nodes of a ground device and of a vehicle."""

import math
from collections.abc import Sequence

import numpy as np

from meshflock.agents.agent import Event, Outputs
from meshflock.agents.learning.site import RelaySite
from meshflock.agents.messages import split_mesh_body
from meshflock.agents.snapshot import to_metres
from meshflock.core.arrays import Floats, Singles
from meshflock.deploy.field.airframe import Airframe
from meshflock.deploy.field.bystander import Bystander
from meshflock.deploy.field.frames import Activity
from meshflock.deploy.field.guard import Guard
from meshflock.deploy.field.kinematic import Kinematic
from meshflock.deploy.memory import Memory
from meshflock.deploy.programs.bundle import Bundle
from meshflock.deploy.programs.control import Status
from meshflock.deploy.programs.journal import Journal
from meshflock.deploy.programs.logbook import Entry, log_path
from meshflock.deploy.programs.manifest import RESULTS
from meshflock.deploy.programs.node import Means, Node
from meshflock.radio.frames import Kind, kind_of, unwrap
from meshflock.radio.traffic import Channel
from meshflock.relay.weights import write_weights
from meshflock.safety.failsafes import in_words
from meshflock.sim.plant import Craft

_WITH_A_PLACE = Kind.BEACON, Kind.PACKET, Kind.PASSED
_LOGS_EVERY_S = 0.25


def kinematic_airframe(bundle: Bundle, memory: Memory, pad: Floats | None = None) -> Kinematic:
    """With no pad to stand on, it hovers at its start from the outset, as in a simulation."""
    craft, row = Craft.of(bundle.scenario), bundle.node
    start, journey = craft.starts[row] if pad is None else pad, craft.journey if craft.on_route[row] else None
    return Kinematic(start, pad is None, craft.speeds_m_s[row], journey, memory)


class _Member(Node):
    """One that tells the station what happens to it."""

    def __init__(self, bundle: Bundle, means: Means, now: float) -> None:
        super().__init__(bundle, means, now)
        self._journal = Journal(bundle.node, bundle.keys.nodes, means.entropy)

    def _begin(self, epoch: float | None) -> None:
        self._journal = Journal(self._bundle.node, self._bundle.keys.nodes, self._means.entropy)
        super()._begin(epoch)

    def _record(self, events: Sequence[Event]) -> None:
        super()._record(events)
        for event in events:
            self._journal.add(Entry(self._now, event))

    def _report(self, telemetry: Sequence[bytes]) -> None:
        for frame in telemetry:
            self.link.send(self._now, Channel.GROUND, frame, urgent=True)
        for frame in self._journal.due(self._now):
            self.link.send(self._now, Channel.GROUND, frame)

    def _passes_on(self, channel: Channel, frame: bytes) -> bool:
        if (kind := kind_of(frame)) == Kind.JOURNAL:
            self._journal.hear(unwrap(frame).body)
        return kind not in (Kind.JOURNAL, Kind.INSTRUCTION, Kind.SOUNDING)


class DeviceNode(_Member):
    def __init__(self, bundle: Bundle, means: Means, now: float) -> None:
        super().__init__(bundle, means, now)
        self._bystander = Bystander(bundle.scenario, bundle.node, means.memory, now, bundle.digest, means.entropy)
        self._round = 0

    @property
    def _wake(self) -> float:
        return self._bystander.wake

    def _passes_on(self, channel: Channel, frame: bytes) -> bool:
        self._bystander.hear(self._now, frame)
        return super()._passes_on(channel, frame) and channel == Channel.LEARNING

    def _supervise(self) -> float | None:
        if self._now >= self._bystander.wake:
            self._report(self._bystander.step(self._now, self.link.health(self._now)))
        return self._bystander.epoch

    def _obey(self, out: Outputs) -> None:
        site = RelaySite.of(self._bundle.scenario)
        assert site
        for event in out.events:
            self._round = event.detail["round"]
            if self._round == site.settings.rounds:
                self._record([event])
                self._save(site, np.frombuffer(event.data, "<f4"))
            else:  # The ground link is too slow for more than the last model.
                self._keep([Entry(self._now, event)])

    def _save(self, site: RelaySite, model: Singles) -> None:
        assert self.sortie
        bundle = self._bundle
        out = bundle.folder / RESULTS / log_path(bundle.folder, self.sortie.epoch).stem
        try:
            out.mkdir(parents=True, exist_ok=True)
            write_weights(out, {bundle.manifest.id: site.task.weights(model)})
        except OSError as error:
            self._complain(f"its model was not saved: {error.strerror}.")

    def _status(self) -> Status:
        return {"round": self._round}


class VehicleNode(_Member):
    def __init__(self, bundle: Bundle, means: Means, now: float, airframe: Airframe) -> None:
        super().__init__(bundle, means, now)
        self.guard = Guard(bundle.scenario, bundle.node, airframe, means.memory, now, bundle.digest, means.entropy)
        self._trusted, self._health = False, self.link.health(now)
        self._logged_at = self._told_at = now
        self._logged: dict[str, list[float]] = {}
        self._holdings = self._told = [0, 0]
        if bundle.manifest.drill:
            self.link.in_range = self._is_in_range

    @property
    def _wake(self) -> float:
        return self.guard.wake

    @property
    def is_idle(self) -> bool:
        return self.guard.activity == Activity.ON_GROUND

    @property
    def _positions(self) -> Floats:
        return self.guard.position[None]

    def _begin(self, epoch: float | None) -> None:
        self._trusted, self._logged, self._holdings, self._told = False, {}, [0, 0], [0, 0]
        super()._begin(epoch)

    def _passes_on(self, channel: Channel, frame: bytes) -> bool:
        self.guard.hear(self._now, frame)
        return super()._passes_on(channel, frame) and not self.guard.mesh_silent

    def _supervise(self) -> float | None:
        now, guard = self._now, self.guard
        if is_due := now >= guard.wake:
            self._health = self.link.health(now)
        self._report(guard.step(now, self._health))
        if is_due:
            for frame in guard.passed_on(now):
                self.link.send(now, Channel.MESH, frame, urgent=True)
            events, guard.events = guard.events, []
            self._record(events)
            self._log_state()
        return guard.epoch

    def _obey(self, out: Outputs) -> None:
        assert self.sortie
        if out.setpoints is not None and not self._trusted:
            # An agent that has lost its orders is led through them again, and its first setpoints are long past.
            off_m = math.dist(out.setpoints[0], self.guard.position)
            self._trusted = self.sortie.remembers or off_m <= self._briefing.in_place_m
        self.guard.obey(self._now, out.setpoints if self._trusted else None, bool(out.landing))
        if out.holdings is not None:
            self._holdings = out.holdings[0].tolist()
        if out.events:
            # Together, so that nobody who reads the log sees a file shared and not yet held.
            self._record([*out.events, self._holdings_event()])
            self._told = self._holdings
        if self.guard.mesh_silent:
            out.sent = []

    def _holdings_event(self) -> Event:
        return Event("holdings", self._bundle.node, {"is": self._holdings})

    def _log_state(self) -> None:
        now, guard = self._now, self.guard
        state = {"target": guard.target.tolist()}
        if now >= self._logged_at + _LOGS_EVERY_S:
            self._logged_at = now
            state |= {"place": guard.place.round(3).tolist(), "holdings": self._holdings}
        if changed := {kind: value for kind, value in state.items() if value != self._logged.get(kind)}:
            self._logged |= changed
            self._keep([Entry(now, Event(kind, self._bundle.node, {"is": value})) for kind, value in changed.items()])
        if self._holdings != self._told and now >= self._told_at + 2 * self._journal.period_s:
            self._told, self._told_at = self._holdings, now
            self._journal.add(Entry(now, self._holdings_event()))

    def _is_in_range(self, frame: bytes) -> bool:
        kind, sender, body = unwrap(frame)
        if kind not in _WITH_A_PLACE:
            return True
        distance_m = math.dist(to_metres(split_mesh_body(body)[1])[0], self.guard.position)
        return bool(distance_m <= self._briefing.ranges_m[sender])

    def _status(self) -> Status:
        guard = self.guard
        return {
            "activity": str(guard.activity),
            "place": guard.place.tolist(),
            "problems": in_words(guard.problems),
            "packets": self._holdings[0],
        }
