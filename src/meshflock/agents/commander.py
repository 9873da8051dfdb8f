"""The station's chain of orders: offer a plan, gather acknowledgements, start it, and stop it after a new loss."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from meshflock.agents.agent import Event, Job, Outputs
from meshflock.agents.briefing import JOB_S, Briefing
from meshflock.agents.legs import Corridors, Leg, derive_leg, is_split
from meshflock.agents.messages import NOT_YET, Order, Status, Times
from meshflock.agents.snapshot import to_bits, to_mask
from meshflock.core.arrays import Bools
from meshflock.core.graph import links
from meshflock.healing.rollcall import WRONG_VERDICT_CHANCE, RollCall
from meshflock.safety.checker import breaches

NOTICE_CYCLES = 4
"""A start or a stop is repeated this often before its time."""


class Planning(NamedTuple):
    """The key of the job that makes a plan."""

    lost_bits: bytes
    pinned_bits: bytes


class Commander:
    def __init__(self, briefing: Briefing, rollcall: RollCall) -> None:
        self._briefing, self._rollcall, first = briefing, rollcall, briefing.first
        self.snapshot, self.links = first, links(first.positions, briefing.radio.range_m)
        self._digests, self._started = [first.digest], dict[int, Order]()
        """By epoch, so that a UAV which fell behind can be led through what it missed."""
        self._leg: Leg | None = None
        self.corridors = Corridors.of_takeoff(briefing)
        self._planning, self._orders_made = False, 0
        self._offer: tuple[Order, Leg] | None = None
        self._unfinished = is_split(briefing, first)
        self._asked_at, self._allowance = 0, briefing.flight_phases(briefing.takeoff_m)
        """When the last thing asked of the UAVs begins, and how many phases it takes."""

        self._epoch, self._acknowledged, self._changed_at, self._stalls = np.zeros((4, briefing.uavs), np.int64)
        self._digest = np.full(briefing.uavs, first.digest)
        self._in_place, self._disagrees = np.zeros((2, briefing.uavs), np.bool_)

    def hear(self, phase: int, row: int, status: Status) -> None:
        if status.snapshot != self._digest[row]:
            self._changed_at[row], self._stalls[row] = phase, 0
        self._epoch[row], self._digest[row], self._acknowledged[row] = status[:3]
        self._in_place[row], self._disagrees[row] = status.in_place, status.disagrees
        if self._ready(row):
            self._stalls[row] = 0
        elif phase > max(self._changed_at[row], self._asked_at) + self._allowance:
            self._stalls[row] += 1

    def planned(self, phase: int, key: Planning, leg: Leg, out: Outputs) -> None:
        self._orders_made += 1
        times, target = Times(self._orders_made), leg.target
        self._offer = Order(times, target.epoch, leg.base.digest, target.digest, self._briefing.planner, *key), leg
        self._planning = False
        self._ask(phase, self._briefing.phases(JOB_S) + self._briefing.ground.cycle)
        self._tell(out, "order", number=times.number)

    def decide(self, phase: int, out: Outputs, may_start: Callable[[Corridors], bool]) -> None:
        if self._planning:
            return
        stuck, all_ready = self._stuck, not self._awaited.any()
        if all_ready:
            self.corridors = Corridors(self.snapshot.positions, self.snapshot.positions)
        if self._offer:
            order, leg = self._offer
            pinned = to_mask(order.pinned_bits, len(stuck))
            if self._lost_bits != order.lost_bits or (stuck & ~pinned).any():
                self._plan((pinned | stuck) & ~self._lost, out)
            elif all_ready and may_start(leg.corridors):
                self._start(phase, order, leg, out)
        elif not all_ready:
            if self._lost_bits != self.snapshot.lost_bits:
                self._stop(phase, out)
        elif self._unfinished or self._lost_bits != self.snapshot.lost_bits:
            self._plan(stuck, out)

    @property
    def deliberating(self) -> bool:
        return self._planning or self._offer is not None

    @property
    def settled(self) -> bool:
        """Whether the swarm is as the station wants it, and has said so."""
        changed = self._lost_bits != self.snapshot.lost_bits
        return not (self.deliberating or self._unfinished or changed or self._awaited.any())

    def owing(self, phase: int) -> Bools:
        """The UAVs to call: those that should by now have something new to say."""
        if phase >= self._asked_at + self._allowance:
            return self._awaited
        return np.asarray(self._awaited & (self._digest != self.snapshot.digest) & (phase >= self._asked_at))

    def order_to_send(self, phase: int) -> Order | None:
        """By turns, each order that some survivor still lacks."""
        behind = ~self._lost & (self._digest != self.snapshot.digest)
        standings = set(zip(self._epoch[behind].tolist(), self._digest[behind].tolist(), strict=True))
        # A UAV whose snapshot is not its epoch's last has missed that epoch's stop.
        epochs = {epoch + (self._digests[epoch : epoch + 1] == [digest]) for epoch, digest in standings}
        orders = [self._started[epoch] for epoch in sorted(epochs & self._started.keys())]
        if self._offer:
            orders.append(self._offer[0])
        return orders[phase // self._briefing.ground.cycle % len(orders)] if orders else None

    @property
    def _lost(self) -> Bools:
        return self._rollcall.lost[: self._briefing.uavs]

    @property
    def _lost_bits(self) -> bytes:
        return to_bits(self._lost)

    @property
    def _stuck(self) -> Bools:
        """Survivors to plan around: they disagree, or answer but stay off their place longer than loss explains."""
        stuck = self._disagrees.copy()
        if self._stalls.any():
            stuck |= self._rollcall.chance_of_missing(self._stalls) < WRONG_VERDICT_CHANCE
        return stuck & ~self._lost

    @property
    def _awaited(self) -> Bools:
        return ~(self._ready(slice(None)) | self._lost | self._stuck)

    def _ready(self, rows: int | slice) -> Bools:
        ready = (self._digest[rows] == self.snapshot.digest) & self._in_place[rows]
        return np.asarray(ready & (self._acknowledged[rows] == self._offer[0].times.number) if self._offer else ready)

    def _plan(self, pinned: Bools, out: Outputs) -> None:
        if not self._rollcall.in_flux:
            key, self._planning = Planning(self._lost_bits, to_bits(pinned)), True
            out.jobs.append(Job(key, partial(derive_leg, self._briefing, self.snapshot, *key, self._briefing.planner)))

    def _start(self, phase: int, order: Order, leg: Leg, out: Outputs) -> None:
        start = phase + NOTICE_CYCLES * self._briefing.ground.cycle
        self._leg, self._offer, self._unfinished = leg, None, not leg.final
        self.corridors = leg.corridors
        self._commit(order._replace(times=order.times._replace(start=start)), leg)
        self._ask(start, leg.duration(self._briefing))
        if plan := leg.plan:
            self._tell(
                out,
                "start",
                start=start,
                reason=plan.reason,
                epoch=order.epoch,
                method=plan.method,
                lost=np.flatnonzero(leg.target.lost).tolist(),
                pinned=np.flatnonzero(to_mask(order.pinned_bits, self._briefing.uavs)).tolist(),
                movers=int((leg.target.positions != leg.base.positions).any(axis=1).sum()),
                longest_flight_m=plan.longest_m,
                total_flight_m=plan.total_m,
                lower_bound_m=plan.lower_bound_m,
                connected=plan.connected,
                repaired=plan.repaired,
            )

    def _stop(self, phase: int, out: Outputs) -> None:
        stop, leg = phase + NOTICE_CYCLES * self._briefing.ground.cycle, self._leg
        if leg is None or stop >= self._asked_at + self._allowance:
            return
        order = self._started[self.snapshot.epoch]
        times = order.times._replace(stop=stop)
        # Rounding the stopping places to centimetres may break a tight separation; then the leg is flown to its end.
        places = leg.as_flown(self._briefing, times).positions
        if order.times.stop == NOT_YET and not breaches(self._briefing.rules, leg.base.positions, places).any():
            self._unfinished, self._allowance = True, stop - self._asked_at
            self._commit(order._replace(times=times), leg)
            self._tell(out, "stop", stop=stop)

    def _commit(self, order: Order, leg: Leg) -> None:
        self.snapshot = leg.as_flown(self._briefing, order.times)
        self.links = links(self.snapshot.positions, self._briefing.radio.range_m)
        self._started[order.epoch], self._digests[order.epoch :] = order, [self.snapshot.digest]

    def _ask(self, phase: int, allowance: int) -> None:
        self._asked_at, self._allowance = phase, allowance

    def _tell(self, out: Outputs, kind: str, **detail: object) -> None:
        out.events.append(Event(kind, self._briefing.station, detail))
