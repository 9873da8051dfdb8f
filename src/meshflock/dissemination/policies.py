"""The policies that are fixed schedules."""

import numpy as np

from meshflock.dissemination.colouring import colouring
from meshflock.dissemination.gossip import gossip
from meshflock.dissemination.policy import Knowledge
from meshflock.dissemination.rehearsal import MOST_PACKETS, rehearsed
from meshflock.dissemination.schedule import Schedule, Turn
from meshflock.dissemination.senders import channel_gains
from meshflock.dissemination.shortening import shortened

LARGEST_SEARCH = 200
"""A search costs about the cube of the swarm's size, so a larger swarm gets a hasty one, or else a colouring."""
_HASTY_BUDGET = 15_000_000  # the square of the size, times three more than the packets
_REHEARSALS = 160
_MISSION_PACKETS, _MISSION_REHEARSALS = 12, 32  # a mission derives a schedule for each order, so it rehearses less


def from_snapshot(known: Knowledge) -> Schedule:
    """UAVs far enough apart send at once."""
    layout, beacons = known.snapshot_for("schedule"), known.beacons
    count, packets = len(layout.rows), known.packets
    hasty = count > LARGEST_SEARCH
    if hasty and (packets is None or packets > MOST_PACKETS or count**2 * (packets + 3) > _HASTY_BUDGET):
        return beacons or colouring(layout)
    gains = channel_gains(layout.positions, layout.ranges_m, layout.doubt_m)
    if beacons:
        # A link is of use only if the listener's beacon gets back to say what it lacks.
        speakers, listeners = layout.rows.searchsorted(beacons.pairs.T)
        unanswered = np.ones(gains.bearable.shape, np.bool_)
        unanswered[listeners, speakers] = False
        gains.bearable[unanswered] = -1.0
    if known.packets is None:
        sending = rehearsed(gains, _MISSION_PACKETS, _MISSION_REHEARSALS)
    elif known.payload == "bundle" and not hasty:
        sending = shortened(gains, gossip(gains))
    else:
        sending = rehearsed(gains, known.packets, _REHEARSALS, hasty)
        if known.packets == 1:  # Those who hold nothing are silent, so all can be given the first phase.
            sending = np.vstack((np.ones(len(layout.rows), np.bool_), sending))
    return Schedule.of(layout, [np.flatnonzero(senders) for senders in sending])


def by_id(known: Knowledge) -> Schedule:
    """One sender a phase, in the order of the formation's rows."""
    if known.layout is None:
        return Schedule([Turn(np.array([row])) for row in range(known.uavs)])
    return Schedule.of(known.layout, [np.array([place]) for place in range(len(known.layout.rows))])
