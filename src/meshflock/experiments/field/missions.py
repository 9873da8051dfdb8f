"""A random mission of the deployed programs in virtual time, judged against the truth. Its seed replays it exactly."""

import contextlib
import hashlib
import logging
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist

from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError
from meshflock.core.graph import clusters
from meshflock.deploy.programs.bundling import write_bundles
from meshflock.deploy.programs.manifest import INBOX, OUTBOX
from meshflock.deploy.rehearsal.virtual import VirtualField, Weather
from meshflock.scenario.load import resolve
from meshflock.scenario.scenario import Scenario
from meshflock.scenario.settings import Settings

_LOOK_S, _OPERATOR_S = 0.1, 1.0
_PATIENCE_S = 150.0
_RANGE_M, _FENCE_ROOM_M = 40.0, 3.0
_TRANSIT_SLACK_M = 0.051
"""Take-offs and landings are planned to 5 cm."""


class Outcome(NamedTuple):
    seed: int
    uavs: int
    from_ground: bool
    healed: bool
    """Whether the swarm had to fly to stay one network."""
    restarts: int
    seconds: float
    closest_m: float
    """The least distance between two vehicles, less the separation."""
    trace: str
    """A digest of every position."""
    failure: str | None


class _Failure(Exception):
    pass


def _draw_scenario(chance: random.Random) -> Scenario:
    """A bent chain or a ladder, which most strikes split, inside a close fence."""
    count, rungs = chance.randint(4, 7), chance.choice([1, 1, 2])
    places = [
        [
            27.0 * (row // rungs) + chance.uniform(-3, 3),
            26.0 * (row % rungs) + chance.uniform(-3, 3),
            chance.uniform(12, 16),
        ]
        for row in range(count)
    ]
    (west, south, _), (east, north, _) = np.min(places, axis=0) - _FENCE_ROOM_M, np.max(places, axis=0) + _FENCE_ROOM_M
    settings = {
        "seed": chance.randrange(2**31),
        "swarm": {
            "formation": {"positions": dict(enumerate(places))},
            "speed_m_s": 10,
            "separation_m": chance.choice([3, 8]),
            "start": chance.choice(["known", "known", "known", "cold"]),
        },
        "radio": {"range_m": _RANGE_M, "phase_s": 0.05},
        "safety": {"fence": [[west, south - 9], [east, south - 9], [east, north + 9], [west, north + 9]]},
    }
    return resolve(Settings.model_validate(settings), Path())


class _Mission:
    def __init__(self, seed: int, folder: Path) -> None:
        self._chance = chance = random.Random(seed)
        self.scenario = scenario = _draw_scenario(chance)
        count = len(scenario.formation)
        weather = Weather(
            loss=chance.choice([0.0, 0.1, 0.3, 0.4]),
            delay_s=chance.choice([0.002, 0.03, 0.2]),
            repeats=chance.choice([0.0, 0.2]),
            skew_s=chance.choice([0.0, 0.005, 0.15]),
        )
        self.from_ground = chance.random() < 0.25
        pads = scenario.formation.positions[chance.sample(range(count), count)] * (1, 1, 0)
        bundles = write_bundles(scenario, folder, autopilot=False, entropy=chance.randbytes)
        self.field = VirtualField(bundles, weather, seed, pads if self.from_ground else None)
        self.alive = np.ones(count, np.bool_)
        self._doomed = chance.sample(range(count), chance.randint(0, count // 2))
        self._files: dict[str, bytes] = {}
        self.trace, self.closest_m, self.restarts = hashlib.sha256(), np.inf, 0
        self._places, self._unmet = self.field.places, ""

    def fly(self) -> bool:
        """Returns whether any UAV left its place. Raises _Failure."""
        field = self.field
        for _ in self._until("the preflight check did not pass"):
            if self.from_ground and any(field.armed):
                raise _Failure("a vehicle armed before the start")
            if not field.ask()["unfit"]:
                break
        for _ in self._until("the swarm did not take off"):
            if (status := field.ask())["epoch"]:
                break
            if status["stage"] in ("preflight", "holding"):
                self._order("start")
        starts = self._places
        self._suffer()
        for _ in self._until("the goals were not met"):
            if not (shortfall := self._shortfall()):
                break
            self._unmet = shortfall
        healed = bool(np.abs(self._places - starts).max() > _TRANSIT_SLACK_M)
        ending = self._chance.choice(["land", "return"])
        for _ in self._until(f"the order to {ending} was not carried out") if self.from_ground else ():
            self._order(ending)
            if not np.any(field.armed, where=self.alive):
                break
        return healed

    def _suffer(self) -> None:
        """Strikes, restarts, new files and a hold, in the first seconds and in any order."""
        chance, field, station = self._chance, self.field, len(self.alive)
        survivors = [row for row in range(station) if row not in self._doomed]
        events = [(chance.uniform(0, 8), "strike", row) for row in self._doomed]
        events += [(chance.uniform(0, 10), "file", chance.choice(survivors)) for _ in range(chance.randint(1, 3))]
        for node in chance.sample([*survivors, station], chance.randint(0, 3)):
            down_at = chance.uniform(0, 16)
            events += [(down_at, "kill", node), (down_at + chance.choice([0.1, 1.0, 8.0]), "start", node)]
        if chance.random() < 0.3:
            events += [(held_at := chance.uniform(0, 16), "hold", station), (held_at + 2, "resume", station)]
        began = field.t
        for at_s, kind, node in sorted(events):
            while field.t < began + at_s:
                self._advance()
            if kind == "file":
                self._files[name := f"{len(self._files)}.bin"] = chance.randbytes(chance.choice([0, 900, 20_000]))
                (field.bundles[node].folder / OUTBOX / name).write_bytes(self._files[name])
            elif kind == "start":
                field.start(node)
                self.restarts += 1
            elif kind in ("strike", "kill"):
                field.kill(node)
                self.alive[node : node + (kind == "strike")] = False
            else:
                self._order(kind)

    def _shortfall(self) -> str | None:
        status = self.field.ask()
        if status["stage"] == "holding" or any(machine["awaits_resume"] for machine in status["machines"]):
            self._order("resume")
            return "it was still held"
        if [machine["lost"] for machine in status["machines"]] != (~self.alive).tolist():
            return "the station had somebody's fate wrong"
        if not status["settled"] or clusters(self._places[self.alive], _RANGE_M).max():
            return "the swarm was split or unsettled"
        for row in np.flatnonzero(self.alive):
            received = {path.name: path.read_bytes() for path in (self.field.bundles[row].folder / INBOX).glob("*")}
            if not received.items() <= self._files.items():
                raise _Failure(f"UAV {row} has a file that nobody sent")
            if received != self._files or status["machines"][row]["files"] != len(received):
                return f"UAV {row} lacked a file, or the station did not know that it had it"
        return None

    def _order(self, verb: str) -> None:
        """The operator asks again later if it is refused."""
        with contextlib.suppress(InputError):
            self.field.ask(verb)

    def _until(self, failure: str) -> Iterator[None]:
        """Flies on, and lets the operator look once a second."""
        deadline, self._unmet = self.field.t + _PATIENCE_S, ""
        while self.field.t < deadline:
            for _ in range(round(_OPERATOR_S / _LOOK_S)):
                self._advance()
            yield
        raise _Failure(f"{failure} within {_PATIENCE_S:g} s" + f": {self._unmet}" * bool(self._unmet))

    def _advance(self) -> None:
        self.field.run(_LOOK_S)
        before, self._places = self._places, self.field.places
        self.trace.update(self._places.tobytes())
        if self.closest_m == np.inf or (before != self._places).any():
            self._judge(before[self.alive], self._places[self.alive])

    def _judge(self, before: Floats, places: Floats) -> None:
        scenario, fence = self.scenario, np.array(self.scenario.drawn_zones.fence)
        self.closest_m = min(self.closest_m, float(pdist(places).min()) - scenario.separation_m)
        if self.closest_m < -_TRANSIT_SLACK_M:
            raise _Failure("two vehicles broke the separation")
        if (places[:, :2] < fence.min(axis=0) - 1e-3).any() or (places[:, :2] > fence.max(axis=0) + 1e-3).any():
            raise _Failure("a vehicle crossed the fence")
        if places[:, 2].max() > scenario.ceiling_m + 1e-3:
            raise _Failure("a vehicle broke the ceiling")
        if np.linalg.norm(places - before, axis=1).max() > scenario.settings.swarm.speed_m_s * _LOOK_S + 1e-3:
            raise _Failure("a vehicle flew too fast")


def fly_field_mission(seed: int) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="meshflock-field-") as folder:
        mission, healed, failure = _Mission(seed, Path(folder)), False, None
        try:
            healed = mission.fly()
        except _Failure as error:
            failure = f"{error}, at {mission.field.t:.1f} s"
        except Exception as error:
            logging.getLogger("meshflock").info("A program crashed.", exc_info=True)
            failure = f"a program crashed with {error!r}, at {mission.field.t:.1f} s"
    figures = mission.restarts, mission.field.t, mission.closest_m, mission.trace.hexdigest()[:16]
    return Outcome(seed, len(mission.alive), mission.from_ground, healed, *figures, failure)
