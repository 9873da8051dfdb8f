from meshflock.results.thinning import thinned
from results.made_up import made_up


def test_thinning_keeps_the_ends_and_every_change():
    samples = made_up(duration=100)[0].samples
    healed = next(sample.t for sample in samples if sample.t > 20 and sample.cluster.max() == 0)
    times = [sample.t for sample in thinned(samples, 10)]
    assert times == sorted(set(times))
    assert {0, 20, 30, healed, 100} < set(times)
    assert len(times) <= 10


def test_the_limit_holds_when_every_sample_is_a_change():
    samples = made_up(duration=100)[0].samples
    for sample in samples[::2]:
        sample.believed_lost[0] = True
    assert len(list(thinned(samples, 10))) <= 10
