import contextlib
import math
import random

import pytest

from deploy.field.meadow import DIGEST, HEALTHY, Meadow, mission
from meshflock.deploy.field.bystander import Bystander
from meshflock.deploy.field.frames import Activity, Bulletin, Instruction, Telemetry, Verb
from meshflock.deploy.field.route import RouteClock
from meshflock.deploy.memory import Memory
from meshflock.radio.frames import Kind, MalformedFrameError, unwrap, wrap
from meshflock.safety.failsafes import Problem

PLACE = 1.5, -2.0, 30.25
INSTRUCTIONS = Instruction(0, 8, Verb.START, 2**32 - 1, PLACE), Instruction(300, 9, Verb.FLY, 4)
BULLETIN = Bulletin(
    1.8e9, 9, 7, True, False, 1.8e9, RouteClock(1, 2, math.inf), 2, 1 << 300, ((1, PLACE),), INSTRUCTIONS
)
TELEMETRY = Telemetry(1, 2, 3, 4, 5, Activity.LANDING, True, PLACE, PLACE, Problem.CLOCK, 55, -0.25, "is très tired")


@pytest.mark.parametrize("message", [BULLETIN, TELEMETRY, TELEMETRY._replace(battery_percent=None, skew_s=None)])
def test_bodies_come_back_as_they_were(message):
    assert message.decode(message.encode()) == message


def test_telemetry_is_bounded_and_cannot_write_to_the_operators_terminal():
    wild = Telemetry.decode(TELEMETRY._replace(skew_s=-1e13, complaint="\x1b[2J" + "é" * 500).encode())
    assert (wild.skew_s, wild.complaint) == (-60_000, "[2J" + "é" * 98)


def test_damaged_bodies_are_refused_or_harmless():
    chance, meadow = random.Random(0), Meadow(mission([(0, 0, 9), (9, 0, 9)]), [(0, 0, 0), (9, 0, 0)])
    for _ in range(3000):
        message, kind, sender = chance.choice([(BULLETIN, Kind.INSTRUCTION, 2), (TELEMETRY, Kind.TELEMETRY, 0)])
        body = bytearray(message.encode()[: chance.choice([None, chance.randrange(150)])])
        for _ in range(chance.randrange(6) if body else 0):
            body[chance.randrange(len(body))] = chance.choice([0, 127, 255, chance.randrange(256)])
        with contextlib.suppress(MalformedFrameError):
            message.decode(bytes(body))
        for frame in wrap(kind, sender, body), wrap(chance.choice([Kind.BEACON, Kind.PASSED]), 1, body):
            meadow.guards[0].hear(meadow.now, frame)
            meadow.marshal.hear(meadow.now, frame)
        if chance.random() < 0.1:
            meadow.step()
    assert not any(meadow.armed)


def test_a_ground_device_answers_and_remembers_the_epoch():
    scenario, memory = mission([(0, 0, 9), (9, 0, 9)]), Memory()
    device = Bystander(scenario, 3, memory, 1.8e9, DIGEST)
    device.hear(1.8e9, wrap(Kind.INSTRUCTION, 1, BULLETIN.encode()))
    assert device.epoch is None, "only the station instructs"
    device.hear(1.8e9, wrap(Kind.INSTRUCTION, 2, BULLETIN.encode()))
    assert Telemetry.decode(unwrap(device.step(1.8e9, HEALTHY)[0]).body).heard == 9
    assert Bystander(scenario, 3, memory, 1.8e9, DIGEST).epoch == 1.8e9


def test_a_battery_that_is_low_at_the_start_is_refused_in_the_scenario():
    with pytest.raises(ValueError, match="Raise start_battery_percent"):
        mission([(0, 0, 9)], failsafes={"low_battery_percent": 50})
