"""The relay paper's scenario: a relay flies eq. 18's waypoints while ground devices learn."""

from meshflock_bringup.description import describe


def generate_launch_description():
    return describe(__file__)
