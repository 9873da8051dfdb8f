import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meshflock.agents.messages import MOST_MISSING, SERIALS, Order, Status, Terms, Times, pack_frames, unpack_frames
from meshflock.agents.orders import agreement
from meshflock.agents.orders.attachments import Gathering, coded_row, encode_piece, pieces_needed
from meshflock.healing.problem import Problem
from meshflock.radio.frames import Kind, MalformedFrameError, wrap
from meshflock.radio.timing import ground_slots_taken
from meshflock.radio.traffic import Heard
from meshflock.safety.checker import Rules
from meshflock.sim.host import Host
from meshflock.sim.lockstep import Batch, Tick
from sim.flying import chain, fly, scenario

quick = settings(max_examples=100, derandomize=True, deadline=None)
WORD, FLAG, BITS = st.integers(0, 2**32 - 1), st.booleans(), st.binary(min_size=3, max_size=3)
ROWS = st.lists(st.integers(0, 19), max_size=MOST_MISSING).map(tuple)
EPOCH = st.integers(0, 2**16 - 1)


@quick
@given(st.builds(Status, EPOCH, WORD, WORD, FLAG, FLAG, FLAG, st.integers(0, SERIALS), ROWS))
def test_a_status_reads_back_and_fits_one_slot(status):
    assert Status.decode(status.encode(), 20) == status
    assert ground_slots_taken(wrap(Kind.STATUS, 0, status.encode())) == 1


@quick
@given(
    st.builds(
        Order,
        st.builds(Times, WORD, WORD, WORD),
        EPOCH,
        WORD,
        WORD,
        WORD,
        st.builds(Terms, st.text(max_size=20), BITS, BITS, BITS),
    )
)
def test_an_order_reads_back_for_its_own_swarm_alone(order):
    assert Order.decode(order.encode(), 20) == order
    with pytest.raises(MalformedFrameError):
        Order.decode(order.encode(), 30)


@quick
@given(st.lists(st.binary(max_size=50)))
def test_enclosed_frames_read_back(frames):
    assert unpack_frames(pack_frames(frames)) == frames


@pytest.mark.parametrize("size", [1, 390, 391, 30_000])
def test_an_attachment_comes_from_any_pieces_with_few_to_spare(size):
    random = np.random.default_rng(size)
    attachment, gathering = random.bytes(size), Gathering(size)
    keys = random.integers(2**32, size=pieces_needed(size) + 2).tolist()
    assert attachment in [gathering.add(coded_row(encode_piece(1, attachment, key), size)) for key in keys]


@quick
@given(st.integers(0, 2**32), st.integers(1, 9))
def test_hints_give_every_cpu_the_stations_targets(seed, count):
    random = np.random.default_rng(seed)
    starts, lost = random.uniform(-999, 999, (count, 3)).round(2), random.random(count) < 0.3
    problem = Problem(starts, lost, np.zeros(count, bool), 120.0, 0.0, Rules(0, 0, 1), 0.01)
    stations = starts + random.normal(0, 50, (count, 3))
    hints = agreement.hints(problem, stations)
    agreed = agreement.agreed(problem, stations + random.uniform(-0.07, 0.07, (count, 3)), hints)
    assert (agreed == agreement.agreed(problem, stations, hints)).all()
    assert abs(agreed - stations)[~lost].max(initial=0) <= 0.00501


def test_agents_outlast_real_frames_cut_short_or_with_bytes_changed():
    faults = [{"at_s": 0, "kind": "no_ground_link", "uavs": [0]}]
    mission = scenario(chain(4), {"start": "cold"}, faults=faults, damage=[{"at_s": 9, "lost": [2]}])
    samples = {}
    fly(mission, carries=lambda _, __, frame: samples.setdefault((frame.kind, frame.sender, len(frame.body)), frame))
    assert {Kind.PASSED, Kind.SNAPSHOT, Kind.POSITION} <= {kind for kind, _, _ in samples}
    hosts = {
        nodes: Host(mission, Batch(role, nodes), None) for role, nodes in [("uav", range(4)), ("station", range(4, 5))]
    }
    random, dropped = np.random.default_rng(0), 0
    for phase in range(3000):
        kind, sender, body = list(samples.values())[random.integers(len(samples))]
        changed = bytearray(body[: random.integers(len(body) + 1)] if phase % 2 else body)
        for place in random.integers(len(changed), size=2) if changed else ():
            changed[place] = random.integers(256)
        frame = wrap(kind, sender, bytes(changed))[: None if phase % 10 else -1]
        for nodes, host in hosts.items():
            heard = Heard([frame], np.zeros(len(nodes), np.int64), np.array(nodes))
            vehicles = slice(nodes.start, nodes.stop)
            out = host.step(Tick(phase, mission.airborne[vehicles], np.ones(4, bool)[vehicles], heard))
            dropped += sum(event.kind == "corrupt_frame" for event in out.events)
    assert dropped >= 4 * 300
