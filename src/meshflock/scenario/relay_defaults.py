"""The choices and defaults of relay learning, which scenarios, the command and the Python API share."""

from typing import Literal

LearnerName = Literal["corrected", "dsgd"]
Split = Literal["iid", "half", "disjoint"]

PLANNER = "tour"
ROUNDS = 200
ALTITUDE_M = 10.0
SPEED = 5.0
"""In metres a round, or in a mission in metres a second."""

MOST_ROUNDS = 100_000
MOST_RELAYS = 8
MOST_WALLS = 1000
