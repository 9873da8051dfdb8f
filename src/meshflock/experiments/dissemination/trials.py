"""Runs any method on the same unseen formations, and counts its slots. NaN marks a run that did not finish."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import shortest_path

from meshflock.core import plugins
from meshflock.core.arrays import Floats
from meshflock.core.progress import Progress
from meshflock.dissemination.baselines import Polling
from meshflock.dissemination.episodes import SLOT_S, Case, Episodes
from meshflock.dissemination.local import TOLD_ROWS
from meshflock.dissemination.methods import maker_named
from meshflock.dissemination.payloads import Payload
from meshflock.dissemination.policy import Knowledge, Policy
from meshflock.dissemination.schedule import Layout
from meshflock.dissemination.senders import channel_gains
from meshflock.radio.propagation import chosen_model
from meshflock.scenario.radio_defaults import FREE_SPACE
from meshflock.training.dissemination.cases import RANGE_M, paper_case
from meshflock.training.dissemination.teacher import Teacher

BASELINES = "round-robin", "flooding", "mst"
ORACLE, BOUND = "greedy oracle", "lower bound"
_CHANCE_FACTORS = 0.35, 0.6, 1.0, 1.6, 2.5
_TUNING_RUNS, _TUNING_PHASES = 24, 1600
_RESURVEY_M = 5.0


class Setting(NamedTuple):
    uavs: int
    packets: int
    payload: Payload = "bundle"
    speed_m_s: float = 0.0
    range_m: float = RANGE_M
    radio_model: str = FREE_SPACE
    """The baselines, the oracle and the bound know only free space."""


def _slots(episodes: Episodes) -> Floats:
    return np.where(episodes.total == episodes.uavs * episodes.packets, np.ceil(episodes.phases / 2), np.nan)


def _knowledge(positions: Floats, setting: Setting) -> Knowledge:
    layout = Layout(np.arange(setting.uavs), positions, np.full(setting.uavs, setting.range_m))
    return Knowledge(setting.uavs, layout, packets=setting.packets, payload=setting.payload)


def _followed(policy: Policy, episodes: Episodes) -> Floats:
    while episodes.running.any():
        episodes.follow(policy)
    return _slots(episodes)


def polling(method: str, episodes: Episodes, setting: Setting) -> Polling:
    """A baseline for the whole batch, from where its UAVs truly are now."""
    make = plugins.load("policies", method)
    return Polling.side_by_side([make(_knowledge(each, setting)) for each in episodes.positions], setting.uavs)


def _polled(method: str, tuning: tuple[float, bool], cases: Sequence[Case], setting: Setting, most: float) -> Episodes:
    episodes, flown_m = Episodes(cases, setting.payload, setting.speed_m_s, told_rows=0), np.inf
    while episodes.running.any() and episodes.phase < most:
        if flown_m >= _RESURVEY_M:
            policy, flown_m = polling(method, episodes, setting), 0.0
            policy = replace(policy, chance=min(tuning[0] * policy.chance, 1.0), needs_packet=tuning[1])
        episodes.follow(policy)
        flown_m += setting.speed_m_s * SLOT_S / 2
    return episodes


def lower_bound(case: Case, payload: Payload) -> float:
    """A packet goes one hop a phase, and if it is coded a UAV also takes in only one a phase."""
    gains = channel_gains(case.positions, np.full(len(case.positions), case.range_m), 0.0)
    hops = -np.sort(-shortest_path(gains.bearable >= 0, indices=case.holders, unweighted=True), axis=0)
    queueing = np.arange(len(hops))[:, None] * (hops > 0) if payload == "coded" else 0
    return float(np.ceil((hops + queueing).max() / 2))


class Trials:
    """Each method is run once in each setting, however many tables show it."""

    def __init__(self, runs: int, seed: int, progress: Progress) -> None:
        self.runs, self._seed, self.progress = runs, seed, progress
        self.policies: dict[str, Policy] = {}
        """Those that need no snapshot, by the names under which to show them. They stand in for installed ones."""
        self.tunings: dict[tuple[str, Setting], tuple[float, bool]] = {}
        """For each baseline: the factor on its default chance, and whether UAVs that hold nothing keep quiet."""
        self._results: dict[tuple[str, Setting], Floats] = {}

    def slots(self, method: str, setting: Setting) -> Floats:
        if (method, setting) not in self._results:
            self._results[method, setting] = self._run(method, setting)
        return self._results[method, setting]

    def best_baseline(self, setting: Setting) -> str:
        return min(BASELINES, key=lambda method: np.nanmean(self.slots(method, setting)))

    def cases(self, setting: Setting, purpose: str, runs: int) -> list[Case]:
        shape = setting.uavs, setting.packets, setting.range_m
        return [paper_case(f"{purpose} {self._seed}", number, *shape) for number in range(runs)]

    def _run(self, method: str, setting: Setting) -> Floats:
        cases = self.cases(setting, "benchmark", self.runs)
        if method == BOUND:
            return np.array([lower_bound(case, setting.payload) for case in cases])
        if method in BASELINES:
            return _slots(_polled(method, self._tuning(method, setting), cases, setting, np.inf))
        if method == ORACLE:
            episodes = Episodes(cases, setting.payload, setting.speed_m_s, told_rows=0)
            return _followed(Teacher(episodes), episodes)
        if method == "schedule" or (plugins.is_added("policies", method) and method not in self.policies):
            make = maker_named(method)
            batches = [(make(_knowledge(case.positions, setting)), [case]) for case in cases]
        else:
            batches = [(self.policies.get(method) or maker_named(method)(Knowledge(setting.uavs)), cases)]
        model = chosen_model(setting.radio_model)
        return np.concatenate(
            [
                _followed(
                    policy, Episodes(some, setting.payload, setting.speed_m_s, TOLD_ROWS * policy.reads_rows, model)
                )
                for policy, some in batches
            ]
        )

    def _tuning(self, method: str, setting: Setting) -> tuple[float, bool]:
        """Found on other formations, hovering and with 5 packets, once for each size, payload and range."""
        if method == "round-robin":
            return 1.0, False
        setting = setting._replace(packets=5, speed_m_s=0.0)
        if (method, setting) not in self.tunings:
            cases = self.cases(setting, "tuning", min(self.runs, _TUNING_RUNS))

            def phases(tuning: tuple[float, bool]) -> float:
                episodes = _polled(method, tuning, cases, setting, _TUNING_PHASES)
                return float(np.where(episodes.running, _TUNING_PHASES, episodes.phases).mean())

            self.tunings[method, setting] = min(itertools.product(_CHANCE_FACTORS, (False, True)), key=phases)
        return self.tunings[method, setting]
