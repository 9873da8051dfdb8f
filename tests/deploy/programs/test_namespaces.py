"""The deployed programs on real networks: real interfaces, loss, partitions and SIGKILL."""

import contextlib
import json
import random
import threading
import time

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist, squareform

from deploy.programs.crew import Crew, inbox_of
from deploy.programs.switch import LINK, Switch, need_namespaces
from meshflock.deploy.field.kinematic import Kinematic
from meshflock.deploy.memory import Memory
from meshflock.deploy.programs.deployment import deploy
from sim.flying import scenario

UAVS, STATION, DESTROYED = 9, 9, 4
RANGE_M, SEPARATION_M = 40, 8
FENCE = np.array([[-5, -12], [245, -12], [245, 18], [-5, 18]])


@contextlib.contextmanager
def tracked(bundles):
    """Where the vehicles truly are, whether their programs run or not."""
    track, done = [], threading.Event()

    def watch():
        while not done.wait(0.1):
            memories, now = [Memory(bundle / "state" / "memory") for bundle in bundles], time.time()
            track.append(np.array([Kinematic.position_in(memory, now) for memory in memories]))

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield track
    finally:
        done.set()
        thread.join()


def test_a_swarm_spreads_and_heals_through_loss_partitions_and_kills(tmp_path):
    need_namespaces()
    line = {"positions": {f"u{row}": [30 * row, 3 * (row % 3), 20] for row in range(UAVS)}}
    mission = scenario(
        line,
        {"speed_m_s": 3, "separation_m": SEPARATION_M},
        radio={"range_m": RANGE_M, "phase_s": 0.02},
        safety={"fence": FENCE.tolist()},
        link=LINK,
    )
    bundles = deploy(mission, tmp_path / "bundles", drill=True, autopilot=False).bundles
    files = {f"from-{row}.bin": random.Random(row).randbytes(40_000) for row in (0, 2, 8)}
    survivors = [row for row in range(UAVS) if row != DESTROYED]

    def share(row):
        (bundles[row] / "outbox" / f"from-{row}.bin").write_bytes(files[f"from-{row}.bin"])

    def resuming_until(condition):
        def is_met(status):
            if any(machine["awaits_resume"] for machine in status["machines"]):
                crew.ask("resume")
            return condition(status) and status

        return crew.until(is_met)

    with contextlib.ExitStack() as stack:
        switch = Switch(UAVS + 1, 30, stack)
        crew = stack.enter_context(Crew(bundles, switch.inside))
        crew.start()
        crew.fly()
        track = stack.enter_context(tracked(bundles[:UAVS]))

        switch.part("mesh", range(6), range(6, UAVS))
        switch.part("ground", [7], [STATION])
        share(0), share(8)
        crew.until(lambda _: inbox_of(bundles[5]) and inbox_of(bundles[6]))
        assert (list(inbox_of(bundles[5])), list(inbox_of(bundles[6]))) == (["from-0.bin"], ["from-8.bin"])
        crew.kill(2)
        share(2)
        crew.start(2)
        switch.mend()
        switch.part("ground", [7], [STATION])

        crew.kill(DESTROYED)
        resuming_until(lambda _: np.abs(track[-1] - track[0]).max() > 1)
        mover = int(np.abs(track[-1] - track[0]).max(axis=1).argmax())
        for node in mover, STATION:
            crew.kill(node)
        crew.start(mover, STATION)
        crew.until(lambda status: status["machines"][mover]["awaits_resume"])
        resuming_until(lambda _: all(inbox_of(bundles[row]) == files for row in survivors))
        switch.mend()
        status = resuming_until(lambda now: now["machines"][DESTROYED]["lost"] and now["settled"])
        assert crew.end(STATION) == 0
        parted, lost, arrived = switch.counts(6)

    assert parted > 0
    assert lost / (lost + arrived) == pytest.approx(0.3, abs=0.05)
    assert [machine["id"] for machine in status["machines"] if machine["lost"]] == ["u4"]
    assert all(inbox_of(bundles[row]) == files for row in survivors)
    assert min(pdist(places).min() for places in track) >= SEPARATION_M - 1e-6
    assert all(((places[:, :2] >= FENCE[0]) & (places[:, :2] <= FENCE[2])).all() for places in track)
    assert connected_components(squareform(pdist(track[-1][survivors])) <= RANGE_M)[0] == 1
    [written] = bundles[STATION].glob("results/*/summary.json")
    summary = json.loads(written.read_text())
    assert (summary["ok"], summary["believed_lost"]) == (True, ["u4"]), summary["reasons"]
    assert {file["name"] for file in summary["disseminate"]["files"]} == files.keys()
