"""Short runs of training, from nothing to an exported network."""

from collections.abc import Iterator

from meshflock.experiments.timings.feature import Feature, Setting, command, importing

_LIBRARIES = "torch_geometric, onnxscript"


def features(setting: Setting) -> Iterator[Feature]:
    rounds = "--imitation-rounds", 1, "--ppo-rounds", 1
    for name, episodes, options in ("dissemination", (4, 80), rounds), ("healing", (20, 500), ()):
        for count in setting.sizes(*episodes):
            arguments = "train", name, *options, "--episodes", count, "--seed", setting.seed
            run = command(*arguments, "--out", setting.folder / f"{name}-{count}")
            yield Feature(f"train {name}, {count} episodes", *importing(_LIBRARIES), command=run, long=True)
