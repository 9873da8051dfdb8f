"""Trains a policy: first by imitating a teacher, then with PPO on the paper's reward."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from scipy.special import expit

from meshflock.core.arrays import Floats
from meshflock.core.draws import mix, stream
from meshflock.core.errors import InputError
from meshflock.core.workers.seam import Workers
from meshflock.dissemination.observation import OPENING, OWN_TURN
from meshflock.training.dissemination.critic import Appraisal
from meshflock.training.dissemination.curriculum import round_of
from meshflock.training.dissemination.export import as_onnx, read_policy
from meshflock.training.dissemination.losses import imitation_loss, ppo_loss
from meshflock.training.dissemination.network import SHARPNESS, Actor, GraphValue, new_actor
from meshflock.training.dissemination.rollouts import Decisions, Rollout, fly
from meshflock.training.dissemination.settings import Settings

Curves = dict[str, float]
_IMITATION_STEP, _CRITIC_STEP = 2e-3, 1e-3
_IMITATION_BATCH, _PPO_BATCH, _CRITIC_BATCH = 256, 2048, 2048
_WARM_UP_ROUNDS = 4
_IMITATED_SHARE, _APPRAISED_SHARE = 0.25, 0.15  # of a round's decisions, and of its states


def _descend(optimiser: torch.optim.Optimizer, loss: torch.Tensor, step: float) -> float:
    (group,) = optimiser.param_groups
    group["lr"] = step
    optimiser.zero_grad()
    torch.autograd.backward(loss)
    torch.nn.utils.clip_grad_norm_(group["params"], 1.0, foreach=True)
    optimiser.step()
    return loss.item()


class Trainer:
    """A round depends only on the weights, the settings and its number, so a resumed run equals an unbroken one."""

    def __init__(self, settings: Settings, device: str = "cpu", workers: Workers | None = None) -> None:
        """The workers fly the episodes, with the same result as without."""
        self._settings, self._workers = settings, workers
        torch.manual_seed(settings.seed)
        self.actor: Actor = new_actor(settings).to(device)
        if settings.start:
            self._go_on_from(read_policy(settings.start))
        self._critic = GraphValue(settings.width).to(device)
        self._mentor = read_policy(settings.teacher) if settings.teacher else None
        self.networks: dict[str, torch.nn.Module] = {"actor": self.actor, "critic": self._critic}
        learners = {"imitation": self.actor, "ppo": self.actor, "critic": self._critic}
        self.optimisers = {name: torch.optim.Adam(each.parameters(), fused=True) for name, each in learners.items()}

    def round(self, number: int) -> Curves:
        """Fly a round of episodes and learn from them."""
        settings = self._settings
        draws = np.random.default_rng(mix(stream(settings.seed, "training"), number))
        imitating = number < settings.imitation_rounds
        policy = self._mentor if imitating and self._mentor else self.actor
        batches = list(round_of(draws, settings.episodes, settings.varied))
        advised = imitating and (settings.addresses or not self._mentor)
        rollouts = fly(batches, as_onnx(policy), policy.addresses, advised, self._workers)
        appraisals = [Appraisal(self._critic, each.cases, flown) for each, flown in zip(batches, rollouts, strict=True)]
        decisions = Decisions.joined([each.decisions for each in rollouts])
        if imitating:
            learned = self._imitate(decisions, draws, _IMITATION_STEP * (1 - number / settings.imitation_rounds))
        else:
            done = number - settings.imitation_rounds
            share = min((done + 1) / _WARM_UP_ROUNDS, 1 - done / settings.ppo_rounds)
            credit = np.concatenate(list(_credit(rollouts, appraisals)))
            learned = self._improve(decisions, credit, draws, settings.step * share)
        for _ in range(1 + int(_APPRAISED_SHARE * len(decisions.own) / _CRITIC_BATCH)):
            losses = [each.loss(draws, _CRITIC_BATCH // len(appraisals)) for each in appraisals]
            _descend(self.optimisers["critic"], torch.stack(losses).mean(), _CRITIC_STEP)
        first, finished = rollouts[0], ~rollouts[0].cut_off
        return learned | {
            "reward": float(first.rewards.sum() / len(finished)),
            "slots": float(np.ceil(first.phases[finished] / 2).mean()) if finished.any() else np.nan,
            "cut_off": float(np.concatenate([each.cut_off for each in rollouts]).mean()),
            "explained_variance": appraisals[0].explained,
            "advantage_spread": float(appraisals[0].advantages.std()),
            "sending": float(decisions.sent.mean()),
            "decisions": len(decisions.own),
        }

    def _go_on_from(self, earlier: Actor) -> None:
        if earlier.shape != self.actor.shape:
            raise InputError(f"{self._settings.start} is of a network with {earlier.shape}. Give those options too.")
        self.actor.load_state_dict(earlier.state_dict())

    def _lesson(self, decisions: Decisions) -> tuple[Floats, Floats]:
        """For each decision, the chance that sending was right, and how much was at stake."""
        if self._mentor:
            odds = decisions.odds.astype(np.float64)
            return expit(odds / SHARPNESS), expit(odds / 2) + 0.05
        # In a small swarm one round of clean turns pays off later, which the teacher's view of one phase cannot see.
        opening, turn = (decisions.own[:, OPENING] > 0) & (not self.actor.addresses), decisions.own[:, OWN_TURN]
        return np.where(opening, turn, decisions.added > 0), np.where(opening, 0.05 + 0.3 * turn, abs(decisions.added))

    def _imitate(self, decisions: Decisions, draws: np.random.Generator, step: float) -> Curves:
        should_send, stakes = self._lesson(decisions)
        shape = 1 + int(_IMITATED_SHARE * (2 if self._mentor else 1) * len(stakes) / _IMITATION_BATCH), _IMITATION_BATCH
        losses = [
            _descend(self.optimisers["imitation"], imitation_loss(self.actor, decisions.take(k), should_send[k]), step)
            for k in draws.choice(len(stakes), shape, p=stakes / stakes.sum())
        ]
        return {"imitation_loss": float(np.mean(losses))}

    def _improve(self, decisions: Decisions, credit: Floats, draws: np.random.Generator, step: float) -> Curves:
        # A silence that was nearly certain has nearly no gradient, so a few such stand in for the rest.
        chance = np.where(decisions.sent, 1.0, np.minimum(3 * expit(decisions.odds) + 0.005, 1.0))
        kept, moves = draws.permutation(np.flatnonzero(draws.random(len(chance)) < chance)), []
        for chosen in np.array_split(kept, 1 + len(kept) // _PPO_BATCH):
            loss, moved = ppo_loss(self.actor, decisions.take(chosen), credit[chosen] / chance[chosen])
            _descend(self.optimisers["ppo"], loss, step)
            moves.append(moved)
        return {name: float(np.mean([each[name] for each in moves])) for name in moves[0]}


def _credit(rollouts: Sequence[Rollout], appraisals: Sequence[Appraisal]) -> Iterator[Floats]:
    """Each decision's standardised advantage. In a large swarm it is mostly the others' doing, and counts for less."""
    for rollout, appraisal in zip(rollouts, appraisals, strict=True):
        advantages = appraisal.advantages - appraisal.advantages.mean()
        weight = min(20 / rollout.states.shape[1], 1.0) / (advantages.std() + 1e-9)
        yield weight * advantages[rollout.decisions.moment]
