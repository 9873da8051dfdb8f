"""What imitation and PPO minimise."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from meshflock.core.arrays import Floats, Singles
from meshflock.dissemination.gnn import LEAST_ODDS, MOST_ODDS
from meshflock.dissemination.observation import IN_RANGE
from meshflock.training.dissemination.network import SHARPNESS, Actor, logits_of, places
from meshflock.training.dissemination.rollouts import Decisions

_CLIP = 0.2


def _like(model: Tensor, values: Floats | Singles) -> Tensor:
    return torch.as_tensor(values, dtype=model.dtype, device=model.device)


def _receiver_log_chances(logits: Tensor, batch: Decisions) -> tuple[Tensor, Tensor]:
    """A line for each graph: nobody, then its rows. Also the mask of the rows."""
    mask = places(torch.as_tensor(batch.counts, device=logits.device))
    lines = logits.new_full(mask.shape, -1e4).masked_scatter(mask, logits[len(batch.own) :])
    return torch.nn.functional.pad(lines, (1, 0)).log_softmax(dim=1), mask


def imitation_loss(actor: Actor, batch: Decisions, should_send: Floats) -> Tensor:
    """Decisions come with a chance in proportion to what was at stake, so the odds learned are of gain against harm."""
    logits = logits_of(actor, batch.graphs)
    odds = logits[: len(batch.own)]
    loss = binary_cross_entropy_with_logits(odds / SHARPNESS, _like(odds, should_send))
    if actor.addresses:
        log_chances, mask = _receiver_log_chances(logits, batch)
        worth = _like(odds, batch.answer_worth**2 * batch.others[:, IN_RANGE])
        loss = loss - (worth * log_chances[:, 1:][mask]).sum() / len(odds)
    return loss


def ppo_loss(actor: Actor, batch: Decisions, advantages: Floats) -> tuple[Tensor, dict[str, float]]:
    """The clipped objective, with each UAV's own ratio and its swarm's advantage; and how far the policy has moved."""
    logits = logits_of(actor, batch.graphs)
    sign = _like(logits, 2.0 * batch.sent - 1)
    now, then = (
        logsigmoid(sign * odds.clamp(LEAST_ODDS, MOST_ODDS)) for odds in (logits[: len(sign)], _like(sign, batch.odds))
    )
    log_ratio = now - then
    if actor.addresses:
        picked = _receiver_log_chances(logits, batch)[0][np.arange(len(sign)), batch.receiver]
        log_ratio = log_ratio + (sign > 0) * (picked - _like(sign, batch.receiver_log_chance))
    ratio, advantage = log_ratio.exp(), _like(sign, advantages)
    loss = -torch.minimum(ratio * advantage, ratio.clamp(1 - _CLIP, 1 + _CLIP) * advantage).mean()
    moved = {"kl": (ratio - 1 - log_ratio).mean().item(), "clipped": ((ratio - 1).abs() > _CLIP).float().mean().item()}
    return loss, moved
