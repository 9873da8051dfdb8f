"""Guards on the stand-in, or on real PX4 if MESHFLOCK_TEST_PX4 names one, on the wall clock."""

import contextlib
import dataclasses
import itertools
import os
import time

import numpy as np
import pytest

from deploy.airfield import ORIGIN, REAL_PX4, SAFE, Tower, mission
from deploy.field.meadow import DIGEST, HEALTHY
from deploy.stand_in import HOLD, LAND, OFFBOARD
from meshflock.core.errors import BackendError, InputError
from meshflock.deploy.field.airframe import Control
from meshflock.deploy.field.guard import Guard
from meshflock.deploy.field.marshal import Marshal
from meshflock.deploy.memory import Memory
from meshflock.deploy.px4.autopilot import Autopilot
from meshflock.deploy.px4.onboard import open_airframe
from meshflock.deploy.px4.simulated import simulated_vehicles
from meshflock.deploy.px4.sitl import Instance, built_in_physics
from meshflock.scenario.geodesy import Frame
from waiting import wait_for

REAL = {"tracking_error_m": 2, "settling_s": 6}


class Crew(contextlib.ExitStack):
    """The station and a program for each vehicle, on a perfect link."""

    def __init__(self, scenario):
        super().__init__()
        self.scenario, self.marshal = scenario, Marshal(scenario, Memory(), time.time(), DIGEST)
        self.memories, self.guards, self.programs = [Memory() for _ in scenario.vehicle_ids], {}, {}
        for row in range(len(self.memories)):
            self.boot(row)

    def boot(self, row):
        self.programs[row] = program = self.enter_context(contextlib.ExitStack())
        airframe = program.enter_context(open_airframe(self.scenario, row))
        self.guards[row] = Guard(self.scenario, row, airframe, self.memories[row], time.time(), DIGEST)

    def crash(self, row):
        del self.guards[row]
        self.programs[row].close()

    def say(self, verb, row=None):
        self.marshal.command(time.time(), verb, row)

    def order(self, row, place):
        self.guards[row].obey(time.time(), np.array(place, float), False)

    def until(self, condition):
        wait_for(condition, self.step)

    def run(self, seconds):
        deadline = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > deadline)

    def start(self):
        self.until(lambda: not self.marshal.unfit(time.time()))
        self.say("start")
        self.until(lambda: all(machine.state == "flying" for machine in self.marshal.vehicles))

    def step(self):
        now = time.time()
        for frame, guard in itertools.product(self.marshal.step(now), self.guards.values()):
            guard.hear(now, frame)
        for guard in self.guards.values():
            for frame in guard.step(now, HEALTHY):
                self.marshal.hear(now, frame)


def alone(instance, **address):
    address = address or {"port": 14580 + instance}
    return mission([(0, 0, 3)], instance, REAL, vehicles={"u0": {**address, "system_id": instance + 1}})[0]


def near(position, place):
    return np.linalg.norm(position - place) < 1.5


def complaint(airframe):
    return airframe.state(0).complaint


def test_a_flight_with_restarts_a_pilot_and_an_interrupted_landing(sitl):
    scenario, craft = mission([(0, 0, 6), (8, 0, 3), (16, 0, 3)], 200, REAL)
    with simulated_vehicles(scenario, craft, sitl) as settings, Tower(200, 3) as tower:
        with Crew(dataclasses.replace(scenario, settings=settings)) as crew:
            machines = crew.marshal.vehicles
            crew.until(lambda: not crew.marshal.unfit(time.time()))
            assert not any(vehicle.modes for vehicle in tower.vehicles)
            crew.start()
            assert 0 < machines[0].battery_percent <= 100

            crew.crash(1)
            crew.crash(2)
            crew.until(lambda: [vehicle.mode for vehicle in tower.vehicles[1:]] == [HOLD, HOLD])
            tower.vehicles[2].ask_for(HOLD)
            crew.run(0.5)
            crew.boot(1)
            crew.boot(2)
            crew.until(lambda: machines[1].awaits_resume and machines[1].state == "holding")
            crew.order(1, (8, 5, 3))
            crew.run(2)
            assert near(tower.positions[1], (8, 0, 3))
            crew.say("resume")
            crew.until(lambda: near(tower.positions[1], (8, 5, 3)))
            assert machines[2].state == "flown by pilot"

            crew.say("land")
            crew.until(lambda: tower.vehicles[0].mode == LAND)
            crew.say("hold")
            crew.until(lambda: tower.vehicles[0].mode == OFFBOARD and machines[0].telemetry.at_rest)
            assert tower.positions[0, 2] > 2
            crew.say("resume")
            crew.until(lambda: [vehicle.armed for vehicle in tower.vehicles] == [False, False, True])
            crew.until(lambda: not machines[0].problems and machines[0].state == "on ground")
        assert tower.vehicles[1].modes[:4] == [OFFBOARD, HOLD, OFFBOARD, LAND]
        assert tower.vehicles[2].modes == [OFFBOARD, HOLD]


