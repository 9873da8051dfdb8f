"""Flies a scenario in a process that has already started DDS in its own way, and prints the summary."""

import sys

import rclpy

from meshflock.scenario.load import load_scenario
from meshflock.sim.mission import run

rclpy.init()
node = rclpy.create_node("users_own")
print(run(load_scenario(sys.argv[1]), backend="ros").summary.model_dump_json())
