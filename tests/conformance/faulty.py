"""Plug-ins with the usual faults."""

import itertools
import random
from typing import ClassVar

import numpy as np

from meshflock.dissemination.local import ANYONE, SILENT
from meshflock.dissemination.schedule import Schedule, Turn

_SEEDED_ONCE, _DRAWN_AT_IMPORT = np.random.default_rng(0), random.random()


def _policy(choose):
    return lambda known: type("Policy", (), {"reads_rows": True, "choose": staticmethod(choose)})()


def _in_turn(phase, tables, uavs):
    return np.where(tables.ids[uavs] % 3 == phase % 3, ANYONE, SILENT)


def _scribble(phase, tables, uavs):
    tables.rows["held"][uavs, 1] += 1
    return _in_turn(phase, tables, uavs)


def policy_moves_the_layout(known):
    if known.layout:
        known.layout.positions[0] += 1
    return _policy(_in_turn)(known)


policy_for_all = _policy(lambda phase, tables, uavs: _in_turn(phase, tables, slice(None)))
policy_of_booleans = _policy(lambda phase, tables, uavs: tables.ids[uavs] == phase)
policy_of_strangers = _policy(lambda phase, tables, uavs: tables.ids[uavs] + 1)
policy_of_nans = _policy(lambda phase, tables, uavs: np.full(len(uavs), np.nan))
policy_at_random = _policy(lambda phase, tables, uavs: _SEEDED_ONCE.choice([ANYONE, SILENT], len(uavs)))
policy_by_place = _policy(lambda phase, tables, uavs: np.where(uavs % 3 == phase % 3, ANYONE, SILENT))
policy_peeks = _policy(lambda phase, tables, uavs: np.where(tables.held[uavs] == tables.held.max(), ANYONE, SILENT))
policy_scribbles = _policy(_scribble)
policy_never_sends = _policy(lambda phase, tables, uavs: np.full(len(uavs), SILENT))


def schedule_of_strangers(known):
    return Schedule([Turn(np.array([row + 1])) for row in range(known.uavs)])


def schedule_of_senders(known):
    return Schedule([Turn(np.array([row])) for row in range(known.uavs)])


class ReturnsNothing:
    def sends(self, observation):
        pass


class NeedsNeighbours:
    def sends(self, observation):
        return observation.draw < 1 / len(observation.neighbours)


class SharesState:
    last: ClassVar = {}

    def sends(self, observation):
        self.last[observation.me.row] = observation.phase
        return self.last.get(observation.me.row - 1) != observation.phase or observation.draw < 0.2


def healer_of_survivors(problem):
    return problem.positions[~problem.lost]


def healer_in_place(problem):
    problem.positions[problem.free, 2] += 1
    return problem.positions


def healer_of_nans(problem):
    return np.where(problem.free[:, None], np.nan, problem.positions)


def healer_at_random(problem):
    return problem.positions + problem.free[:, None] * random.random()


def healer_seeded_at_import(problem):
    return problem.positions + problem.free[:, None] * _DRAWN_AT_IMPORT


def healer_of_pins(problem):
    return problem.positions + ~problem.lost[:, None]


class _Learned:
    def require_adaptation(self):
        pass

    def adapt(self, problem):
        self.climb_m = len(problem.positions)
        return b""

    def infer(self, problem, weights):
        return problem.positions + problem.free[:, None] * self.climb_m

    def __call__(self, problem):
        return self.infer(problem, self.adapt(problem))


class _LearnedArray(_Learned):
    def adapt(self, problem):
        return np.zeros(3)


healer_remembers, healer_adapts_an_array = _Learned(), _LearnedArray()


def _hover(site, starts, rounds):
    return np.tile(starts, (rounds, 1, 1))


def relay_of_one(site, starts, rounds):
    return _hover(site, starts[:1], rounds)


def relay_jumps(site, starts, rounds):
    return _hover(site, starts + np.array([4, 0, 0]), rounds)


def relay_dives(site, starts, rounds):
    return _hover(site, starts - np.array([0, 0, 1]), rounds)


def relay_in_place(site, starts, rounds):
    starts[:, 0] += 1
    return _hover(site, starts, rounds)


def relay_at_random(site, starts, rounds):
    return _hover(site, starts + np.array([random.random(), 0, 0]), rounds)


def relay_of_nans(site, starts, rounds):
    return _hover(site, starts, rounds) * np.nan


def channel_of_one_number(links):
    return 3.0


def channel_of_logarithms(links):
    with np.errstate(divide="ignore"):
        return np.log10(links.distances_m)


def channel_of_complex_gains(links):
    return np.exp(1j * links.distances_m)


def channel_counts(links, calls=itertools.count()):  # noqa: B008
    return links.distances_m * next(calls)


def channel_seeds_each_call(links):
    return np.random.default_rng(links.phase).random(len(links.senders))


def channel_in_place(links):
    links.starts[:, 2] *= -1
    return links.distances_m
