"""The run as standard ROS 2 messages: all of it for `run.mcap`, or the latest for live displays."""

import functools
import heapq
import struct
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain, pairwise
from operator import attrgetter
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from mcap.writer import Writer

from meshflock.core.arrays import Floats
from meshflock.results import markers
from meshflock.results.cdr import Cdr
from meshflock.results.messages import LEVEL, TYPES, Time, encode, message_type
from meshflock.results.recording import Milestone, Recording, Sample, Score
from meshflock.results.ros_names import WORLD_FRAME, body_frame
from meshflock.results.thinning import drawn_samples
from meshflock.scenario.limits import MAX_UAVS
from meshflock.scenario.scenario import Scenario

# What has not changed is sent again this often, for viewers that join late and for tf2's ten-second buffer.
REFRESH_S = 2.0
TOUR_S = 90.0
"""How far back a relay's waypoints are drawn."""
SITE_FRAME = "site"
"""The middle of the formation as it started, for a camera to look at."""

Log = message_type("rcl_interfaces/msg/Log")
Number = message_type("std_msgs/msg/Float64")

TOPICS: dict[str, str] = {
    "/tf": "tf2_msgs/msg/TFMessage",
    **{
        f"/meshflock/{name}": "visualization_msgs/msg/MarkerArray"
        for name in ("swarm", "links", "holdings", "tours", "scenery")
    },
    "/meshflock/milestones": Log.__msgtype__,
    **{
        f"/meshflock/{name}": Number.__msgtype__
        for name in ("clusters", "progress", "accuracy", "worst_device_accuracy")
    },
}
"""Each one's type."""

_TIME = attrgetter("t")


class Entry(NamedTuple):
    t: float
    topic: str
    data: bytes
    """The message, in CDR."""

    @property
    def type(self) -> str:
        return TOPICS[self.topic]


def write_bag(file: BinaryIO, recording: Recording) -> None:
    writer = Writer(file)
    writer.start(profile="ros2")
    schemas: dict[str, int] = {}
    channels: dict[str, int] = {}
    pictures = _Pictures(recording.scenario)
    streams = (
        _transforms(recording),
        chain.from_iterable(pictures.at(sample, recording.samples) for sample in drawn_samples(recording)),
        _milestones(recording.milestones),
        _figures(recording.scenario, recording.samples),
        _scores(recording.scores),
    )
    for entry in heapq.merge(*streams, key=_TIME):
        if entry.type not in schemas:
            definition, _ = TYPES.generate_msgdef(entry.type, ros_version=2)
            schemas[entry.type] = writer.register_schema(entry.type, "ros2msg", definition.encode())
        if entry.topic not in channels:
            # rosbag2 looks these two up; with no profile on offer it plays with its default quality of service.
            metadata = {"offered_qos_profiles": "", "topic_type_hash": TYPES.hash_rihs01(entry.type)}
            channels[entry.topic] = writer.register_channel(entry.topic, "cdr", schemas[entry.type], metadata)
        time = _nanoseconds(entry.t)
        writer.add_message(channels[entry.topic], log_time=time, data=entry.data, publish_time=time)
    writer.finish()  # type: ignore[no-untyped-call]


class Feed:
    """What the bag will hold, while the run goes on, but for the vehicles' transforms: their own nodes send those."""

    def __init__(self, scenario: Scenario) -> None:
        self._pictures = _Pictures(scenario)
        self._milestones = self._scores = 0

    def news(self, recording: Recording) -> list[Entry]:
        """The entries for the latest sample, and for the milestones and scores since the last call."""
        milestones, scores = recording.milestones[self._milestones :], recording.scores[self._scores :]
        self._milestones, self._scores = len(recording.milestones), len(recording.scores)
        return [
            *self._pictures.at(recording.samples[-1], recording.samples),
            *_milestones(milestones),
            *_figures(recording.scenario, recording.samples[-1:]),
            *_scores(scores),
        ]


