"""Spreaders that are handed each other's frames directly."""

import itertools
import random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from meshflock.dissemination.spreader import GENERATION_PACKETS, MOST_IN_FLIGHT, Spreader, Told, payload_bytes
from meshflock.sim.block_store import DiskStore

BODY = 200
GENERATION = GENERATION_PACKETS * payload_bytes(BODY)
ME = np.array([0])


class Swarm:
    def __init__(self, size, content):
        self.stores, self._phases = [DiskStore() for _ in range(size)], itertools.count()
        self.uavs = [self.started(row) for row in range(size)]
        self.uavs[0].add_file(0, "file", [content])

    def started(self, row):
        return Spreader(range(row, row + 1), BODY, 0, self.stores[row])

    def packets(self, sender, listener, most=8):
        return [body for _, body in self.uavs[sender].packets(next(self._phases), ME, np.array([listener]), most)]

    def hear(self, sender, listener, bodies):
        self.uavs[listener].hear_packets([Told(sender, body, ME, b"") for body in bodies])

    def beacon(self, sender, listener):
        self.uavs[listener].hear_accounts([Told(sender, self.uavs[sender].account(0, BODY), ME, b"")])

    def settle(self, *rows):
        """Until there has long been nothing to send. Returns the number of packets that it took."""
        sent = quiet = 0
        while quiet < 30:
            quiet += 1
            for sender, listener in itertools.permutations(rows, 2):
                self.beacon(listener, sender)
                if bodies := self.packets(sender, listener, 32):
                    self.hear(sender, listener, bodies)
                    sent, quiet = sent + len(bodies), 0
            assert sent < 20_000
        return sent

    def delivered(self, row):
        return [b"".join(each.pieces) for each in self.uavs[row].arrivals]


def content(generations):
    return random.Random(0).randbytes(generations * GENERATION - 100)


def test_survivors_that_hold_a_file_between_them_pool_it_without_its_source():
    swarm = Swarm(4, content(1))
    bodies = swarm.packets(0, 1, 32) + swarm.packets(0, 2, 1)
    for listener in 1, 2, 3:
        swarm.hear(0, listener, bodies[listener - 1 :: 3])
    assert not swarm.delivered(1)
    swarm.settle(1, 2, 3)
    assert swarm.delivered(1) == swarm.delivered(2) == swarm.delivered(3) == [content(1)]


def test_hardly_a_packet_is_wasted_though_a_beacon_holds_part_of_the_account():
    swarm = Swarm(2, content(40))
    assert swarm.settle(0, 1) < 1.02 * 40 * GENERATION_PACKETS
    assert swarm.delivered(1) == [content(40)]


def test_a_file_that_fails_its_hash_is_fetched_again_even_if_the_news_is_lost():
    swarm = Swarm(2, content(1))
    bodies = swarm.packets(0, 1, 32)
    swarm.hear(0, 1, bodies[:20])
    swarm.beacon(1, 0)
    spoilt = bytearray(bodies[20])
    spoilt[-50] ^= 1
    swarm.hear(0, 1, [bytes(spoilt), *bodies[21:]])
    assert swarm.uavs[1].faults == [("hash_failure", 0)]
    assert not swarm.delivered(1)
    assert not swarm.stores[1].recall(range(2))
    for _ in range(10):
        swarm.uavs[1].account(0, BODY)
    swarm.settle(0, 1)
    assert swarm.delivered(1) == [content(1)]


def test_a_restart_keeps_whole_generations_and_neighbours_resend_the_rest():
    swarm = Swarm(2, content(3))
    swarm.hear(0, 1, swarm.packets(0, 1, 45))
    swarm.beacon(1, 0)
    swarm.uavs = [swarm.uavs[0], swarm.started(1)]
    assert swarm.uavs[1].holdings.totals[0, 0] == GENERATION_PACKETS
    assert swarm.settle(0, 1) <= 2 * GENERATION_PACKETS + 2
    assert swarm.delivered(1) == [content(3)]


def test_an_eavesdropper_keeps_a_bounded_number_of_generations_half_decoded():
    swarm = Swarm(3, content(MOST_IN_FLIGHT + 20))
    while bodies := swarm.packets(0, 1, 32):
        swarm.hear(0, 2, bodies[:1])
    assert np.count_nonzero(swarm.uavs[2].holdings.state) == MOST_IN_FLIGHT


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.binary(max_size=60) | st.binary(min_size=BODY, max_size=BODY))
def test_junk_is_survived_and_counted_if_it_has_the_wrong_size(junk):
    swarm = Swarm(2, content(1))
    swarm.hear(0, 1, [junk])
    assert len(junk) == BODY or swarm.uavs[1].faults == [("corrupt_frame", 0)]
    swarm.uavs[1].hear_accounts([Told(0, junk, ME, b"")])
    swarm.settle(0, 1)
    assert swarm.delivered(1) == [content(1)]
