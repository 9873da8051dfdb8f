import zlib

import numpy as np
import pytest

from meshflock.healing.addiff.broadcast import OUTPUT_WEIGHTS, STEP, decode, encode, representable
from meshflock.healing.addiff.planner import meta_adapted


@pytest.fixture(scope="module")
def start():
    return meta_adapted.library.start(100)


def changed(start, spread):
    return start + np.random.default_rng(0).normal(0, spread, len(start)).astype(np.float32)


@pytest.mark.parametrize("spread", [0.0, 0.01, 0.1, 100.0])
def test_any_weights_fit_in_30_kb_and_arrive_as_the_station_judged_them(start, spread):
    sent = representable(start, changed(start, spread))
    message = encode(start, sent)
    assert len(message) < 30_000
    assert np.array_equal(decode(start, message), sent)


def test_small_changes_are_kept_to_half_a_step_and_the_output_layer_exactly(start):
    weights = changed(start, 0.01)
    errors = np.abs(decode(start, encode(start, weights)) - weights)
    assert errors.max() <= 0.501 * STEP
    assert not errors[-OUTPUT_WEIGHTS:].any()


def test_cut_padded_and_corrupted_messages_are_refused(start):
    rng, message = np.random.default_rng(1), encode(start, changed(start, 0.01))
    wrong = [message[:size] for size in (0, 1, 5, 6, 900, len(message) - 1)]
    wrong += [message + b"\0", message[:5] + zlib.compress(bytes(10**6)), message[:5] + zlib.compress(b"short")]
    for place in [*range(6), *rng.integers(7, len(message) - 5, 100)]:
        wrong.append(message[:place] + bytes([message[place] ^ 0x55]) + message[place + 1 :])
    for each in wrong:
        with pytest.raises(ValueError, match="weights"):
            decode(start, each)


def test_weights_from_another_start_or_not_finite_are_refused(start):
    with pytest.raises(ValueError, match="same library"):
        decode(changed(start, 1e-3), encode(start, start))
    with pytest.raises(ValueError, match="not finite"):
        decode(start, encode(start, np.append(start[:-1], np.float32("nan"))))
