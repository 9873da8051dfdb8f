import numpy as np

from meshflock.radio.frames import Kind
from meshflock.scenario.damage import Arena, split_case
from sim.flying import files, fly, require_healed, scenario


def test_a_large_swarm_spreads_and_heals_after_losing_two_fifths(tmp_path):
    positions, lost = split_case(Arena.usual(500), "scattered", 200, 0, "benchmark")
    mission = scenario(
        {"positions": dict(enumerate(positions.tolist()))},
        radio={"loss": 0.05},
        disseminate=files(tmp_path, *np.flatnonzero(~lost)[:2].tolist()),
        damage=[{"at_s": 1, "lost": np.flatnonzero(lost).tolist()}],
    )
    called = []

    def listen(phase, channel, frame):
        if frame.kind == Kind.CALL:
            called.append(len(frame.body) // 2)
        return True

    result = fly(mission, carries=listen)
    require_healed(result)
    assert not result.summary.heal.taken_back
    assert max(called) > 20, "the likely losses share slots"
    assert fly(mission, swarm_batches=2).summary == result.summary
