"""Resolves what each UAV can do."""

from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Bools, Floats
from meshflock.scenario.formation import Formation
from meshflock.scenario.keys import SettingError, blame
from meshflock.scenario.settings import Settings


class Fleet(NamedTuple):
    """By row."""

    speeds_m_s: Floats
    ranges_m: Floats
    pinned: Bools

    @classmethod
    def of(cls, settings: Settings, formation: Formation) -> "Fleet":
        swarm, count = settings.swarm, len(formation)
        fleet = cls(np.full(count, swarm.speed_m_s), np.full(count, settings.radio.range_m), np.zeros(count, np.bool_))
        for name, uav in swarm.uavs.items():
            with blame("swarm", "uavs", name):
                row = formation.rows([name])
            fleet.speeds_m_s[row] = uav.speed_m_s or swarm.speed_m_s
            fleet.ranges_m[row] = uav.range_m or settings.radio.range_m
            fleet.pinned[row] = uav.pinned
        slowest = fleet.speeds_m_s.argmin()
        if swarm.route and (swarm.route.speed_m_s or 0) >= fleet.speeds_m_s[slowest]:
            raise SettingError(
                ("swarm", "route", "speed_m_s"),
                f"UAV {formation.ids[slowest]!r} flies at {fleet.speeds_m_s[slowest]:g} m/s, which leaves it no speed "
                "to heal with. Slow the route down.",
            )
        return fleet
