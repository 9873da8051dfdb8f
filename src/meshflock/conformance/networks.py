"""The cases of a policy that is a `torch.nn.Module`: that it can learn, and that its export is the same network."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
import torch

from meshflock.conformance.probes import Answer, Fault, Probe, unchanged
from meshflock.dissemination.episodes import Episodes
from meshflock.dissemination.observation import Graphs, Padded, observe
from meshflock.dissemination.policies import by_id
from meshflock.dissemination.policy import Knowledge, PolicyMaker
from meshflock.training.dissemination.cases import paper_case
from meshflock.training.dissemination.export import as_policy
from meshflock.training.dissemination.network import TablePolicy, logits_of

_UAVS = 30
_CLOSE = partial(np.allclose, rtol=1e-3, atol=1e-3)


def _seeded(name: str) -> TablePolicy:
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return TablePolicy(name)


def _graphs(phases: int) -> Graphs:
    episodes, turns = Episodes([paper_case("conformance", 0, _UAVS, _UAVS)], "coded"), by_id(Knowledge(_UAVS))
    for _ in range(phases):
        episodes.follow(turns)
    return observe(episodes.tables, phases, np.arange(_UAVS))


def _odds(actor: TablePolicy, tables: Padded) -> Answer:
    with unchanged(tables=tables), torch.no_grad():
        odds: Answer = actor(*map(torch.from_numpy, tables)).numpy()
    if not np.isfinite(odds).all():
        raise Fault("returned a number that is not finite. Allow for a table with no row")
    return odds


def _answer(name: str, phases: int) -> Answer:
    return _odds(_seeded(name), Padded.of(_graphs(phases)))


def _alone(name: str, phases: int) -> None:
    actor, tables = _seeded(name), Padded.of(_graphs(phases))
    apart = [_odds(actor, Padded._make(part[uav : uav + 1] for part in tables))[0] for uav in range(_UAVS)]
    if not _CLOSE(apart, _odds(actor, tables)):
        raise Fault("depends on the batch: a UAV's score differs when it is alone. Pool along the rows' axis only")


def _exported(name: str) -> Answer:
    actor, graphs = _seeded(name), _graphs(_UAVS // 2)
    try:
        torch.autograd.backward(logits_of(actor, graphs).sum())
    except RuntimeError as error:
        raise Fault(f"gives no gradient: {str(error).splitlines()[0].removesuffix('.')}") from error
    if not all(each.grad is None or each.grad.isfinite().all() for each in actor.parameters()):
        raise Fault("has a gradient that is not finite. Allow for a table with no row")
    torch.nn.utils.clip_grad_norm_(actor.parameters(), 1.0)
    torch.optim.SGD(actor.parameters(), 0.1).step()
    odds = _odds(actor, Padded.of(graphs))
    if not _CLOSE(as_policy(actor).network(graphs), odds):
        raise Fault("differs from its export. Keep every tensor in a parameter or a buffer, and draw nothing at random")
    return odds


def probes(name: str) -> Iterator[Probe]:
    for case, phases in ("empty tables", 0), ("tables of all sizes", _UAVS // 2):
        yield Probe(case, partial(_answer, name, phases), partial(_alone, name, phases))
    yield Probe("its export, after a step of training", partial(_exported, name))


def untrained(name: str) -> PolicyMaker:
    """Exported only when it is first asked for, which is after the module itself has passed."""
    policy = cache(lambda: as_policy(_seeded(name)))
    return lambda known: policy()
