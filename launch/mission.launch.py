"""Flies any scenario, by default the landslide survey."""

from meshflock_bringup.description import describe


def generate_launch_description():
    return describe(__file__)