class _Pictures:
    """Draws a picture anew only when what it shows has changed."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._shown: dict[str, tuple[Hashable, Entry]] = {}
        self._tour, self._toured = deque[Sample](), 0

    def at(self, sample: Sample, samples: Sequence[Sample]) -> Iterator[Entry]:
        for topic, state, draw in self._layers(sample, samples):
            shown, entry = self._shown.get(topic, (None, None))
            if entry is None or state != shown:
                entry = Entry(sample.t, topic, draw())
            elif sample.t >= entry.t + REFRESH_S:
                entry = entry._replace(t=sample.t)
            else:
                continue
            self._shown[topic] = state, entry
            yield entry

    def _layers(self, sample: Sample, samples: Sequence[Sample]) -> Iterator[tuple[str, Hashable, Callable[[], bytes]]]:
        scenario, in_mesh = self._scenario, sample.cluster >= 0
        mesh = sample.positions[in_mesh].tobytes(), sample.cluster.tobytes()
        fates = sample.setpoints[in_mesh].tobytes(), sample.alive.tobytes(), sample.believed_lost.tobytes()
        # A schedule repeats, so who beacons with whom outlasts the phases.
        _, firsts, turns = np.unique(sample.beacon_phase, return_index=True, return_inverse=True)
        site = scenario.formation.positions.mean(axis=0, keepdims=True)
        yield "/tf", sample.t // REFRESH_S, lambda: _placed(sample.t, [SITE_FRAME], site)
        yield "/meshflock/scenery", (), lambda: markers.scenery(scenario)
        yield "/meshflock/swarm", (mesh, fates), lambda: markers.swarm(scenario, sample)
        yield "/meshflock/links", (mesh, firsts[turns].tobytes()), lambda: markers.mesh(scenario, sample)
        if scenario.files:
            yield "/meshflock/holdings", (mesh, sample.progress.tobytes()), lambda: markers.holdings(scenario, sample)
        if scenario.devices:
            relays = sample.positions[~in_mesh].tobytes(), sample.setpoints[~in_mesh].tobytes(), sample.alive.tobytes()
            yield "/meshflock/tours", relays, lambda: markers.tours(self._recent(sample.t, samples))

    def _recent(self, t: float, samples: Sequence[Sample]) -> Sequence[Sample]:
        while self._toured < len(samples) and (sample := samples[self._toured]).t <= t:
            self._tour.append(sample)
            self._toured += 1
            while self._tour[0].t <= sample.t - TOUR_S:
                self._tour.popleft()
        return self._tour


def _transforms(recording: Recording) -> Iterator[Entry]:
    frames = [body_frame(row, name) for row, name in enumerate(recording.scenario.vehicle_ids)]
    samples, due = recording.samples, 0.0
    before = samples[0]
    for sample, after in pairwise(chain(samples, samples[-1:])):
        if refresh := sample.t >= due or after.t == sample.t:
            due = sample.t + REFRESH_S
        # Both ends of a move are sent, or viewers would interpolate it from the last refresh.
        moves = ((before.positions != sample.positions) | (after.positions != sample.positions)).any(axis=1)
        if rows := (sample.alive & (refresh | moves)).nonzero()[0].tolist():
            yield Entry(sample.t, "/tf", _placed(sample.t, [frames[row] for row in rows], sample.positions[rows]))
        before = sample


def _placed(t: float, frames: Sequence[str], places: Floats) -> bytes:
    """A TFMessage."""
    stamp, cdr = divmod(_nanoseconds(t), 10**9), Cdr()
    packed = struct.pack("<2i", *stamp)
    poses = np.column_stack((places, np.tile(LEVEL, (len(places), 1)))).astype("<f8")
    cdr.numbers("I", len(frames))
    cdr.header(WORLD_FRAME, *stamp)
    cdr.text(frames[0])
    cdr.aligned(8, poses[0].tobytes())
    rest = zip(frames[1:], poses[1:].view(f"V{poses[0].nbytes}").ravel().tolist(), strict=True)
    cdr.aligned(8, b"".join([packed + _frame_names(frame) + pose for frame, pose in rest]))
    return cdr.message


@functools.lru_cache(2 * MAX_UAVS)
def _frame_names(child: str) -> bytes:
    """What lies between a transform's stamp and its pose. It is the same in all but a message's first."""
    cdr = Cdr()
    cdr.text(WORLD_FRAME)
    cdr.text(child)
    cdr.aligned(8, b"")
    return cdr.fields


def _milestones(milestones: Sequence[Milestone]) -> Iterator[Entry]:
    for milestone in milestones:
        level = Log.WARN if milestone.kind in ("strike", "warning") else Log.INFO
        log = Log(_stamp(milestone.t), level, milestone.kind, milestone.text, file="", function="", line=0)
        yield _entry(milestone.t, "/meshflock/milestones", log)


def _figures(scenario: Scenario, samples: Sequence[Sample]) -> Iterator[Entry]:
    for sample in samples:
        survivors = sample.cluster >= 0
        yield _entry(sample.t, "/meshflock/clusters", Number(float(sample.cluster.max() + 1)))
        if scenario.files and survivors.any():
            yield _entry(sample.t, "/meshflock/progress", Number(sample.progress[survivors].mean()))


def _scores(scores: Sequence[Score]) -> Iterator[Entry]:
    for score in scores:
        yield _entry(score.t, "/meshflock/accuracy", Number(score.accuracy))
        yield _entry(score.t, "/meshflock/worst_device_accuracy", Number(score.worst_device_accuracy))


def _entry(t: float, topic: str, message: Any) -> Entry:
    return Entry(t, topic, encode(message))


def _nanoseconds(t: float) -> int:
    return round(t * 1e9)


def _stamp(t: float) -> Any:
    return Time(*divmod(_nanoseconds(t), 10**9))
