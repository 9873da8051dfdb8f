"""What the station, the relay and the ground devices are told about the learning before the mission."""

import math
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from meshflock.agents.agent import JOB_S
from meshflock.agents.briefing import Briefing
from meshflock.agents.snapshot import Corridors, to_centimetres, to_metres
from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError
from meshflock.core.motion import lengths
from meshflock.radio.frames import OVERHEAD
from meshflock.radio.learning_links import LearningLinks
from meshflock.relay.network import PARAMETERS
from meshflock.safety.checker import Rules, breaches, clearance
from meshflock.safety.geometry import excursion
from meshflock.scenario.relay_settings import Relay
from meshflock.scenario.scenario import Scenario

SHORTEST_ROUND_S = 1.0
LEARNING_HEAD = struct.Struct("<IH")
"""Opens every learning frame: the round, and then the chunk's index or the sender's count of neighbours."""
_HEADROOM_SEPARATIONS = 4


@dataclass(frozen=True, eq=False)
class RelaySite:
    """A round is a local step, then every model and the relay's repeats of them, then every degree and its repeat."""

    briefing: Briefing
    settings: Relay
    devices: Floats

    @classmethod
    def of(cls, briefing: Briefing, scenario: Scenario) -> "RelaySite | None":
        settings = scenario.settings.relay
        return cls(briefing, settings, scenario.devices.positions) if settings and scenario.devices else None

    @property
    def relay(self) -> int:
        return self.briefing.uavs

    @property
    def device_nodes(self) -> range:
        return range(self.briefing.station + 1, self.briefing.station + 1 + len(self.devices))

    @cached_property
    def links(self) -> LearningLinks:
        return LearningLinks(self.devices, self.settings.walls)

    @property
    def chunk_size(self) -> int:
        """Parameters in a frame."""
        return (self.briefing.radio.frame_bytes - OVERHEAD - LEARNING_HEAD.size) // 4

    @property
    def chunks(self) -> int:
        return math.ceil(PARAMETERS / self.chunk_size)

    def _both_hops(self, frames: int, content_bytes: int) -> int:
        bits = 8 * len(self.devices) * (frames * (OVERHEAD + LEARNING_HEAD.size) + content_bytes)
        return 2 * self.briefing.phases(bits / self.settings.bit_s)

    @cached_property
    def degrees_at(self) -> int:
        """The phase of a round in which devices send their degrees."""
        return self.briefing.phases(JOB_S) + self._both_hops(self.chunks, 4 * PARAMETERS)

    @cached_property
    def round_phases(self) -> int:
        return max(self.degrees_at + self._both_hops(1, 0), self.briefing.phases(SHORTEST_ROUND_S))

    @property
    def last_phase(self) -> int:
        return self.settings.rounds * self.round_phases

    @cached_property
    def height_m(self) -> float:
        return round(float(self.devices[:, 2].mean()) + self.settings.altitude_m, 2)

    @cached_property
    def start(self) -> Floats:
        """Above the devices' barycentre, or the nearest place that is clear of the swarm and inside the fence."""
        swarm = self.briefing.first.corridors(np.ones(self.briefing.uavs, np.bool_))
        wanted = np.append(self.devices[:, :2].mean(axis=0), self.height_m)
        corners = self.briefing.rules.corners

        def is_free(place: Floats) -> bool:
            fenced_in = not len(corners) or excursion(corners, tuple(place), (0.0, 0.0, 0.0))[0] < 0
            return fenced_in and self.is_clear(place, place, swarm)

        place = first_place(self.around(wanted), is_free)
        if place is None:
            raise InputError(
                "the relay has no place to start near the devices that is inside the fence and clear of the swarm. "
                "Widen the fence or change relay.altitude_m."
            )
        return place

    def around(self, centre: Floats) -> Floats:
        """Places in the relay's height band, nearest first."""
        step = max(self.briefing.rules.separation_m / 2, 0.5)
        across, up = np.arange(-12, 13) * step, np.arange(2 * _HEADROOM_SEPARATIONS + 1) * step
        places = np.stack(np.meshgrid(centre[0] + across, centre[1] + across, self.height_m + up), -1).reshape(-1, 3)
        return places[lengths(places - centre).argsort(kind="stable")]

    def is_clear(self, start: Floats, end: Floats, swarm: Corridors) -> bool:
        return clearance(start, end, *swarm) >= self.briefing.rules.separation_m

    def may_fly(self, start: Floats, end: Floats, swarm: Corridors) -> bool:
        """The safety checker's verdict on one leg of the relay, which has a height band of its own."""
        rules = self.briefing.rules
        ceiling_m = self.height_m + _HEADROOM_SEPARATIONS * max(rules.separation_m, 1.0)
        own = Rules(rules.separation_m, self.height_m, ceiling_m, rules.fence)
        return self.is_clear(start, end, swarm) and not breaches(own, start[None], end[None]).any()


def first_place(places: Iterable[Floats], allowed: Callable[[Floats], bool]) -> Floats | None:
    """The first that is allowed once it is rounded as a waypoint frame rounds it."""
    return next(filter(allowed, (to_metres(to_centimetres(place))[0] for place in places)), None)
