import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meshflock.radio.learning_links import LearningLinks
from meshflock.relay.mixing import consensus_error, mix_models, mixing_rate, mixing_weights
from relay.layouts import clusters


def matrix(weights):
    return weights + np.diag(1 - weights.sum(axis=1))


def random_links(draws, devices, carriers):
    upper = np.triu(draws.random((devices, devices)) < draws.random(), 1)
    return upper | upper.T, draws.random((carriers, devices)) < draws.random()


def test_the_weights_of_a_path_are_metropolis_hastings():
    linked = np.eye(3, k=1, dtype=bool) | np.eye(3, k=-1, dtype=bool)
    assert 3 * matrix(mixing_weights(linked, linked[:0], 0.0)) == pytest.approx(
        np.array([[2, 1, 0], [1, 1, 1], [0, 1, 2]])
    )


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.integers(1, 30), st.integers(0, 3), st.floats(1, 40))
def test_averaging_is_convex_and_keeps_the_mean_in_which_carriers_have_their_mass(seed, devices, carriers, mass):
    mixing = matrix(mixing_weights(*random_links(np.random.default_rng(seed), devices, carriers), mass))
    masses = np.array([1] * devices + [mass] * carriers)
    assert mixing.min() >= -1e-12
    assert masses @ mixing == pytest.approx(masses)


def test_the_kernel_applies_the_matrix_chunk_by_chunk_and_feeds_the_drift():
    draws = np.random.default_rng(0)
    weights, before = mixing_weights(*random_links(draws, 11, 0), 0.0), draws.normal(size=(11, 10)).astype(np.float32)
    heard, models, drifts = draws.random((11, 11, 3)) < 0.7, before.copy(), np.zeros_like(before)
    mix_models(models, drifts, 0.25, models, weights, heard, 4)
    expected = np.hstack([matrix(weights * heard[..., k]) @ before[:, 4 * k : 4 * k + 4] for k in range(3)])
    assert models == pytest.approx(expected, abs=1e-5)
    assert drifts == pytest.approx(0.25 * (expected - before), abs=1e-5)


def test_the_mixing_rate_is_that_of_the_products_second_singular_value():
    links, track = LearningLinks(clusters((0, 0), (23, 0)).positions), np.tile([12.0, 1, 10], (30, 1, 1))
    product = np.eye(6)
    for number, relays in enumerate(track):
        linked, air = links.draw(4, number, relays)
        product = matrix(mixing_weights(linked, air[:0], 0.0)) @ product
    assert mixing_rate(links, track, 4) == pytest.approx(-np.log(np.linalg.svd(product)[1][1]) / 30, rel=1e-3)
    assert mixing_rate(links, track + 500, 4) == pytest.approx(0, abs=1e-9)


def test_the_consensus_error_does_not_shrink_with_the_size_of_the_model():
    assert [consensus_error(np.repeat(np.float32([[1], [-1]]), size, axis=1)) for size in (1, 1000)] == [1, 1]
