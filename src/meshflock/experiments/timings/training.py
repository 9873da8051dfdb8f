"""Short runs of training."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from meshflock.core.extras import require_training
from meshflock.experiments.timings.feature import Feature, command, importing, timed
from meshflock.experiments.timings.setting import Setting
from meshflock.training.dissemination.settings import Settings

_LIBRARIES = "torch_geometric", "onnxscript"


def features(setting: Setting) -> Iterator[Feature]:
    for episodes in setting.sizes(2, 16):
        work = partial(_round, Settings(episodes=episodes, varied=False, seed=setting.seed))
        name = f"imitation round, {episodes} episodes"
        yield Feature(name, "its PyTorch operators", cache(partial(_operators_s, work)), timed(work), long=episodes > 2)
    rounds = "--paper", "--imitation-rounds", 1, "--ppo-rounds", 1
    limit, bare = importing(", ".join(_LIBRARIES))
    bare = cache(bare)
    for name, sizes, options in ("dissemination", [2], rounds), ("healing", setting.sizes(20, 200), ()):
        for episodes in sizes:
            out = setting.folder / f"{name}-{episodes}"
            run = command("train", name, *options, "--episodes", episodes, "--seed", setting.seed, "--out", out)
            yield Feature(f"train {name}, {episodes} episodes", limit, bare, command=run, long=True)


def _round(settings: Settings) -> None:
    require_training("training", *_LIBRARIES)
    from meshflock.training.dissemination.trainer import Trainer

    Trainer(settings).round(0)


def _operators_s(work: Callable[[], object]) -> float:
    from torch.autograd.profiler import profile

    with profile() as profiler:  # type: ignore[no-untyped-call]
        work()
    return float(profiler.self_cpu_time_total) / 1e6
