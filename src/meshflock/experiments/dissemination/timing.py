"""How fast the batched environment steps, and how fast the shipped network decides."""

from collections.abc import Callable
from functools import partial

import torch

from meshflock.core.bundled import MODELS
from meshflock.core.stopwatch import Stopwatch
from meshflock.dissemination.episodes import Episodes
from meshflock.dissemination.gnn import broadcasting
from meshflock.dissemination.observation import observe
from meshflock.dissemination.policy import Knowledge
from meshflock.experiments.dissemination.trials import Setting, Trials, polling
from meshflock.experiments.study import Table
from meshflock.training.dissemination.export import read_policy
from meshflock.training.dissemination.network import logits_of

_BATCH, _SLOTS, _REPEATS = 32, 60, 5


def _slots_a_second(trials: Trials, setting: Setting) -> float:
    episodes = Episodes(trials.cases(setting, "timing", _BATCH), setting.payload)
    policy, slots = polling("mst", episodes, setting), 0
    with Stopwatch() as watch:
        for _ in range(_SLOTS):
            slots += int(episodes.running.sum())
            observe(episodes.tables, episodes.phase, episodes.active)
            episodes.follow(policy)
            episodes.follow(policy)
    return slots / watch.seconds


def _microseconds(work: Callable[[], object], times: int) -> float:
    watches = [Stopwatch() for _ in range(_REPEATS)]
    for watch in watches:
        with watch:
            for _ in range(times):
                work()
    return 1e6 * min(watch.seconds for watch in watches) / times


def timing(trials: Trials) -> list[Table]:
    stepping = Table("The batched environment", ["UAVs", "slots a second"])
    stepping.method = (
        f"{_BATCH} episodes under the MST baseline for {_SLOTS} slots, with every UAV's observation in each; "
        f"one core, the best of {_REPEATS}."
    )
    for uavs in 20, 40, 80:
        stepping.rows.append([uavs, max(_slots_a_second(trials, Setting(uavs, 5)) for _ in range(_REPEATS))])

    torch.set_num_threads(1)
    episodes, policy = Episodes(trials.cases(Setting(80, 5), "timing", 1), "bundle"), broadcasting(Knowledge(80))
    eager = read_policy(MODELS / "gnn" / "gnn.safetensors")
    for _ in range(40):
        episodes.follow(policy)
    deciding = Table(
        "The network at 80 UAVs", ["decisions", "ONNX Runtime, µs", "eager PyTorch Geometric, µs", "ratio"]
    )
    deciding.method = "The network alone, on tables 20 slots into an episode; one core."
    busiest = episodes.tables.own["rows"].argsort()[-1:]
    for name, some, times in ("the fullest table's", busiest, 40), ("all 80 at once", episodes.active, 5):
        graphs = observe(episodes.tables, episodes.phase, some)
        with torch.inference_mode():
            ours, theirs = (
                _microseconds(partial(f, graphs), times) for f in (policy.network, partial(logits_of, eager))
            )
        deciding.rows.append([name, ours, theirs, theirs / ours])
    return [stepping, deciding]
