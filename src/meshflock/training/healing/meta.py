"""First-order meta-learning: one start for all sizes, and from it one for each band of survivor counts."""

import functools
import itertools
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from meshflock.core.arrays import Singles
from meshflock.core.errors import InputError
from meshflock.core.progress import Progress, silent
from meshflock.core.workers.seam import Workers, mapped
from meshflock.healing.addiff.graph import hybrid_graph
from meshflock.healing.addiff.library import write_library
from meshflock.healing.addiff.loss import TERMS, Emphasis, loss, widest_excess_m
from meshflock.healing.addiff.network import Inputs, Network, inputs_of, one_thread, random_weights
from meshflock.healing.addiff.survivors import Survivors, survivors_of, tree_after, with_obstacles
from meshflock.training.checkpoints import Checkpoint
from meshflock.training.healing.export import exported_network
from meshflock.training.healing.scenarios import scenario

CHECKPOINT = "checkpoint.safetensors"
BANDS = 12, 35, 80, 200, 450, 1000
"""The greatest survivor count of each."""
SHARED_COUNTS = 15, 300
BAND_SHARE = 0.06  # of the shared stage's episodes
SHARED_RATE, BAND_RATE, INNER_RATE = 3e-3, 6e-4, 3e-3
WARM_UP, SAVE_EVERY = 100, 250
LONGEST_GRADIENT = 0.3
CUSHION, HASTE, THRIFT = 0.04, 1.5, 0.02
RECENT, USES = 256, 2  # a pair is drawn among the latest scenarios, each of which serves so many pairs


def train(
    out: Path,
    episodes: int,
    seed: int = 0,
    device: str = "cpu",
    progress: Progress = silent,
    batch: int = 1,
    workers: Workers | None = None,
) -> None:
    """Write a library to `out`, resuming from its checkpoint. `episodes` are those of the shared stage.

    An episode averages over `batch` pairs of scenarios. The workers share those, with the same result as without.
    """
    if workers and (batch == 1 or device != "cpu"):
        raise InputError("workers share an episode's batch on their CPUs. Give --batch 16, say, and no other device.")
    try:
        torch.zeros(1).to(device).item()
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(f"PyTorch cannot use the device {device!r} here. Give one that it has, such as cpu.") from None
    untrained = random_weights(seed)
    state = torch.nn.ParameterDict({"weights": untrained.clone(), "starts": untrained.repeat(1 + len(BANDS), 1)})
    weights, starts = state.to(device)["weights"], state["starts"].detach()
    optimiser = torch.optim.Adam([weights], fused=True)
    settings = {"episodes": episodes, "seed": seed, "batch": batch if batch > 1 else None}
    checkpoint = Checkpoint(out / CHECKPOINT, settings, {"library": state}, {"meta": optimiser})
    done = (checkpoint.resume() or {"done": 0})["done"]

    stages = [SHARED_COUNTS, *((below + 1, most) for below, most in itertools.pairwise((1, *BANDS)))]
    lengths = [episodes] + [max(round(BAND_SHARE * episodes), 1)] * len(BANDS)
    with one_thread(), SummaryWriter(out / "tensorboard", purge_step=done + 1) as log:
        for stage, ((fewest, most), length) in enumerate(zip(stages, lengths, strict=True)):
            name = f"{fewest} to {most} survivors" if stage else "all sizes"
            gradient_of = functools.partial(_meta_gradient, fewest, most, seed, device)
            before, figures = sum(lengths[:stage]), []
            for episode in range(done - before, length):
                if episode == 0:
                    weights.data.copy_(starts[0])
                share = min((episode + 1) / WARM_UP, 1.0 - episode / length)
                optimiser.param_groups[0]["lr"] = share * (BAND_RATE if stage else SHARED_RATE)
                pairs = range(episode * batch, (episode + 1) * batch)
                gradients, measured = zip(
                    *mapped(workers, functools.partial(gradient_of, weights.numpy(force=True)), pairs), strict=True
                )
                weights.grad = torch.as_tensor(np.mean(gradients, axis=0), device=device)
                optimiser.step()
                figures += [list(each.values()) for each in measured]
                done += 1
                if done % SAVE_EVERY == 0 or episode + 1 == length:
                    starts[stage] = weights.detach()
                    for tag, value in zip(measured[0], np.mean(figures, axis=0), strict=True):
                        log.add_scalar(f"{name}/{tag}", value, done)
                    figures.clear()
                    checkpoint.save({"done": done})
                progress(name, episode + 1, length)
    write_library(out, exported_network(), BANDS, starts[1:].cpu().numpy(), untrained.numpy())


def _meta_gradient(
    fewest: int, most: int, seed: int, device: str, weights: Singles, pair: int
) -> tuple[Singles, dict[str, float]]:
    gradient, figures = _tasks(fewest, most, seed, device).meta_gradient(torch.tensor(weights, device=device), pair)
    return gradient.numpy(force=True), figures


class _Tasks:
    """The pairs of scenarios of one stage."""

    def __init__(self, fewest: int, most: int, seed: int, device: str) -> None:
        @functools.lru_cache(2 * RECENT)
        def prepared(number: int) -> tuple[Survivors, Inputs]:
            survivors = survivors_of(scenario(fewest, most, seed, number))
            return survivors, inputs_of(hybrid_graph(survivors), device)

        self._prepared, self._seed, self._network = prepared, seed, Network()

    def meta_gradient(self, weights: Tensor, pair: int) -> tuple[Tensor, dict[str, float]]:
        """Adapt on a support scenario, then add the gradient there on a query scenario. Also the query's figures."""
        drawn = np.random.default_rng([self._seed, pair]).choice(RECENT, 2, replace=False)
        support, query = (self._prepared(2 * pair // USES + int(offset)) for offset in drawn)
        first, _ = self._gradient(weights, *support)
        second, figures = self._gradient(weights - INNER_RATE * first, *query)
        return first + second, figures

    def _gradient(self, weights: Tensor, survivors: Survivors, inputs: Inputs) -> tuple[Tensor, dict[str, float]]:
        weights, count, gap_m = weights.detach().requires_grad_(), len(survivors.goals), survivors.gap_m
        output = self._network(weights, inputs)
        legs = with_obstacles(survivors, output.detach().cpu().numpy())
        tree, cushion_m = tree_after(survivors, legs[:count]), CUSHION * gap_m
        terms, pull = loss(survivors, legs, tree, Emphasis(HASTE * cushion_m, cushion_m, THRIFT))
        (gradient,) = torch.autograd.grad(output, weights, torch.from_numpy(pull[:count] / gap_m**2).to(output))
        figures = dict(zip(TERMS, terms / gap_m**2, strict=True))
        figures["connected"] = float(widest_excess_m(survivors, legs, tree, 0.0) == 0.0)
        figures["flight over bound"] = 2.0 * np.linalg.norm(legs, axis=1).max() / gap_m
        return gradient * (LONGEST_GRADIENT / gradient.norm().clamp(min=LONGEST_GRADIENT)), figures


_tasks = functools.lru_cache(1)(_Tasks)