def test_setpoints_go_on_while_the_program_is_busy_and_it_holds_once_that_is_a_hang(running, monkeypatch):
    tower, times, send = running(205, np.zeros((1, 3)), **SAFE), [], Autopilot.steer
    monkeypatch.setattr(Autopilot, "steer", lambda *arguments: (times.append(time.monotonic()), send(*arguments)))
    with Crew(alone(205)) as crew:
        crew.start()
        crew.order(0, (200, 0, 3))
        crew.run(0.3)
        deadline = time.monotonic() + 6
        while time.monotonic() < deadline:
            pass
        stopped = tower.positions[0]
        time.sleep(1)
        assert near(tower.positions[0], stopped)
        assert 2 < stopped[0] < 20
        crew.until(lambda: tower.positions[0, 0] > stopped[0] + 3)
    print(f"\nThe longest gap between setpoints was {np.diff(times).max():.2f} s.")
    assert tower.vehicles[0].modes == [OFFBOARD]


@pytest.mark.skipif(bool(REAL_PX4), reason="it needs the stand-in's pseudo-terminal")
def test_over_a_serial_port_it_waits_for_a_cure_flies_and_lands_on_a_low_battery(running, tmp_path):
    tower = running(207, np.zeros((1, 3)), STAND_IN_SERIAL=tmp_path / "tty", PX4_PARAM_COM_LOW_BAT_ACT=0, **SAFE)
    scenario, (vehicle,) = alone(207, device=str(tmp_path / "tty"), baud=115200), tower.vehicles
    with Crew(scenario) as crew:
        with pytest.raises(BackendError, match="no other program has it open"):
            open_airframe(scenario, 0).__enter__()
        crew.until(lambda: "COM_LOW_BAT_ACT is 0" in "".join(crew.marshal.unfit(time.time())))
        vehicle.set("COM_LOW_BAT_ACT", 2)
        crew.start()
        vehicle.set("SIM_BAT_MIN_PCT", 20.0)
        vehicle.set("SIM_BAT_DRAIN", 1.0)
        crew.until(lambda: crew.marshal.stage == "landed")
        assert crew.marshal.vehicles[0].problems == ["has too little battery"]
    assert vehicle.modes[:2] == [OFFBOARD, LAND]


@pytest.mark.skipif(bool(REAL_PX4), reason="it needs the stand-in's pseudo-terminal")
def test_a_serial_port_is_found_again_after_its_autopilot_reboots(sitl, tmp_path):
    def boot(east_m):
        variables = built_in_physics(Frame(*ORIGIN).places(np.array([east_m, 0, 0]))) | {"STAND_IN_SERIAL": str(tty)}
        tty.unlink(missing_ok=True)
        kill = stack.callback(Instance(sitl, 209, tmp_path / str(east_m), variables).kill)
        wait_for(tty.exists)
        return kill

    tty = tmp_path / "tty"
    with contextlib.ExitStack() as stack:
        kill = boot(5)
        airframe = stack.enter_context(open_airframe(alone(209, device=str(tty)), 0))
        wait_for(lambda: near(np.array(airframe.state(0).place), (5, 0, 0)))
        kill()
        boot(10)
        wait_for(lambda: near(np.array(airframe.state(0).place), (10, 0, 0)))


@pytest.mark.skipif(bool(REAL_PX4), reason="real PX4 holds for only a few seconds of this failsafe")
def test_a_vehicle_is_not_taken_back_from_another_failsafe(running):
    (vehicle,) = running(211, np.zeros((1, 3)), **SAFE).vehicles
    with open_airframe(alone(211), 0) as airframe:
        wait_for(lambda: not complaint(airframe))
        airframe.take_off(0, (0, 0, 3))
        wait_for(lambda: airframe.state(0).place[2] > 1)
        vehicle.set("BAT_CRIT_THR", 2.0)
        wait_for(lambda: "failsafe" in complaint(airframe))
    with open_airframe(alone(211), 0) as airframe:
        wait_for(lambda: "not taken back" in complaint(airframe))
        vehicle.set("BAT_CRIT_THR", 0.0)
        assert airframe.state(0).control == Control.AUTOPILOT


def test_an_address_that_cannot_work_is_named(tmp_path):
    with pytest.raises(InputError, match="either `port`"):
        alone(213, port=1, device="/dev/null")
    with pytest.raises(InputError, match="no address for u0"):
        open_airframe(mission([(0, 0, 3)], 213)[0], 0).__enter__()
    (tmp_path / "file").touch()
    for device in "file", "absent":
        with pytest.raises(BackendError, match="cannot be opened as a serial port at 921600 baud"):
            open_airframe(alone(213, device=str(tmp_path / device)), 0).__enter__()
    master, slave = os.openpty()
    with open_airframe(alone(213, device=os.ttyname(slave)), 0) as airframe:
        wait_for(lambda: "Check the cable" in complaint(airframe))
    os.close(master)
    os.close(slave)
