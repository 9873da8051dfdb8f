"""Writes `run.mcap`: the run as standard ROS 2 messages."""

import heapq
import re
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from mcap.writer import Writer

from meshflock.results import markers
from meshflock.results.messages import LEVEL, TYPES, WORLD_FRAME, Header, Time, Vector3, encode, message_type
from meshflock.results.recording import Recording, Sample
from meshflock.results.thinning import drawn_samples

# What has not changed is sent again this often, for viewers that join late and for tf2's ten-second buffer.
REFRESH_S = 2.0

Transforms = message_type("tf2_msgs/msg/TFMessage")
TransformStamped = message_type("geometry_msgs/msg/TransformStamped")
Transform = message_type("geometry_msgs/msg/Transform")
Log = message_type("rcl_interfaces/msg/Log")
Number = message_type("std_msgs/msg/Float64")


class Entry(NamedTuple):
    t: float
    topic: str
    type: str
    data: bytes


def frame_name(vehicle_id: str) -> str:
    """A vehicle's tf frame. All but ASCII letters and digits become `_HEX_`, so different ids never share a name."""
    return "uav_" + re.sub(r"[^A-Za-z0-9]", lambda match: f"_{ord(match[0]):x}_", vehicle_id)


def write_bag(file: BinaryIO, recording: Recording) -> None:
    writer = Writer(file)
    writer.start(profile="ros2")
    schemas: dict[str, int] = {}
    channels: dict[str, int] = {}
    streams = (stream(recording) for stream in (_transforms, _pictures, _milestones, _figures, _scores))
    for entry in heapq.merge(*streams, key=lambda entry: entry.t):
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


def _transforms(recording: Recording) -> Iterator[Entry]:
    frames = [frame_name(name) for name in recording.scenario.vehicle_ids]
    samples = recording.samples
    for index, (sample, refresh) in enumerate(_with_refreshes(samples)):
        # Both ends of a move are sent, or viewers would interpolate it from the last refresh.
        around = np.array([other.positions for other in samples[max(index - 1, 0) : index + 2]])
        rows = (sample.alive & (refresh | (around != sample.positions).any(axis=(0, 2)))).nonzero()[0]
        if len(rows):
            header = Header(_stamp(sample.t), WORLD_FRAME)
            transforms = [
                TransformStamped(header, frames[row], Transform(Vector3(*position), LEVEL))
                for row, position in zip(rows.tolist(), sample.positions[rows].tolist(), strict=True)
            ]
            yield _entry(sample.t, "/tf", Transforms(transforms))


def _pictures(recording: Recording) -> Iterator[Entry]:
    scenario, count = recording.scenario, len(recording.scenario.formation)
    relay_frames = [frame_name(name) for name in scenario.vehicle_ids[count:]]
    scenery = _entry(0.0, "/meshflock/scenery", markers.scenery(scenario, relay_frames))
    drawn = None
    for sample, refresh in _with_refreshes(drawn_samples(recording)):
        state = [
            part[:count].tobytes() for part in (sample.positions, sample.setpoints, sample.alive, sample.believed_lost)
        ]
        if state != drawn:
            drawn, swarm = state, _entry(sample.t, "/meshflock/swarm", markers.swarm(scenario, sample))
            yield swarm
        elif refresh:
            yield swarm._replace(t=sample.t)
        if refresh:
            yield scenery._replace(t=sample.t)


def _milestones(recording: Recording) -> Iterator[Entry]:
    for milestone in recording.milestones:
        level = Log.WARN if milestone.kind in ("strike", "warning") else Log.INFO
        log = Log(_stamp(milestone.t), level, milestone.kind, milestone.text, file="", function="", line=0)
        yield _entry(milestone.t, "/meshflock/milestones", log)


def _figures(recording: Recording) -> Iterator[Entry]:
    for sample in recording.samples:
        survivors = sample.cluster >= 0
        yield _entry(sample.t, "/meshflock/clusters", Number(float(sample.cluster.max() + 1)))
        if recording.scenario.files and survivors.any():
            yield _entry(sample.t, "/meshflock/progress", Number(sample.progress[survivors].mean()))


def _scores(recording: Recording) -> Iterator[Entry]:
    for score in recording.scores:
        yield _entry(score.t, "/meshflock/accuracy", Number(score.accuracy))
        yield _entry(score.t, "/meshflock/worst_device_accuracy", Number(score.worst_device_accuracy))


def _with_refreshes(samples: list[Sample]) -> Iterator[tuple[Sample, bool]]:
    due = 0.0
    for sample in samples:
        refresh = sample.t >= due or sample is samples[-1]
        if refresh:
            due = sample.t + REFRESH_S
        yield sample, refresh


def _entry(t: float, topic: str, message: Any) -> Entry:
    return Entry(t, topic, message.__msgtype__, encode(message))


def _nanoseconds(t: float) -> int:
    return round(t * 1e9)


def _stamp(t: float) -> Any:
    return Time(*divmod(_nanoseconds(t), 10**9))
