"""Whole programs on sockets of the test's own, with the stand-in for PX4."""

import contextlib
import dataclasses
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from deploy.airfield import SAFE, mission
from deploy.linked import GROUND, MESH, free_ports
from deploy.stand_in import OFFBOARD
from meshflock.deploy.programs.control import ask
from meshflock.deploy.programs.deployment import deploy
from meshflock.deploy.udp.sockets import Sockets
from meshflock.scenario.sections.link import Link
from waiting import wait_for


def deployed(folder, first_instance, starts):
    instances = range(first_instance, first_instance + len(starts))
    vehicles = {f"u{row}": {"port": 14580 + number, "system_id": number + 1} for row, number in enumerate(instances)}
    scenario, link = mission(starts, first_instance, vehicles=vehicles)[0], Link.model_validate(free_ports())
    scenario = dataclasses.replace(scenario, settings=scenario.settings.model_copy(update={"link": link}))
    return deploy(scenario, folder / "bundles").bundles, link


@contextlib.contextmanager
def started(*arguments):
    """Once it has said its first word."""
    command = [sys.executable, "-m", "meshflock", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as program:
        try:
            assert re.search("running|sounding", said := program.stderr.readline()), said
            yield program
        finally:
            program.kill()


def resident_kb(program):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{program.pid}/status").read_text())[1])


def test_a_flood_is_counted_while_the_vehicle_flies_on_and_obeys(running, tmp_path):
    tower = running(220, np.zeros((1, 3)), **SAFE)
    (uav, station), link = deployed(tmp_path, 220, [(0, 0, 3)])
    with started("uav", uav) as program, started("station", station), Sockets(link, [MESH, GROUND]) as air:
        wait_for(lambda: not ask(station)["unfit"])
        ask(station, "start")
        wait_for(lambda: ask(uav)["activity"] == "flying")
        heard = [datagram for channel, datagram in air.read() if channel == GROUND]
        junk = [each for true in heard for each in (true, true[:30], true[:-1], true.ljust(2000), os.urandom(200))]

        def flood():
            deadline = time.monotonic() + 0.5
            while time.monotonic() < deadline:
                for datagram in junk:
                    air.write(GROUND, datagram)

        before_kb = resident_kb(program)
        wait_for(lambda: sum(ask(uav)["link"]["dropped"].values()) > 200_000, flood)
        ask(station, "hold")
        wait_for(lambda: ask(uav)["activity"] == "holding", flood)
        assert ask(uav)["link"]["dropped"].keys() >= {"stale", "truncated", "forged", "oversized", "foreign"}
        assert resident_kb(program) - before_kb < 5000
        assert tower.vehicles[0].modes == [OFFBOARD]


def test_a_survey_takes_distances_from_the_autopilots_and_arms_nothing(running, tmp_path):
    tower = running(222, np.array([[0.0, 0, 0], [64, 0, 0]]))
    (first, second, _), _ = deployed(tmp_path, 222, [(0, 0, 3), (64, 0, 3)])
    with (
        started("survey", second, "--autopilot", "--seconds", "600"),
        started("survey", first, "--autopilot", "--seconds", "3", "--json") as survey,
    ):
        [band] = json.loads(survey.communicate()[0])["distances"]
    assert band["distance_m"] == pytest.approx(64, abs=1)
    assert not any(vehicle.armed or vehicle.modes for vehicle in tower.vehicles)
