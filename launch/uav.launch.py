"""One UAV's machine: its nodes join the mission of station.launch.py."""

from meshflock_bringup.description import describe


def generate_launch_description():
    return describe(__file__)
