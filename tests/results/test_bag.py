import io
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory

from meshflock.results.bag import REFRESH_S, SITE_FRAME, TOPICS, Feed, write_bag
from meshflock.results.markers import SINR_COLOURS
from meshflock.results.recording import Recording
from meshflock.results.ros_names import body_frame
from meshflock.scenario.load import resolve
from meshflock.scenario.settings import Settings
from meshflock.sim.mission import run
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
        times, *axes = np.array(tracks[body_frame(row, name)]).T
        living = [sample for sample in recording.samples if sample.alive[row]]
        assert np.diff(times).max() <= REFRESH_S
        assert times[-1] <= living[-1].t
        for sample in living:
            assert [np.interp(sample.t, times, axis) for axis in axes] == pytest.approx(sample.positions[row])


def test_markers_follow_the_strike_and_the_healing(recording, topics):
    whole, struck, flying, healed = (markers_at(topics["/meshflock/swarm"], t) for t in (0, 4, 9, 20))
    assert {name: len(marker.points) for name, marker in whole.items()} == {"uavs": 15}
    assert struck.keys() == {"uavs", "lost_unnoticed"}
    assert len({(colour.r, colour.g) for colour in struck["uavs"].colors}) == 2
    assert flying.keys() == {"uavs", "lost", "targets", "paths"}
    assert healed.keys() == {"uavs", "lost"}
    last = recording.samples[-1]
    for marker in (flying["targets"], healed["uavs"]):
        assert [xyz(point) for point in marker.points] == last.positions[last.cluster >= 0].tolist()


def colour_steps(marker):
    codes = ["#" + bytes(round(255 * part) for part in (each.r, each.g, each.b)).hex() for each in marker.colors]
    return [SINR_COLOURS.index(code) for code in codes]


@pytest.mark.parametrize(
    ("phases", "steps"),
    [
        # Alone, at 2/3 of the range: 1 + 3.5 dB.
        ([-1, -1, -1, -1], [2, 2, 2, 2, 2, 2]),
        ([0, 4, 8, 12], [2, 2, 2, 2, 2, 2]),
        # With the other end of the chain sending from twice as far: 2.2 dB.
        ([0, 4, 8, 0], [2, 1, 2, 2, 1, 2]),
        # Both neighbours of the second send at once, and the third reaches the last against a far one: 3.3 dB.
        ([0, 4, 0, 8], [2, 0, 0, 2, 2, 2]),
        # A sender is deaf.
        ([0, 0, 4, 8], [0, 0, 2, 1, 2, 2]),
    ],
)
def test_each_end_of_a_link_has_the_colour_of_the_sinr_there(phases, steps):
    chain = made_up(("a", "b", "c", "d"), columns=4, lost=[], relay=False)[0]
    chain.samples = [chain.samples[0]._replace(beacon_phase=np.array(phases))]
    links = markers_at(decoded(chain)["/meshflock/links"], 0)["links"]
    assert [point.x for point in links.points] == [0, 80, 80, 160, 160, 240]
    assert colour_steps(links) == steps


def test_a_missions_links_show_the_interference_of_its_schedule():
    settings = {"swarm": {"formation": {"grid": [12, 1], "spacing_m": 80}}, "stay_s": 3}
    recording = run(resolve(Settings.model_validate(settings), Path())).recording
    shown = decoded(recording)["/meshflock/links"]
    assert set(colour_steps(markers_at(shown, 0)["links"])) <= {1, 2}
    assert set(colour_steps(markers_at(shown, 3)["links"])) == {1, 2}


def test_each_uavs_bar_is_filled_as_far_as_it_holds_the_data(recording, topics):
    sample = recording.samples[10]
    bars, living = markers_at(topics["/meshflock/holdings"], sample.t), sample.cluster >= 0
    held, lacking = (np.array([xyz(point) for point in bars[name].points]) for name in ("held", "lacking"))
    assert held[::2, :2] == pytest.approx(sample.positions[living, :2])
    assert (held[1::2, 2] - held[::2, 2]) / (lacking[1::2, 2] - held[::2, 2]) == pytest.approx(sample.progress[living])
    assert markers_at(topics["/meshflock/holdings"], 20).keys() == {"held"}


def test_the_relay_is_drawn_with_its_recent_waypoints():
    recording = made_up(duration=100)[0]
    shown = markers_at(decoded(recording)["/meshflock/tours"], 100)
    assert [xyz(point) for point in shown["relays"].points] == [recording.samples[-1].positions[-1].tolist()]
    ends = [xyz(point) for point in shown["tours"].points[1::2]]
    assert ends == [sample.setpoints[-1].tolist() for sample in recording.samples if sample.t > 10.5]


def test_the_live_feed_gives_the_bags_own_messages(recording):
    feed, live = Feed(recording.scenario), []
    for count, sample in enumerate(recording.samples, 1):
        milestones, scores = ([x for x in xs if x.t <= sample.t] for xs in (recording.milestones, recording.scores))
        live += feed.news(Recording(recording.scenario, recording.samples[:count], milestones, scores))
    stored = [
        (record.log_time / 1e9, channel.topic, record.data)
        for _, channel, record in reader(recording).iter_messages()
        if channel.topic != "/tf" or SITE_FRAME.encode() in record.data
    ]
    assert sorted(live) == sorted(stored)
    assert {entry.topic for entry in live} == TOPICS.keys()


def test_scenery_milestones_and_figures(recording, topics):
    scenery = markers_at(topics["/meshflock/scenery"], 0)
    assert [xyz(point) for point in scenery["devices"].points] == recording.scenario.devices.positions.tolist()
    assert [xyz(point) for point in scenery["walls"].points] == [[45, 15, 0], [45, 50, 0]]
    assert len(scenery["fence"].points) == 5
    assert [(t, log.name, log.msg) for t, log in topics["/meshflock/milestones"]] == recording.milestones
    assert {message.data for _, message in topics["/meshflock/clusters"]} == {1, 2}
    assert [topics["/meshflock/progress"][end][1].data for end in (0, -1)] == [0, 1]
    assert [(t, m.data) for t, m in topics["/meshflock/accuracy"]] == [(s.t, s.accuracy) for s in recording.scores]


def test_any_id_gets_a_safe_frame_of_its_own():
    ids = ("map", "/a", "a b", "a_b", "a_20_b", "-1", "无人机")
    topics = decoded(made_up(ids, lost=[6], relay=False)[0])
    frames = {item.child_frame_id for item in topics["/tf"][0][1].transforms}
    assert len(frames) == len(ids)
    assert all(re.fullmatch(r"[a-z][A-Za-z0-9_]*/base_link", frame) for frame in frames)
    assert "无人机" in topics["/meshflock/milestones"][0][1].msg


def test_a_swarm_with_no_survivors_shows_only_the_lost():
    topics = decoded(made_up(lost=range(15), relay=False)[0])
    assert markers_at(topics["/meshflock/swarm"], 20).keys() == {"lost"}
