import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meshflock.radio.air import Air
from meshflock.radio.frames import Kind, MalformedFrameError, unwrap, wrap
from meshflock.radio.ground_channel import GroundChannel
from meshflock.radio.mesh_channel import MeshChannel
from meshflock.radio.timing import GroundTurns
from meshflock.radio.traffic import Channel, Outcome, Transmission

quick = settings(max_examples=100, derandomize=True, deadline=None)
FRAMES = st.tuples(st.sampled_from(Kind), st.integers(0, 2**16 - 1), st.binary(max_size=60))
TURNS = GroundTurns.sized_for(5, 250_000, 0.01)
LINE = np.array([[90.0 * k, 0, 30] for k in range(5)])


@quick
@given(FRAMES, st.data())
def test_a_frame_reads_back_and_any_flipped_bit_or_cut_is_noticed(parts, data):
    frame = wrap(*parts)
    assert unwrap(frame) == parts
    bit = data.draw(st.integers(0, 8 * len(frame) - 1))
    for damaged in (int.from_bytes(frame, "big") ^ 1 << bit).to_bytes(len(frame), "big"), frame[: bit // 8]:
        with pytest.raises(MalformedFrameError):
            unwrap(damaged)


def air_after(channel, senders, loss=0.0, destroyed=(), cut=(), phases=1, body=b""):
    air = Air({Channel.MESH: MeshChannel(5, 120.0, 4, 1400), Channel.GROUND: GroundChannel(5, TURNS)}, loss, seed=1)
    alive, down = ~np.isin(np.arange(6), destroyed), np.tile(np.isin(np.arange(6), cut), (len(Channel), 1))
    sent = [Transmission(channel, node, wrap(Kind.BEACON, node, body), slot) for node, slot in senders]
    for phase in range(phases):
        air.send(phase * TURNS.turn, sent, LINE, alive, down)
    return air


def tally(air, channel):
    return {outcome.name: count for outcome in Outcome if (count := air.outcomes[channel, outcome])}


def test_every_frame_that_was_not_decoded_has_a_reason():
    air = air_after(Channel.MESH, [(0, 0), (2, 0), (3, 0)], destroyed=[4])
    assert tally(air, Channel.MESH) == {"INTERFERENCE": 2, "DEAF": 2, "DESTROYED": 3, "OUT_OF_RANGE": 5}
    air = air_after(Channel.MESH, [(1, 0), (4, 0)], cut=[0, 4])
    assert tally(air, Channel.MESH) == {"DECODED": 1, "OUTAGE": 2, "OUT_OF_RANGE": 1}
    assert air.arrivals(1).node.tolist() == [2]


def test_the_ground_link_has_no_range_and_loses_frames_that_share_a_slot():
    air = air_after(Channel.GROUND, [(0, 0), (1, 1), (2, 1), (5, 2)])
    assert tally(air, Channel.GROUND) == {"DECODED": 6, "INTERFERENCE": 2}
    assert air.arrivals(TURNS.turn).node.tolist() == [5, 0, 1, 2, 3, 4]


@pytest.mark.parametrize("channel", [Channel.MESH, Channel.GROUND])
def test_random_loss_has_its_rate(channel):
    counts = tally(air_after(channel, [(1, 0)], loss=0.3, phases=3000), channel)
    assert counts["RANDOM_LOSS"] / (counts["RANDOM_LOSS"] + counts["DECODED"]) == pytest.approx(0.3, abs=0.025)


@pytest.mark.parametrize(
    ("channel", "senders", "size"),
    [(Channel.MESH, [(0, 0)], 1400), (Channel.MESH, [(0, 0)] * 5, 0), (Channel.GROUND, [(5, 0)], 1300)],
)
def test_no_agent_can_send_more_than_a_channel_carries(channel, senders, size):
    with pytest.raises(ValueError, match=r"more than a phase|within a turn"):
        air_after(channel, senders, body=bytes(size))
