"""Scenarios written in place, flights that can be listened to, and what must hold of every flight."""

import random
from pathlib import Path

import numpy as np
import shapely
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist

from meshflock.radio.frames import unwrap
from meshflock.scenario.load import resolve
from meshflock.scenario.settings import Settings
from meshflock.sim.embedded import Hosts
from meshflock.sim.mission import Result
from meshflock.sim.world import World


def chain(count, spacing=90.0):
    """UAVs 0, 1, ... in a line that bends a little, each in range of the next alone."""
    return {"positions": {str(k): [spacing * k, 7.0 * (k % 3), 30.0 + k % 2] for k in range(count)}}


def scenario(formation, swarm=None, **sections):
    return resolve(Settings.model_validate({"swarm": {"formation": formation, **(swarm or {})}, **sections}), Path())


def files(folder, *holders, size=5000, **entry):
    """A `disseminate` section with a file of random bytes on each holder."""
    for holder in holders:
        (folder / f"from-{holder}.bin").write_bytes(random.Random(holder).randbytes(size))
    return {"files": [{"path": folder / f"from-{holder}.bin", "holder": holder, **entry} for holder in holders]}


def fly(mission, swarm_batches=1, carries=lambda phase, channel, frame: True):
    """As `mission.run` flies it, but every frame is shown to `carries`, and sent only if that returns true."""
    world = World(mission)
    hosts = Hosts(world, world.batches(swarm_batches))

    def step(batch, tick):
        out = hosts[batch].step(tick)
        out.sent = [each for each in out.sent if carries(tick.phase, each.channel, unwrap(each.frame))]
        return out

    world.fly(list(hosts), lambda ticks: {batch: step(batch, tick) for batch, tick in ticks.items()})
    return Result(world.referee.summary("sim", 0.0, world.air), world.referee.recording)


def tracks(result):
    return np.array([sample.positions for sample in result.recording.samples])


def require_safe(result):
    """Replay the samples against the scenario as the user wrote it."""
    mission, samples = result.recording.scenario, result.recording.samples
    count, settings = len(mission.formation), mission.settings
    fence = settings.safety.fence and shapely.Polygon(settings.safety.fence).buffer(1e-6)
    no_fly = shapely.union_all([shapely.Polygon(zone).buffer(-1e-6) for zone in settings.safety.no_fly])
    for before, now in zip([samples[0], *samples], samples, strict=False):
        if now is not samples[0] and np.array_equal(before.positions, now.positions):
            continue
        swarm, took_s = now.positions[:count][now.alive[:count]], now.t - before.t
        assert pdist(now.positions[now.alive]).min(initial=np.inf) >= mission.separation_m - 1e-6, now.t
        speeds = mission.fleet.speeds_m_s + settings.swarm.position_error_m / 10
        assert (np.linalg.norm(now.positions - before.positions, axis=1)[:count] <= speeds * took_s + 1e-6).all(), now.t
        assert (swarm[:, 2] <= mission.ceiling_m + 1e-6).all(), now.t
        assert mission.takeoff_m or (swarm[:, 2] >= mission.floor_m - 1e-6).all(), now.t
        assert not fence or shapely.contains_xy(fence, swarm[:, :2]).all(), now.t
        assert not shapely.contains_xy(no_fly, swarm[:, :2]).any(), now.t


def require_healed(result):
    summary, last = result.summary, result.recording.samples[-1]
    assert summary.ok, summary.reasons
    assert summary.believed_lost == summary.heal.destroyed
    rows = np.flatnonzero(last.alive[: len(result.recording.scenario.formation)])
    places, ranges = last.positions[rows], result.recording.scenario.fleet.ranges_m[rows]
    linked = np.linalg.norm(places[:, None] - places, axis=2) <= np.minimum.outer(ranges, ranges) + 1e-9
    assert connected_components(linked)[0] == 1
    require_safe(result)
