import numpy as np
import pytest

from meshflock.core.graph import clusters
from meshflock.healing.baselines import reactive
from meshflock.healing.baselines.catalog import REACTIVE, prepared
from meshflock.healing.baselines.flight import Incident, fly, straight_to
from meshflock.scenario.damage import Arena, split_case

BOX = np.array([(0, 0, 0), (500, 500, 100)], float)


def struck(seed, corner=(0, 0, 0)):
    positions, lost = split_case(Arena.usual(50), "scattered", 25, seed, "tuning")
    return Incident(positions + corner, lost, 120.0, BOX + corner)


def placed(*points):
    return Incident(np.array(points, float), np.zeros(len(points), bool), 120.0, BOX)


@pytest.mark.parametrize("name", REACTIVE)
def test_a_reactive_baseline_connects_at_one_metre_a_step_wherever_the_box_is(name):
    for seed in range(3):
        incident = struck(seed, corner=(-3000, 700, 20))
        flight = fly(incident, prepared(name, incident))
        assert flight.connected
        assert min(flight.clusters[:-1]) > 1
        assert flight.flown_m.max() == pytest.approx(flight.steps)


def test_sidr_joins_clusters_on_different_diagonals_and_keeps_their_shape():
    incident = placed((0, 500, 50), (30, 480, 50), (500, 0, 50))
    flight = fly(incident, prepared("sidr", incident))
    assert flight.connected
    assert flight.places[1] - flight.places[0] == pytest.approx([30, -20, 0])


def test_hero_heads_mostly_for_the_lost_neighbour():
    incident = Incident(np.array([(0, 0, 0), (0, 100, 0), (400, 0, 0)], float), np.arange(3) == 1, 120.0, BOX)
    moves = reactive.hero(incident, local_share=0.8)(incident.starts, np.arange(2)) - incident.starts
    assert moves == pytest.approx(np.array([np.array([0.2, 0.8, 0]) / np.hypot(0.2, 0.8), (-1, 0, 0)]))


def test_morphica_matches_its_rule_written_out_for_each_uav():
    def saturated(vector):
        return vector * min(1, 120 / np.linalg.norm(vector))

    incident = struck(0)
    places, centre = incident.starts, incident.centre
    labels = clusters(places, 120.0)
    moves = reactive.morphica(incident, rest_share=100 / 120)(places, labels) - places
    spreading = 0
    for place, label, move in zip(places, labels, moves, strict=True):
        members = places[labels == label]
        depths, pull = np.linalg.norm(centre - members, axis=1), centre - members.mean(axis=0)
        force = min(1, np.median(depths) / np.linalg.norm(pull)) * saturated(pull)
        if (members[depths.argmin()] == place).all():
            force += len(members) / 50 * saturated(centre - place)
        near = sorted(
            (other - place for other in members if 0 < np.linalg.norm(other - place) < 100), key=np.linalg.norm
        )
        if len(near) >= 2:
            bearings = np.sort([np.arctan2(y, x) for x, y, _ in near])
            gaps = np.diff(bearings, append=bearings[0] + 2 * np.pi)
            if (gate := gaps.max() / np.pi - 1) >= 0.01:
                slack, angle = 1 - np.linalg.norm(near[:3], axis=1).mean() / 100, (bearings + gaps / 2)[gaps.argmax()]
                force += 120 * gate * slack * np.array([np.cos(angle), np.sin(angle), 0])
                spreading += 1
        assert move == pytest.approx(force / np.linalg.norm(force))
    assert spreading


def test_a_flight_that_ends_split_has_failed():
    incident = placed((0, 0, 0), (500, 0, 0))
    flight = fly(incident, lambda: straight_to(incident.starts + np.array([0, 10.5, 0]), 1.0))
    assert (flight.connected, flight.steps) == (False, 11)


def test_uavs_that_pass_within_one_step_break_the_separation():
    incident = placed((0, 0, 0), (10, 1, 0), (500, 0, 0))
    swapped = incident.starts + np.array([(10, 0, 0), (-10, 0, 0), (0, 0, 0)])
    kept = [fly(incident, lambda: straight_to(swapped, 10.0), separation).separation_kept for separation in (1, 1.1)]
    assert kept == [True, False]


@pytest.mark.parametrize("name", ["gcn-2017", "cr-mgc", "gdr-ts"])
def test_training_beats_the_first_iterate_and_repeats(name, monkeypatch):
    trained = pytest.importorskip("meshflock.healing.baselines.trained")
    incident = struck(1, corner=(-3000, 700, 20))
    monkeypatch.setattr(trained, "GCN_WIDTHS", (3, 64, 64, 3))
    monkeypatch.setattr(trained, "META_EPISODES", 5)

    def longest(iterations):
        monkeypatch.setattr(trained, "GCN_ITERATIONS", iterations)
        monkeypatch.setattr(trained, "GAT_ITERATIONS", iterations)
        steer, places = prepared(name, incident)(), incident.starts
        for _ in range(incident.step_limit):
            places = steer(places, None)
        assert ((incident.box[0] <= places) & (places <= incident.box[1])).all()
        return np.linalg.norm(places - incident.starts, axis=1).max()

    assert longest(1) > longest(150) == longest(150)
    trained.meta_start.cache_clear()
