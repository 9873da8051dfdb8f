"""One dissemination in the paper's setting: hovering UAVs, one frame a phase, no beacons."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from meshflock.core.errors import InputError, require_among
from meshflock.core.graph import cluster_count
from meshflock.dissemination.episodes import Case, Episodes
from meshflock.dissemination.local import TOLD_ROWS
from meshflock.dissemination.methods import maker_named
from meshflock.dissemination.payloads import CodedPackets, Payload
from meshflock.dissemination.policy import COLD_METHOD, Knowledge
from meshflock.dissemination.schedule import Layout
from meshflock.radio.propagation import chosen_model
from meshflock.scenario.formation import Formation, id_as_json
from meshflock.scenario.radio_defaults import FREE_SPACE

Start = Literal["known", "cold"]
MOST_PACKETS = 256


@dataclass(frozen=True)
class Dissemination:
    phases: list[list[str]]
    """The ids that send in each phase, until the last UAV has everything or nothing more spreads."""
    method: str
    payload: Payload
    start: Start
    reason: str | None
    """Why some UAV still lacks a packet, if one does."""

    @property
    def ok(self) -> bool:
        return self.reason is None

    @property
    def slots(self) -> int:
        return math.ceil(len(self.phases) / 2)

    def as_json(self) -> dict[str, Any]:
        phases = [[id_as_json(name) for name in senders] for senders in self.phases]
        return {"ok": self.ok, "slots": self.slots, **vars(self), "phases": phases}


def disseminate(
    formation: Formation,
    holders: Sequence[str | int],
    range_m: float,
    *,
    payload: Payload = "coded",
    start: Start = "known",
    method: str | None = None,
    weights: Path | None = None,
    radio_model: str = FREE_SPACE,
    model_parameters: Mapping[str, float] | None = None,
    seed: int = 0,
) -> Dissemination:
    """Spread packet k from the k-th holder to every UAV, under SINR.

    With `start="known"` UAVs have the snapshot, but not who holds what, and the default method is `schedule`. With
    `"cold"` they know only their own row, position and packets, and it is `gnn`. `weights` is a policy.onnx that was
    trained as the method, and `radio_model` an installed channel model. Raises InputError for bad input.
    """
    if not 0 < range_m < math.inf:
        raise InputError(f"the range must be a positive number of metres, not {range_m}.")
    if not 0 < len(holders) <= MOST_PACKETS:
        raise InputError(f"give from 1 to {MOST_PACKETS} holders, one for each packet, not {len(holders)}.")
    require_among("payload", payload, get_args(Payload))
    require_among("start", start, get_args(Start))
    formation.separation()
    case = Case(formation.positions, formation.rows(holders), float(range_m), seed)
    uavs, method = len(formation), method or ("schedule" if start == "known" else COLD_METHOD)
    layout = Layout(np.arange(uavs), case.positions, np.full(uavs, case.range_m)) if start == "known" else None
    model = chosen_model(radio_model, model_parameters)
    policy = maker_named(method, weights)(Knowledge(uavs, layout, packets=len(holders), payload=payload))

    episodes = Episodes([case], payload, told_rows=TOLD_ROWS * policy.reads_rows, model=model)
    phases = []
    while episodes.running[0]:
        phases.append([formation.ids[row] for row in episodes.follow(policy).tolist()])
    load, reason = episodes.load, None
    if lacking := np.count_nonzero(~load.decoded() if isinstance(load, CodedPackets) else load.held < len(holders)):
        clusters = cluster_count(case.positions, case.range_m)
        cause = f"{method} brought nothing new for {episodes.patience:,} phases. Choose another --method"
        if model:
            cause += f", or a range that allows for the losses of {radio_model!r}"
        elif clusters > 1:
            cause = f"the formation is in {clusters} clusters at {range_m:g} m. Heal it first"
        reason = f"{lacking} of {uavs} UAVs never get every packet: {cause}."
    return Dissemination(phases[: episodes.phases[0]], method, payload, start, reason)
