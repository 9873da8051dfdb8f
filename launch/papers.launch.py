"""One small mission on the three papers' own methods: the GNN, AdDiff-GT and the relay's eq. 18."""

from meshflock_bringup.description import describe


def generate_launch_description():
    return describe(__file__)
