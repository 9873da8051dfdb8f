"""Flies a batch of episodes with the policy in training, and keeps what each learner needs of them."""

import itertools
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from meshflock.core.arrays import Bools, Floats, Ints, Singles
from meshflock.core.workers.seam import Workers, mapped
from meshflock.dissemination.episodes import Episodes
from meshflock.dissemination.gnn import Learned, exported
from meshflock.dissemination.local import SILENT
from meshflock.dissemination.observation import Graphs, observe
from meshflock.training.dissemination.curriculum import Batch
from meshflock.training.dissemination.rewards import MOST_SLOTS, rewards
from meshflock.training.dissemination.teacher import Teacher

_EPISODES_A_TASK = 48
_opened = lru_cache(1)(exported)


class Decisions(NamedTuple):
    """The first three have an entry for each other row of each graph, and the rest one for each graph."""

    others: Singles
    parent_gaps: Ints
    """How many rows further on the row's parent is; 0 for the graph's own."""
    answer_worth: Floats
    own: Singles
    counts: Ints
    odds: Singles
    sent: Bools
    receiver: Ints
    """The place of the row addressed, from 1; 0 for none."""
    receiver_log_chance: Floats
    added: Floats
    """The teacher's verdict: what sending adds to the phase."""
    moment: Ints
    """The place of the episode's step among the rollout's."""

    @classmethod
    def joined(cls, parts: Sequence["Decisions"]) -> "Decisions":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, chosen: Ints) -> "Decisions":
        counts, ends = self.counts[chosen], self.counts.cumsum()[chosen]
        rows = np.arange(counts.sum()) + (ends - counts.cumsum()).repeat(counts)
        fields: Sequence[NDArray[Any]] = self
        return Decisions(*(each[rows if index < 3 else chosen] for index, each in enumerate(fields)))

    @property
    def graphs(self) -> Graphs:
        count, rows = len(self.own), np.arange(len(self.others))
        parents = np.where(self.parent_gaps, count + rows + self.parent_gaps, np.arange(count).repeat(self.counts))
        return Graphs(self.own, self.others, parents, self.counts, rows)


class Rollout(NamedTuple):
    """The last two have an entry for each episode, and the three before one for each of its steps, in order of time."""

    decisions: Decisions
    episode: Ints
    states: Singles
    rewards: Floats
    phases: Ints
    cut_off: Bools

    @classmethod
    def joined(cls, parts: Sequence["Rollout"]) -> "Rollout":
        renumbered, episodes, moments = [], 0, 0
        for part in parts:
            decisions = part.decisions._replace(moment=part.decisions.moment + moments)
            renumbered.append(part._replace(decisions=decisions, episode=part.episode + episodes))
            episodes, moments = episodes + len(part.phases), moments + len(part.episode)
        decided, *rest = zip(*renumbered, strict=True)
        return cls(Decisions.joined(decided), *map(np.concatenate, rest))


def _receivers(graphs: Graphs, logits: Singles, addressees: Ints) -> tuple[Ints, Floats]:
    count = len(addressees)
    place, log_chance, graph = np.zeros(count, np.int64), np.zeros(count), np.arange(count).repeat(graphs.counts)
    if len(of_rows := logits[count:].astype(np.float64)):
        picked = np.flatnonzero(graphs.ids == addressees[graph])
        place[graph[picked]] = picked - (graphs.counts.cumsum() - graphs.counts)[graph[picked]] + 1
        log_chance[graph[picked]] = of_rows[picked]
        log_chance -= np.log1p(np.bincount(graph, np.exp(of_rows), count))
    return place, log_chance


def roll_out(episodes: Episodes, policy: Learned, advised: bool) -> Rollout:
    """A step is a phase, or a slot if the policy picks receivers. Unless `advised`, the teacher's verdicts are 0."""
    teacher, tables, uavs = Teacher(episodes), episodes.tables, episodes.uavs
    decisions, steps, moments = [], [], 0
    while episodes.running.any() and episodes.phase < 2 * MOST_SLOTS:
        phase, before, running, active = (
            episodes.phase,
            episodes.total,
            np.flatnonzero(episodes.running),
            episodes.active,
        )
        deciding, graphs, logits, addressees = policy.decide(phase, tables, policy.deciding(phase, tables, active))
        sent, count = addressees != SILENT, len(deciding)
        added, alone = teacher.advice(deciding[sent]) if advised else np.zeros((2, len(tables.ids)))
        swarm = deciding // uavs
        decisions.append(
            Decisions(
                graphs.others,
                np.where(graphs.parents < count, 0, graphs.parents - count - np.arange(len(graphs.parents))),
                alone[swarm.repeat(graphs.counts) * uavs + graphs.ids],
                graphs.own,
                graphs.counts,
                logits[:count],
                sent,
                *_receivers(graphs, logits, addressees),
                added[deciding],
                moments + running.searchsorted(swarm),
            )
        )
        own = graphs.own if count == len(active) else observe(tables, phase, active).own
        states = np.dstack((own.reshape(len(running), uavs, -1), np.log1p(teacher.distances()).astype(np.float32)))
        episodes.step(deciding, addressees)
        if policy.addresses:
            episodes.follow(policy)
        paid = rewards(before, episodes.total, uavs * episodes.packets)
        steps.append((running, states, paid[running]))
        moments += len(running)
    episode, states, paid = map(np.concatenate, zip(*steps, strict=True))
    return Rollout(Decisions.joined(decisions), episode, states, paid, episodes.phases, episodes.running)


def fly(
    batches: Sequence[Batch], model: bytes, addresses: bool, advised: bool, workers: Workers | None
) -> list[Rollout]:
    """A rollout of each batch with this ONNX model. Batches are cut up the same way whoever flies them."""
    pieces = [
        [each._replace(cases=each.cases[k : k + _EPISODES_A_TASK]) for k in range(0, len(each.cases), _EPISODES_A_TASK)]
        for each in batches
    ]
    flown = iter(mapped(workers, partial(_flown, model, addresses, advised), itertools.chain(*pieces)))
    return [Rollout.joined(list(itertools.islice(flown, len(some)))) for some in pieces]


def _flown(model: bytes, addresses: bool, advised: bool, batch: Batch) -> Rollout:
    return roll_out(Episodes(*batch), Learned(_opened(model), addresses), advised)
