"""Scenarios for the Gazebo tests, and flights of the plant beside its reference."""

import contextlib
from pathlib import Path

import numpy as np
import psutil

from meshflock.core.guidance import Guidance, along_route
from meshflock.scenario.load import resolve
from meshflock.scenario.settings import Settings
from meshflock.sim.plant import Craft
from meshflock_ros.gazebo.plant import open_gazebo
from ros.missions import running
from waiting import PATIENCE_S


def scenario_of(positions, swarm=None, **sections):
    if not isinstance(positions, dict):
        positions = {str(row + 1): place for row, place in enumerate(np.asarray(positions, float).tolist())}
    written = {"swarm": {"formation": {"positions": positions}} | (swarm or {})} | sections
    return resolve(Settings.model_validate(written), Path())


def craft_of(scenario):
    formation, journey = scenario.formation, scenario.journey
    speeds = scenario.fleet.speeds_m_s - journey.speed_m_s
    return Craft(formation.ids, formation.positions, speeds, np.ones(len(formation), bool), journey)


@contextlib.contextmanager
def flying(scenario, world=None, timeout_s=PATIENCE_S, gui=False):
    with open_gazebo(scenario, craft_of(scenario), world and str(world), gui, timeout_s) as plant:
        yield plant


def servers():
    return [child for child in psutil.Process().children() if running(child) and "gz sim" in " ".join(child.cmdline())]


def follow(plant, scenario, legs, until_s, every_s=0.05):
    """Command all vehicles at the times in `legs`. Gives the times, the positions and the reference's."""
    craft, legs = craft_of(scenario), dict(legs)
    guidance, rows = Guidance(craft.starts, craft.speeds_m_s), np.arange(len(craft.ids))
    times, flown, wanted = np.round(np.arange(0, until_s, every_s), 6), [], []
    for t in times:
        plant.advance(t)
        if t in legs:
            plant.command(rows, legs[t])
            guidance.command(t, rows, legs[t])
        flown.append(plant.positions)
        route = along_route(craft.journey.times_s, craft.journey.offsets, t)
        wanted.append(guidance.at(t).positions + route.positions)
    return times, np.array(flown), np.array(wanted)
