"""One UAV's machine: the program of its `bundle`, or else nodes that join the simulation of station.launch.py."""

from meshflock_bringup.description import describe


def generate_launch_description():
    return describe(__file__)
