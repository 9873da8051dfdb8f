import io
import re
from collections import defaultdict

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory

from meshflock.results.bag import REFRESH_S, frame_name, write_bag
from results.made_up import made_up


def reader(recording):
    file = io.BytesIO()
    write_bag(file, recording)
    file.seek(0)
    return make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])


def decoded(recording):
    topics = defaultdict(list)
    for _, channel, record, message in reader(recording).iter_decoded_messages():
        topics[channel.topic].append((record.log_time / 1e9, message))
    return topics


def xyz(point):
    return [point.x, point.y, point.z]


def markers_at(messages, t):
    latest = [message for time, message in messages if time <= t][-1]
    return {marker.ns: marker for marker in latest.markers if marker.action == 0}


@pytest.fixture(scope="module")
def recording():
    return made_up()[0]


@pytest.fixture(scope="module")
def topics(recording):
    return decoded(recording)


def test_the_file_is_an_indexed_ros_2_bag_in_time_order(recording):
    bag = reader(recording)
    summary = bag.get_summary()
    assert bag.get_header().profile == "ros2"
    assert summary.chunk_indexes
    assert {schema.encoding for schema in summary.schemas.values()} == {"ros2msg"}
    for channel in summary.channels.values():
        assert channel.message_encoding == "cdr"
        assert channel.metadata.keys() == {"offered_qos_profiles", "topic_type_hash"}
    times = [record.log_time for *_, record in bag.iter_messages(log_time_order=False)]
    assert times == sorted(times)


def test_interpolated_transforms_give_every_true_position(recording, topics):
    tracks = defaultdict(list)
    for t, message in topics["/tf"]:
        for item in message.transforms:
            assert (item.header.frame_id, item.header.stamp.sec + item.header.stamp.nanosec / 1e9) == ("map", t)
            tracks[item.child_frame_id].append([t, *xyz(item.transform.translation)])
    for row, name in enumerate(recording.scenario.vehicle_ids):
        times, *axes = np.array(tracks[frame_name(name)]).T
        living = [sample for sample in recording.samples if sample.alive[row]]
        assert np.diff(times).max() <= REFRESH_S
        assert times[-1] <= living[-1].t
        for sample in living:
            assert [np.interp(sample.t, times, axis) for axis in axes] == pytest.approx(sample.positions[row])


def test_markers_follow_the_strike_and_the_healing(recording, topics):
    whole, struck, flying, healed = (markers_at(topics["/meshflock/swarm"], t) for t in (0, 4, 9, 20))
    assert {name: len(marker.points) for name, marker in whole.items()} == {"uavs": 15, "links": 2 * 38}
    assert struck.keys() == {"uavs", "links", "lost_unnoticed"}
    assert len({(colour.r, colour.g) for colour in struck["uavs"].colors}) == 2
    assert flying.keys() == {"uavs", "links", "lost", "targets", "paths"}
    assert healed.keys() == {"uavs", "links", "lost"}
    last = recording.samples[-1]
    for marker in (flying["targets"], healed["uavs"]):
        assert [xyz(point) for point in marker.points] == last.positions[last.cluster >= 0].tolist()


def test_scenery_milestones_and_figures(recording, topics):
    scenery = markers_at(topics["/meshflock/scenery"], 0)
    assert [xyz(point) for point in scenery["devices"].points] == recording.scenario.devices.positions.tolist()
    assert [xyz(point) for point in scenery["walls"].points] == [[45, 15, 0], [45, 50, 0]]
    assert (scenery["relay"].header.frame_id, len(scenery["fence"].points)) == ("uav_relay", 5)
    assert [(t, log.name, log.msg) for t, log in topics["/meshflock/milestones"]] == recording.milestones
    assert {message.data for _, message in topics["/meshflock/clusters"]} == {1, 2}
    assert [topics["/meshflock/progress"][end][1].data for end in (0, -1)] == [0, 1]
    assert [(t, m.data) for t, m in topics["/meshflock/accuracy"]] == [(s.t, s.accuracy) for s in recording.scores]


def test_any_id_gets_a_safe_frame_of_its_own():
    ids = ("map", "/a", "a b", "a_b", "a_20_b", "-1", "无人机")
    topics = decoded(made_up(ids, lost=[6], relay=False)[0])
    frames = {item.child_frame_id for item in topics["/tf"][0][1].transforms}
    assert len(frames - {"map"}) == len(ids)
    assert all(re.fullmatch(r"[a-z][A-Za-z0-9_]*", frame) for frame in frames)
    assert "无人机" in topics["/meshflock/milestones"][0][1].msg


def test_a_swarm_with_no_survivors_shows_only_the_lost():
    topics = decoded(made_up(lost=range(15), relay=False)[0])
    assert markers_at(topics["/meshflock/swarm"], 20).keys() == {"lost"}
