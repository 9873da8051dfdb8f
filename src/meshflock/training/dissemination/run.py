"""A training run in a folder: what `meshflock train dissemination` does."""

import math
from pathlib import Path

import torch
from torch.utils.tensorboard import SummaryWriter

from meshflock.core.errors import InputError
from meshflock.core.folders import claimed
from meshflock.core.progress import Progress, silent
from meshflock.core.workers.seam import Workers
from meshflock.training.checkpoints import Checkpoint
from meshflock.training.dissemination.export import write_policy
from meshflock.training.dissemination.settings import Settings
from meshflock.training.dissemination.trainer import Curves, Trainer

POLICY, IMITATED, CHECKPOINT, CURVES = "policy.safetensors", "imitated.safetensors", "checkpoint.safetensors", "curves"


def train(
    settings: Settings, out: Path, device: str = "cpu", progress: Progress = silent, workers: Workers | None = None
) -> Curves:
    """Resumes the run that `out` holds, if any. Returns the last round's figures."""
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("PyTorch finds no CUDA device. Use --device cpu.")
    trainer, rounds = Trainer(settings, device, workers), settings.imitation_rounds + settings.ppo_rounds
    fixed = {name: str(value) if isinstance(value, Path) else value for name, value in vars(settings).items()}
    with claimed(out):
        checkpoint = Checkpoint(out / CHECKPOINT, fixed, trainer.networks, trainer.optimisers)
        state = checkpoint.resume() or {"rounds": 0, "curves": {}}
        with SummaryWriter(str(out / CURVES), purge_step=state["rounds"]) as writer:
            for number in range(state["rounds"], rounds):
                progress("Training", number, rounds)
                state = {"rounds": number + 1, "curves": trainer.round(number)}
                for name, value in state["curves"].items():
                    writer.add_scalar(name, value, number)
                write_policy(trainer.actor, out / (IMITATED if number < settings.imitation_rounds else POLICY))
                checkpoint.save(state)
        write_policy(trainer.actor, out / POLICY)
        progress("Training", rounds, rounds)
    return {name: value for name, value in state["curves"].items() if math.isfinite(value)}
