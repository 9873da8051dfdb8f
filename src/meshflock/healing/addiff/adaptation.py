"""The station's half: tune the weights on the one problem at hand."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from meshflock.core.arrays import Floats, Ints, Singles
from meshflock.core.motion import lengths
from meshflock.healing.addiff.broadcast import OUTPUT_WEIGHTS, representable
from meshflock.healing.addiff.graph import hybrid_graph
from meshflock.healing.addiff.library import Library
from meshflock.healing.addiff.loss import Emphasis, loss, widest_excess_m
from meshflock.healing.addiff.network import BASES, Network, decode, inputs_of, one_thread
from meshflock.healing.addiff.schedule import Schedule
from meshflock.healing.addiff.survivors import closing_tree, survivors_of
from meshflock.healing.problem import Problem
from meshflock.safety.checker import breaches

SPARE_M = 0.1
SPARE_SHARE = 0.005  # of the link's length, if that is less: small swarms have no tenth of a metre to give
WIDEST_CUSHION = 0.15  # of the link's length
OUTPUT_RATE, OUTPUT_MOMENTUM = 0.3, 0.9


class Merit(NamedTuple):
    """Of one set of legs. Less is better."""

    unsafe: bool
    excess_m: float
    """By how much the longest link that is needed is too long."""
    flight_m: float
    """What the fastest UAV flies until the last one arrives."""

    @property
    def heals(self) -> bool:
        return not self.unsafe and self.excess_m == 0.0


class Iterate(NamedTuple):
    merit: Merit
    weights: Singles
    step: int
    cpu_s: float
    """Since the adaptation began. It is only reported."""


def adapt(problem: Problem, library: Library, start: Singles, schedule: Schedule) -> Iterate:
    """The best iterate, judged at last on the forward pass that the UAVs will run."""
    descent = Descent(problem, start, schedule)
    judged = []
    for iterate in reversed(descent.improvements()):
        judged.append(iterate._replace(merit=descent.merit(library.legs(descent.graph, iterate.weights))))
        if judged[-1].merit.heals or not iterate.merit.heals:
            break
    return min(judged, key=lambda iterate: iterate.merit)


class Descent:
    """One adaptation. Every iterate has weights that a broadcast can carry exactly."""

    def __init__(self, problem: Problem, start: Singles, schedule: Schedule) -> None:
        self._began = time.thread_time()
        self._problem, self._start, self._schedule = problem, start, schedule
        self._survivors = survivors_of(problem)
        self.graph = hybrid_graph(self._survivors)
        self._network, self._inputs = Network(), inputs_of(self.graph)
        self._weights = torch.tensor(start)
        self._spare_m = min(SPARE_M, SPARE_SHARE * problem.goal_m) + problem.resolution_m
        self._tree: Ints = np.zeros((0, 2), np.int64)
        self._cushion, self._haste = schedule.c0, schedule.h0
        self._steps = 0
        self._improvements: list[Iterate] = []

    def improvements(self) -> list[Iterate]:
        """Run it, and return each iterate that was better than all before it."""
        schedule = self._schedule
        enough_m = (1.0 + schedule.tolerance) * self._survivors.gap_m / 2 + self._spare_m
        with one_thread(), torch.enable_grad():
            for _ in range(schedule.rounds):
                for stage in self._tune_network(), self._tune_output():
                    for _ in stage:
                        best = self._improvements[-1].merit
                        if best.heals and best.flight_m <= enough_m:
                            return self._improvements
                if self._improvements[-1].merit.heals:
                    break
                self._cushion = schedule.c0
        return self._improvements

    def merit(self, legs: Floats) -> Merit:
        """Of the survivors' legs as they would be flown, which is rounded to the resolution."""
        survivors, step = self._survivors, self._problem.resolution_m
        flown = self._with_obstacles(np.rint(legs / step) * step if step else legs)
        unsafe = breaches(self._problem.rules, survivors.starts, survivors.starts + flown).any()
        tree = closing_tree(survivors.starts[: len(legs)] + legs, survivors.goals, survivors.speeds)
        self._tree = tree
        excess_m = widest_excess_m(survivors, flown, tree, self._spare_m - step)
        return Merit(bool(unsafe), excess_m, float((lengths(legs) / np.maximum(survivors.speeds, 1e-9)).max()))

    def _tune_network(self) -> Iterator[None]:
        schedule = self._schedule
        optimiser = torch.optim.Adam([self._weights], betas=(schedule.momentum, 0.99), fused=True)
        for step in range(schedule.network_steps):
            weights = torch.from_numpy(representable(self._start, self._weights.numpy())).requires_grad_()
            legs = self._network(weights, self._inputs)
            pull = self._assess(legs, weights)
            yield
            (self._weights.grad,) = torch.autograd.grad(legs, weights, pull)
            boldness = min((step + 1) / schedule.warm, 1.0) * (self._cushion / schedule.c0) ** schedule.power
            optimiser.param_groups[0]["lr"] = schedule.rate * boldness
            optimiser.step()

    def _tune_output(self) -> Iterator[None]:
        """Nesterov's method on whitened bases, so that a step moves each UAV nearly as its own gradient asks."""
        weights = self._weights = torch.from_numpy(representable(self._start, self._weights.numpy()))
        bases = self._network.bases(weights, self._inputs)
        gram = bases.double().T @ bases.double() + self._schedule.ridge * torch.eye(BASES, dtype=torch.float64)
        whitened = torch.linalg.solve(gram, bases.double().T).float()
        output, velocity = weights[-OUTPUT_WEIGHTS:], torch.zeros(OUTPUT_WEIGHTS)
        for _ in range(self._schedule.output_steps):
            pull = self._assess(decode(bases, output, self._inputs.gaps, self._inputs.climbs), weights)
            yield
            change = (whitened @ (pull * self._inputs.gaps)).flatten()
            velocity = OUTPUT_MOMENTUM * velocity + change
            output -= OUTPUT_RATE * (change + OUTPUT_MOMENTUM * velocity)

    def _assess(self, output: Tensor, weights: Tensor) -> Tensor:
        """Note the iterate, and return the gradient at its legs of the loss in square gaps."""
        schedule, survivors, legs = self._schedule, self._survivors, output.detach().numpy().astype(np.float64)
        merit = self.merit(legs)
        if not self._improvements or merit < self._improvements[-1].merit:
            cpu_s = time.thread_time() - self._began
            self._improvements.append(Iterate(merit, weights.detach().numpy().copy(), self._steps, cpu_s))
        self._steps += 1
        # The loss asks for more haste and less cushion while the legs connect, and for less haste while they do not.
        self._haste = min(max(self._haste * (schedule.up if merit.heals else schedule.dn), 0.1), 100.0)
        self._cushion = max(self._cushion * (schedule.shrink if merit.heals else schedule.decay), schedule.c1)
        widest_m = min(max(survivors.gap_m, merit.flight_m), WIDEST_CUSHION / schedule.c0 * self._problem.goal_m)
        cushion_m = self._cushion * widest_m
        emphasis = Emphasis(self._haste * cushion_m, cushion_m + self._spare_m)
        gradient = loss(survivors, self._with_obstacles(legs), self._tree, emphasis)[1]
        return torch.from_numpy(gradient[: len(legs)] / survivors.gap_m**2).float()

    def _with_obstacles(self, legs: Floats) -> Floats:
        return np.concatenate([legs, np.zeros((len(self._survivors.starts) - len(legs), 3))])
