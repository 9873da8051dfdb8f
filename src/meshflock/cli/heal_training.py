"""The commands that train AdDiff-GT and measure what the training is worth."""

from pathlib import Path
from typing import Annotated

import typer

from meshflock.cli.apps import bench, train
from meshflock.cli.common import AsJson, Out, Overwrite, Seed, finish, new_folder
from meshflock.cli.workers import Address, TrainingWorkers
from meshflock.core.extras import require_training


@train.command("healing")
def train_healing(
    episodes: Annotated[
        int, typer.Option(metavar="N", min=1, help="Episodes on all sizes. Each band then gets 6% as many.")
    ] = 30_000,
    device: Annotated[str, typer.Option(metavar="NAME", help="PyTorch's device: cpu, cuda or cuda:1, say.")] = "cpu",
    batch: Annotated[
        int, typer.Option(metavar="N", min=1, max=4096, help="Pairs of scenarios an episode, which workers share.")
    ] = 1,
    workers: TrainingWorkers = None,
    address: Address = None,
    seed: Seed = 0,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Meta-learn AdDiff-GT's library of starting weights. To resume, give the same --out again."""
    require_training("training AdDiff-GT", "torch_geometric", "onnxscript", "tensorboard")
    from meshflock.cli.progress import progress_bars
    from meshflock.core.folders import claimed
    from meshflock.core.workers.choice import workers_if_asked
    from meshflock.training.healing import meta

    folder: Path = (out or new_folder("train-healing")).resolve()
    with workers_if_asked(workers, address) as pool, claimed(folder), progress_bars() as progress:
        typer.echo(f"Training in {folder}. For the curves, run: tensorboard --logdir {folder}", err=True)
        meta.train(folder, episodes, seed, device, progress, batch, pool)
    finish(as_json, {"library": str(folder)}, [f"To fly it, set heal.method to addiff-gt and heal.weights to {folder}"])


@bench.command("adaptation")
def bench_adaptation(
    uavs: Annotated[int, typer.Option(metavar="N", help="The swarm's size before the damage.")] = 200,
    cases: Annotated[int, typer.Option(metavar="N", min=1, max=100_000, help="For each kind of damage.")] = 60,
    seed: Seed = 0,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Compare AdDiff-GT's meta-learned start with a random one, and count repairs under a mission's rules."""
    from meshflock.healing.addiff.planner import meta_adapted

    meta_adapted.require_adaptation()
    from meshflock.cli.studies import run_study
    from meshflock.experiments.healing.adaptation import study
    from meshflock.experiments.healing.trials import Design

    design = Design.checked([uavs], ["addiff-gt"], ["scattered", "crater"], [25, 50, 75], cases, cases, seed)
    run_study("adaptation", lambda progress: study(design, progress), out, overwrite, as_json)
