"""A policy as a plain class. Each UAV has an instance of its own."""

from meshflock.dissemination.single import Observation


class Polite:
    """Sends at random: less often in a crowd, and seldom if no neighbour is known to lack anything."""

    def sends(self, observation: Observation) -> bool:
        me, neighbours = observation.me, observation.neighbours
        needed = any(other.held < me.held or me.sketch & ~other.sketch for other in neighbours)
        return observation.draw < (0.6 if needed else 0.25) / (2 + len(neighbours))
