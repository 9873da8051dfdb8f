"""The station's node: the operator's orders, the picture of every machine, and the flight's record."""

import logging
import math
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from pathlib import Path

from meshflock.agents.agent import Event, Outputs
from meshflock.agents.station.operator import Command
from meshflock.agents.station.station import Station
from meshflock.core.errors import InputError, require_among
from meshflock.core.wording import counted
from meshflock.deploy.field.marshal import VERBS, Marshal
from meshflock.deploy.field.roll import Machine
from meshflock.deploy.programs.bundle import Bundle
from meshflock.deploy.programs.control import Status
from meshflock.deploy.programs.journal import Journals
from meshflock.deploy.programs.logbook import Entry, Reader
from meshflock.deploy.programs.node import Means, Node
from meshflock.radio.frames import Kind, unwrap
from meshflock.radio.traffic import Channel

_LOG = logging.getLogger("meshflock")
_ARGUMENTS = dict.fromkeys((*VERBS, "rekey"), "") | {"destroy": "ID", "revoke": "ID", "go-to": "ID X Y Z"}
_NEWS_SHOWN = 5
_FIRST_FILES_S = 3.0


class StationNode(Node):
    def __init__(self, bundle: Bundle, means: Means, now: float) -> None:
        super().__init__(bundle, means, now)
        self.marshal = marshal = Marshal(bundle.scenario, means.memory, now, bundle.digest)
        self._machines = dict(enumerate(marshal.vehicles)) | dict(enumerate(marshal.devices, bundle.node + 1))
        self._news = deque[str](maxlen=_NEWS_SHOWN)
        self._forget_flight()

    def close(self) -> None:
        """Write the flight's results, unless that is done."""
        if self.logbook and not self._has("recorded"):
            self._write_results(self.logbook.path)

    @property
    def is_idle(self) -> bool:
        return self.marshal.stage in ("preflight", "landed")

    @property
    def _wake(self) -> float:
        return self.marshal.wake

    @property
    def _agent(self) -> Station | None:
        agent = self.sortie and self.sortie.runner.agent
        return agent if isinstance(agent, Station) else None

    def _has(self, what: str) -> bool:
        """Of this flight."""
        return self._means.memory.read(what) == repr(self.marshal.epoch).encode()

    def _note(self, what: str) -> None:
        self._means.memory.write(what, repr(self.marshal.epoch).encode())

    def _forget_flight(self) -> None:
        self._journals, self._files = (
            Journals(self._bundle.node, self._bundle.keys.nodes, self._now),
            defaultdict[int, set[str]](set),
        )
        self._lost: list[int] = []
        self._settled = False

    def _begin(self, epoch: float | None) -> None:
        self._forget_flight()
        super()._begin(epoch)
        # After a restart: a machine does not tell again what was acknowledged.
        for _, event in Reader(self.logbook.path).news() if self.logbook else ():
            if event.kind == "file":
                self._files[event.node].add(event.detail["key"])
        self._record([Event("destroyed", row, {}) for row in sorted(self.marshal.destroyed) if epoch is not None])

    def _keep(self, entries: Sequence[Entry]) -> None:
        for t, (kind, node, detail, _) in entries:
            if kind in ("marshal", "notice"):  # What a vehicle's guard says is in the table.
                self._tell(t, detail["text"])
            elif kind == "start":
                flying = f"{counted(detail['movers'], 'UAV')} flying a plan."
                self._tell(t, f"In the best plan, {detail['reason']}" if detail["reason"] else flying)
            elif kind == "file":
                self._files[node].add(detail["key"])
            elif kind == "picture":
                self._lost, self._settled = detail["lost"], detail["settled"]
        super()._keep(entries)

    def _tell(self, t: float, text: str) -> None:
        if t >= self._booted_at:
            self._news.append(f"{time.strftime('%H:%M:%S', time.localtime(t))}  {text}")

    def _passes_on(self, channel: Channel, frame: bytes) -> bool:
        kind, sender, body = unwrap(frame)
        if kind == Kind.TELEMETRY:
            self.marshal.hear(self._now, frame)
            if sender < self._briefing.vehicles:
                self._log_place(sender)
        elif kind == Kind.JOURNAL and self.sortie:
            # Another machine's clock must not stretch the flight.
            self._keep([Entry(min(t, self._now), event) for t, event in self._journals.hear(self._now, sender, body)])
        return kind not in (Kind.TELEMETRY, Kind.JOURNAL)

    def _log_place(self, row: int) -> None:
        if (last := self._machines[row].telemetry) and not self._has("landed"):
            places = {"place": last.place, "bound for": last.target}
            self._record([Event(kind, row, {"is": [round(x, 2) for x in place]}) for kind, place in places.items()])

    def _supervise(self) -> float | None:
        now, marshal = self._now, self.marshal
        if now < marshal.wake:
            return marshal.epoch
        for frame in marshal.step(now):
            self.link.send(now, Channel.GROUND, frame, urgent=True)
        for frame in self._journals.due(now):
            self.link.send(now, Channel.GROUND, frame)
        events, marshal.events = marshal.events, []
        self._record(events)
        if (agent := self._agent) and agent.holding != marshal.holding:
            agent.command(Command("hold" if marshal.holding else "resume"))
        if self.logbook and marshal.stage == "landed":
            self._wind_up(self.logbook.path)
        return marshal.epoch

    def _wind_up(self, log: Path) -> None:
        """The results wait for what the machines have yet to tell."""
        if not self._has("landed"):
            self._note("landed")
            self._record([Event("landed", self._bundle.node, {})])
        if not self._has("recorded") and self._journals.are_quiet(self._now):
            self._note("recorded")
            if self._means.worker:
                self._means.worker.submit(self._write_results, log)
            else:
                self._write_results(log)

    def _obey(self, out: Outputs) -> None:
        self._record([event for event in out.events if event.kind != "command"])  # The marshal has told of those.

    def _write_results(self, log: Path) -> None:
        from meshflock.deploy.programs.record import new_results_folder, write_record

        try:
            write_record(self._bundle.scenario, log, out := new_results_folder(self._bundle.folder, log))
            text = f"The flight's results are in {out}."
        except Exception as error:  # In the worker it would pass unseen.
            text = f"The flight's results were not written: {error} To try again: meshflock record {log}"
        self._tell(self._now, text)
        _LOG.warning("%s", text)

    def _command(self, verb: str, *arguments: str) -> None:
        require_among("order", verb, _ARGUMENTS)
        if len(arguments) != len(_ARGUMENTS[verb].split()):
            raise InputError(f"this order is written: {verb} {_ARGUMENTS[verb]}".strip())
        now, node = self._now, self._node_named(arguments[0]) if arguments else None
        if verb == "rekey":
            self.link.rekey(now)
        elif verb == "revoke" and node is not None:
            self.link.revoke(now, node)
            self.marshal.abandon(now, node)
        elif verb == "go-to" and node is not None:
            self._send_to(node, arguments[1:])
        else:
            self.marshal.command(now, verb, node)
        text = f"The operator orders: {' '.join((verb, *arguments))}."
        if verb == "revoke" and node is not None and self._machines[node].airborne:
            text += " It was in the air, and now obeys no order: its pilot must bring it down."
        self._record([Event("marshal", self._bundle.node, {"text": text})])
        if verb in ("return", "land"):
            self._record([Event("recall", self._bundle.node, {})])
        if node in self.marshal.destroyed:
            self._record([Event("destroyed", node, {})])

    def _node_named(self, name: str) -> int:
        """A device is `device-ID` if a vehicle has its id."""
        nodes = {f"device-{each.name}": node for node, each in self._machines.items() if node > self._bundle.node}
        nodes |= {machine.name: node for node, machine in reversed(self._machines.items())}
        require_among("id", name, nodes)
        return nodes[name]

    def _send_to(self, row: int, place: Sequence[str]) -> None:
        if not (self._agent and self.marshal.stage == "flying" and row < self._briefing.uavs):
            raise InputError("only a UAV of a swarm that is flying can be sent somewhere.")
        try:
            x, y, z = map(float, place)
        except ValueError:
            raise InputError("give the place as three numbers: metres east, north and up.") from None
        self._agent.command(Command("go_to", row, (x, y, z)))

    def _status(self) -> Status:
        marshal, revoked, unkeyed = self.marshal, self.link.health(self._now).revoked, set(self.link.unkeyed)
        machines = [
            self._describe(node, machine) | {"revoked": node in revoked, "unkeyed": node in unkeyed}
            for node, machine in self._machines.items()
        ]
        files = len(set().union(*self._files.values()))
        # A file that lay in an outbox at the start is not heard of at once.
        all_have = self._now > (marshal.epoch or math.inf) + _FIRST_FILES_S and all(
            each["lost"] or each["files"] in (None, files) for each in machines
        )
        return {
            "stage": marshal.stage,
            "unfit": marshal.unfit(self._now) if self.is_idle else [f"The swarm is {marshal.stage}."],
            "awaited": [*dict.fromkeys([*marshal.unanswered, *(each["id"] for each in machines if each["unkeyed"])])],
            "settled": self._settled
            and marshal.stage == "flying"
            and marshal.destroyed <= set(self._lost)
            and all_have,
            "files": files,
            "machines": machines,
            "news": list(self._news),
        }

    def _describe(self, node: int, machine: Machine) -> Status:
        age_s, is_vehicle = machine.age_s(self._now), node < self._briefing.vehicles
        return {
            "id": machine.name,
            "kind": "vehicle" if is_vehicle else "device",
            "activity": machine.state,
            "place": machine.place if is_vehicle else None,
            "battery_percent": machine.battery_percent,
            "skew_s": machine.skew_s,
            "heard_s": age_s if math.isfinite(age_s) else None,
            "answered": machine.answered,
            "awaits_resume": machine.awaits_resume,
            "lost": node in self._lost,
            "files": len(self._files[node]) if node < self._briefing.uavs else None,
            "problems": machine.problems,
        }
