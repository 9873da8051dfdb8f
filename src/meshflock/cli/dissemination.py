"""The commands about spreading data."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from meshflock.cli.apps import app, bench, train
from meshflock.cli.common import AsJson, FormationFile, Out, Overwrite, Range, Seed, finish, new_folder, split_ids
from meshflock.cli.plugin_options import Parameters, Weights, by_name
from meshflock.cli.workers import Address, TrainingWorkers
from meshflock.core.errors import InputError
from meshflock.core.extras import require_training
from meshflock.core.wording import counted
from meshflock.scenario.radio_defaults import FREE_SPACE
from meshflock.training.dissemination.settings import FIELD, Settings


@app.command()
def disseminate(
    formation: FormationFile,
    holders: Annotated[list[str], typer.Option(metavar="IDS", help="Packet k starts on the k-th id, such as 0,4,4.")],
    range_m: Range,
    payload: Annotated[
        Literal["coded", "bundle"], typer.Option(help="One coded packet a frame, or all that the sender holds.")
    ] = "coded",
    start: Annotated[Literal["known", "cold"], typer.Option(help="Whether UAVs know the formation.")] = "known",
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="The policy.", show_default="schedule; gnn if cold")
    ] = None,
    weights: Weights = None,
    radio_model: Annotated[str, typer.Option(metavar="NAME", help="An installed channel model.")] = FREE_SPACE,
    parameters: Parameters = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Spread packets to every UAV of a hovering formation, and count the slots."""
    from meshflock.dissemination.api import disseminate
    from meshflock.scenario.readers import read_formation

    ids = split_ids("--holders", holders)
    result = disseminate(
        read_formation(formation),
        ids,
        range_m,
        payload=payload,
        start=start,
        method=method,
        weights=weights,
        radio_model=radio_model,
        model_parameters=by_name("--parameter", parameters),
        seed=seed,
    )
    cost = f"{counted(result.slots, 'slot')} and {counted(sum(map(len, result.phases)), 'frame')}"
    line = f"{cost} for {counted(len(ids), 'packet')} ({result.method}, {payload})."
    finish(as_json, result.as_json(), [line], result.reason)


@train.command("dissemination")
def train_dissemination(
    out: Out = None,
    network: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="An installed policy that is a torch.nn.Module.", show_default="the GNN"),
    ] = None,
    imitation_rounds: Annotated[
        int, typer.Option(metavar="N", min=0, help="Rounds of imitating the teacher.")
    ] = Settings.imitation_rounds,
    ppo_rounds: Annotated[
        int, typer.Option(metavar="N", min=0, help="Rounds of PPO after that.")
    ] = Settings.ppo_rounds,
    episodes: Annotated[int, typer.Option(metavar="N", min=1, max=2000, help="Episodes a round.")] = Settings.episodes,
    field: Annotated[int, typer.Option(metavar="N", min=0, max=16, help="The receptive field.")] = FIELD,
    width: Annotated[int, typer.Option(metavar="N", min=1, max=1024, help="Units a layer.")] = Settings.width,
    addresses: Annotated[
        bool, typer.Option("--addresses", help="The paper's protocol: pick a receiver, which answers.")
    ] = False,
    varied: Annotated[
        bool, typer.Option("--varied/--paper", help="Swarms of all kinds, or the paper's 20 UAVs with 10 packets.")
    ] = True,
    teacher: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A policy.safetensors to imitate.", show_default="an oracle")
    ] = None,
    start: Annotated[Path | None, typer.Option(metavar="FILE", help="A policy.safetensors to go on from.")] = None,
    step: Annotated[float, typer.Option(metavar="X", min=0, max=1, help="PPO's first step size.")] = Settings.step,
    device: Annotated[Literal["cpu", "cuda"], typer.Option(help="Where the networks learn.")] = "cpu",
    workers: TrainingWorkers = None,
    address: Address = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Train a network that decides who sends, by imitation and then PPO."""
    require_training("training the dissemination policy", "torch_geometric", "onnxscript", "tensorboard")
    if network and (addresses or field != FIELD):
        raise InputError("--field and --addresses shape the graph network. Leave them out, or leave --network out.")
    from meshflock.cli.progress import progress_bars
    from meshflock.conformance.api import check
    from meshflock.core.workers.choice import workers_if_asked
    from meshflock.training.dissemination import run

    if network:
        check("policy", network, other_process=False)  # A fault would otherwise show only after hours.
    out = out or new_folder("train-dissemination")
    settings = Settings(
        imitation_rounds, ppo_rounds, episodes, field, width, addresses, varied, teacher, start, step, seed, network
    )
    with workers_if_asked(workers, address) as pool, progress_bars() as progress:
        last = run.train(settings, out, device, progress, pool)
    model = (out / run.POLICY).with_suffix(".onnx").resolve()
    method = network or ("gnn-paper" if addresses else "gnn")
    lines = [
        f"Model: {model}",
        f"To fly it, set disseminate.method to {method} and disseminate.weights to the model.",
        f"Curves: tensorboard --logdir {out / run.CURVES}",
    ]
    finish(as_json, {"model": str(model), "last_round": last}, lines)


@bench.command("dissemination")
def bench_dissemination(
    parts: Annotated[str, typer.Option(metavar="NAMES", help="What to measure.")] = "hovering,moving,ablation,timing",
    sizes: Annotated[
        list[int] | None,
        typer.Option("--size", metavar="N", help="A swarm size; repeat it.", show_default="10, 20, 40, 60 and 80"),
    ] = None,
    runs: Annotated[int, typer.Option(metavar="N", min=1, max=2000, help="Paired runs a point.")] = 50,
    fields: Annotated[
        list[int] | None,
        typer.Option("--field", metavar="N", min=0, max=16, help="A receptive field to train.", show_default="0 to 5"),
    ] = None,
    rounds: Annotated[int, typer.Option(metavar="N", min=1, help="Of imitation, and of PPO, in the ablation.")] = 12,
    model: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A policy.onnx to measure, as the method that it was trained as."),
    ] = None,
    seed: Seed = 0,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Compare the dissemination policies with the paper's baselines, and redraw its figures."""
    from meshflock.cli.studies import run_study
    from meshflock.experiments.dissemination.study import study

    names = [part.strip() for part in parts.split(",")]
    work = partial(study, names, sizes or [10, 20, 40, 60, 80], runs, fields or range(6), rounds, model, seed)
    run_study("dissemination", work, out, overwrite, as_json)
