"""The station's half: tune the weights on the one problem at hand."""

import itertools
import math
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from meshflock.core.arrays import Floats, Ints, Singles
from meshflock.healing.addiff.broadcast import OUTPUT_WEIGHTS, representable
from meshflock.healing.addiff.graph import hybrid_graph
from meshflock.healing.addiff.library import Library
from meshflock.healing.addiff.loss import Emphasis, flights_m, loss, widest_excess_m
from meshflock.healing.addiff.network import BASES, Network, decode, inputs_of, one_thread
from meshflock.healing.addiff.schedule import Schedule
from meshflock.healing.addiff.survivors import survivors_of, tree_after, with_obstacles
from meshflock.healing.problem import Problem
from meshflock.safety.checker import breaches

SPARE_M = 0.1
SPARE_SHARE = 0.005  # of a link's length, if that is less: small swarms have no tenth of a metre to give
# The cushion is a share of the gap or of the longest flight, and the haste a multiple of the cushion.
FIRST_CUSHION, LEAST_CUSHION = 0.07, 0.01
WIDEST_SCALE = 1.5  # of the cushion, in links
FIRST_HASTE, LEAST_HASTE, MOST_HASTE = 2.0, 0.1, 100.0
AFTER_SUCCESS, AFTER_FAILURE = (0.85, 1.1), (0.99, 0.93)  # factors on the cushion and on the haste
BETAS, WARM_UP = (0.5, 0.99), 2
OUTPUT_RATE, OUTPUT_MOMENTUM, RIDGE = 0.3, 0.9, 0.01


class Merit(NamedTuple):
    """Of one set of legs. Less is better."""

    unsafe: bool
    excess_m: float
    """By how much the worst link that is needed is too long."""
    flight_m: float
    """How far the fastest UAV could fly until the last one arrives."""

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
    """The best iterate, judged once more on the forward pass that the UAVs will run."""
    descent = Descent(problem, start, schedule)
    enough_m = (1.0 + schedule.tolerance) * descent.survivors.gap_m / 2 + descent.spare_m + problem.resolution_m
    judged = []
    for iterate in reversed(descent.improvements(enough_m)):
        legs = library.legs(descent.graph, iterate.weights)
        judged.append(iterate._replace(merit=descent.merit(legs, tree_after(descent.survivors, legs))))
        if judged[-1].merit.heals or not iterate.merit.heals:
            break
    return min(judged, key=lambda iterate: iterate.merit)


class Descent:
    """One adaptation. Every iterate has weights that a broadcast carries exactly."""

    def __init__(self, problem: Problem, start: Singles, schedule: Schedule) -> None:
        self._began = time.thread_time()
        self._problem, self._start, self._schedule = problem, start, schedule
        self.survivors = survivors_of(problem)
        self.graph = hybrid_graph(self.survivors)
        self._network, self._inputs = Network(), inputs_of(self.graph)
        self._weights = torch.tensor(start)
        self._link_m = problem.goal_m
        self.spare_m = min(SPARE_M, SPARE_SHARE * self._link_m)
        self._cushion, self._haste = FIRST_CUSHION, FIRST_HASTE
        self._steps = 0
        self._improvements: list[Iterate] = []

    def improvements(self, enough_m: float) -> list[Iterate]:
        """Run until a plan's flight is this short or the schedule ends. Returns each iterate that was the best yet."""
        with one_thread(), torch.enable_grad():
            for _ in range(self._schedule.rounds):
                for best in itertools.chain(self._tune_network(), self._tune_output()):
                    if best.heals and best.flight_m <= enough_m:
                        return self._improvements
                if best.heals:
                    break
        return self._improvements

    def merit(self, legs: Floats, tree: Ints) -> Merit:
        """Of the survivors' legs as they would be flown, which is rounded to the resolution."""
        survivors, step = self.survivors, self._problem.resolution_m
        flown = with_obstacles(survivors, np.rint(legs / step) * step if step else legs)
        return Merit(
            unsafe=bool(breaches(self._problem.rules, survivors.starts, survivors.starts + flown).any()),
            excess_m=widest_excess_m(survivors, flown, tree, self.spare_m),
            flight_m=float(flights_m(survivors.speeds, flown).max()),
        )

    def _tune_network(self) -> Iterator[Merit]:
        """The paper's adaptation: gradient steps on every weight. Yields the best merit so far at each."""
        self._cushion, self._haste = FIRST_CUSHION, FIRST_HASTE
        optimiser = torch.optim.Adam([self._weights], betas=BETAS, fused=True)
        for step in range(self._schedule.network_steps):
            weights = self._as_broadcast().requires_grad_()
            legs = self._network(weights, self._inputs)
            pull = self._assess(legs, weights)
            yield self._improvements[-1].merit
            (self._weights.grad,) = torch.autograd.grad(legs, weights, pull)
            boldness = min((step + 1) / WARM_UP, 1.0) * math.sqrt(self._cushion / FIRST_CUSHION)
            optimiser.param_groups[0]["lr"] = self._schedule.rate * boldness
            optimiser.step()

    def _tune_output(self) -> Iterator[Merit]:
        """Nesterov's method on the output layer, with whitened bases so that a step moves each UAV nearly alone.

        It starts from rest, since the first stage may have settled on a poor choice of links.
        """
        self._cushion, self._haste = FIRST_CUSHION, 2 * FIRST_HASTE
        weights = self._as_broadcast()
        bases, gaps = self._network.bases(weights, self._inputs), self._inputs.gaps
        exact = bases.double()
        whitened = torch.linalg.solve(exact.T @ exact + RIDGE * torch.eye(BASES), exact.T).float()
        output, velocity = weights[-OUTPUT_WEIGHTS:].zero_(), torch.zeros(OUTPUT_WEIGHTS)
        for _ in range(self._schedule.output_steps):
            pull = self._assess(decode(bases, output, gaps, self._inputs.climbs), weights)
            yield self._improvements[-1].merit
            change = (whitened @ (pull * gaps)).flatten()
            velocity = OUTPUT_MOMENTUM * velocity + change
            output -= OUTPUT_RATE * (change + OUTPUT_MOMENTUM * velocity)

    def _as_broadcast(self) -> Tensor:
        return torch.from_numpy(representable(self._start, self._weights.numpy()))

    def _assess(self, output: Tensor, weights: Tensor) -> Tensor:
        """Note the iterate, and return the gradient at its legs of the loss in square gaps."""
        survivors, legs = self.survivors, output.detach().numpy().astype(np.float64)
        tree = tree_after(survivors, legs)
        merit = self.merit(legs, tree)
        if not self._improvements or merit < self._improvements[-1].merit:
            cpu_s = time.thread_time() - self._began
            self._improvements.append(Iterate(merit, weights.detach().numpy().copy(), self._steps, cpu_s))
        self._steps += 1
        on_cushion, on_haste = AFTER_SUCCESS if merit.heals else AFTER_FAILURE
        self._cushion = max(self._cushion * on_cushion, LEAST_CUSHION)
        self._haste = min(max(self._haste * on_haste, LEAST_HASTE), MOST_HASTE)
        cushion_m = self._cushion * min(max(survivors.gap_m, merit.flight_m), WIDEST_SCALE * self._link_m)
        emphasis = Emphasis(self._haste * cushion_m, cushion_m + self.spare_m + self._problem.resolution_m)
        gradient = loss(survivors, with_obstacles(survivors, legs), tree, emphasis)[1]
        return torch.from_numpy(gradient[: len(legs)] / survivors.gap_m**2).float()
