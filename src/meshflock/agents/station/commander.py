"""The station's chain of orders: offer a plan, gather acknowledgements, start it, and stop it after a new loss."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from meshflock.agents.agent import JOB_S, Event, Job, Outputs, Record
from meshflock.agents.briefing import Briefing
from meshflock.agents.messages import MANUAL, NOT_YET, SURVEY, Order, Status, Terms, Times
from meshflock.agents.orders.attachments import pieces_needed
from meshflock.agents.orders.directives import Directive, recover
from meshflock.agents.orders.legs import Leg, adapted_weights, derive_leg, learned_planner, needs_flight, schedules_of
from meshflock.agents.snapshot import Corridors, Snapshot, to_bits, to_centimetres, to_mask
from meshflock.agents.station.operator import Wishes
from meshflock.agents.station.roster import Roster
from meshflock.core.arrays import Bools
from meshflock.core.graph import links
from meshflock.healing.rollcall import RollCall
from meshflock.safety.checker import breaches

NOTICE_CYCLES = 4
"""A start or a stop is repeated this often before its time."""
ADAPTATION_S = 2.0
"""What adapting a learned planner takes in lock step."""
MOST_LEGS = 4
"""For one list of the lost, after which the swarm holds."""


class Planned(NamedTuple):
    attachment: bytes
    leg: Leg


def _make_plan(briefing: Briefing, base: Snapshot, terms: Terms, places: bytes) -> Planned:
    attachment = places if terms.planner in (SURVEY, MANUAL) else adapted_weights(briefing, base, terms)
    return Planned(attachment, derive_leg(briefing, base, terms, attachment).prepared())


class Commander:
    def __init__(
        self, briefing: Briefing, rollcall: RollCall, wishes: Wishes, phase: int, stored: Sequence[bytes]
    ) -> None:
        self._briefing, self._rollcall, self._wishes = briefing, rollcall, wishes
        self._roster = Roster(briefing, rollcall)
        self._started: list[Directive] = []
        """By epoch less one, so that a UAV which fell behind can be led through what it missed."""
        self._digests = [briefing.first.digest]
        self._offer: Directive | None = None
        self._moves_on_offer: set[int] = set()
        self._hampering = np.zeros(briefing.uavs, np.bool_)
        """Stuck UAVs that the last plan left the swarm split for. It is made again when one of them comes free."""
        self._planning, self._orders_made, self._legs = False, 0, 0
        self._adopt(briefing.first, schedules_of(briefing, briefing.first).beacons.period)
        self._unfinished = not briefing.first.complete or needs_flight(briefing, briefing.first)
        self._roster.ask(0, briefing.takeoff_phases)
        for directive in recover(briefing, stored):
            self._orders_made = directive.order.times.number
            rollcall.lost[: briefing.uavs] = directive.leg.target.lost
            if directive.started:
                self._commit(directive)
            else:
                self._make_offer(phase, directive)

    def hear(self, phase: int, row: int, status: Status, centimetres: bytes) -> None:
        self._roster.hear(phase, row, status, centimetres)

    def spare(self, rows: list[int]) -> None:
        """These UAVs have left the swarm."""
        self._roster.spared[rows] = True

    def planned(self, phase: int, terms: Terms, planned: Planned, out: Outputs) -> None:
        attachment, leg = planned
        self._orders_made += 1
        times, target = Times(self._orders_made), leg.target
        order = Order(times, target.epoch, leg.base.digest, target.digest, len(attachment), terms)
        self._planning, directive = False, Directive(order, attachment, leg)
        self._make_offer(phase, directive)
        self._tell(out, directive, "order", number=times.number)

    def decide(self, phase: int, out: Outputs, may_start: Callable[[Corridors], bool]) -> None:
        if self._planning or self._lost.all() or self._wishes.mode == "land":
            return
        stuck, all_ready = self._roster.stuck, not self._roster.awaited.any()
        wishes = self._wishes
        if offer := self._offer:
            terms = offer.order.terms
            pinned, allowed = (
                to_mask(terms.pinned_bits, len(stuck)),
                terms.planner in (SURVEY, MANUAL) or not wishes.holding,
            )
            if self._lost_bits != terms.lost_bits or (stuck & ~pinned).any():
                self._plan((pinned | stuck) & ~self._lost, out)
            elif self._moves_on_offer != wishes.moves.keys():
                self._plan(stuck, out)
            elif (
                all_ready and allowed and may_start(offer.leg.target.corridors(self._roster.unsure | offer.leg.movers))
            ):
                self._start(phase, offer, out)
        elif not all_ready:
            if self._lost_bits != self.snapshot.lost_bits or wishes.stop:
                self._stop(phase, out)
        elif wishes.moves or (self._has_work and not (wishes.holding and self.snapshot.complete)):
            self._plan(stuck, out)

    def terms(self, planner: str, pinned: Bools) -> Terms:
        return Terms(planner, self._lost_bits, to_bits(pinned), to_bits(self._roster.unsure & (self._lost | pinned)))

    @property
    def free(self) -> Bools:
        """The UAVs that would fly an order."""
        return ~(self._lost | self._roster.stuck)

    @property
    def at_rest(self) -> bool:
        """Whether the snapshot says where each UAV is that would fly an order."""
        busy = self._planning or self._wishes.moves or (self._roster.unsure & self.free).any()
        return not busy and bool((self.snapshot.placed | self._lost).all())

    @property
    def corridors(self) -> Corridors:
        return self.snapshot.corridors(self._roster.unsure)

    @property
    def deliberating(self) -> bool:
        return self._planning or self._offer is not None

    @property
    def settled(self) -> bool:
        """Whether the swarm is as the station wants it, and has said so."""
        busy = self.deliberating or self._has_work or self._wishes.holding or self._wishes.moves
        return bool(self._lost.all()) or not (busy or self._roster.awaited.any())

    def owing(self, phase: int) -> Bools:
        return self._roster.owing(phase)

    def to_send(self, phase: int) -> tuple[Directive, bool] | None:
        """By turns, each order that some survivor still lacks, and whether any may lack its attachment too."""
        standings = self._roster.standings_behind()
        # A UAV whose snapshot is not its epoch's last has missed that epoch's stop.
        epochs = {epoch + (self._digests[epoch : epoch + 1] == [digest]) for epoch, digest in standings}
        due = [self._started[epoch - 1] for epoch in sorted(epochs) if 0 < epoch <= len(self._started)]
        due += [self._offer] if self._offer and not self._lost.all() else []
        if not due:
            return None
        directive = due[phase // self._briefing.ground.cycle % len(due)]
        return directive, self._roster.any_yet_to_derive(directive.order.times.number)

    @property
    def _lost(self) -> Bools:
        return self._roster.gone

    @property
    def _lost_bits(self) -> bytes:
        return to_bits(self._lost)

    @property
    def _has_work(self) -> bool:
        freed = self._legs < MOST_LEGS and bool((self._hampering & self.free).any())
        return self._unfinished or freed or self._lost_bits != self.snapshot.lost_bits

    def _plan(self, pinned: Bools, out: Outputs) -> None:
        if self._rollcall.in_flux:
            return
        briefing, base, lost = self._briefing, self.snapshot, self._lost
        self._moves_on_offer, places = set(self._wishes.moves), self._roster.places
        if not (base.placed | lost).all():
            terms = self.terms(SURVEY, pinned)
        elif self._moves_on_offer:
            terms, places = self.terms(MANUAL, pinned), self._wishes.targets(base.positions)
        else:
            terms = self.terms(briefing.planner, pinned | np.isin(np.arange(briefing.uavs), list(self._wishes.placed)))
        work = partial(_make_plan, briefing, base, terms, to_centimetres(places))
        out.jobs.append(
            Job(terms, work, ADAPTATION_S if learned_planner(terms.planner, briefing.planner_weights) else JOB_S)
        )
        self._planning = True

    def _make_offer(self, phase: int, directive: Directive) -> None:
        self._offer, self._roster.offer = directive, directive.order.times.number
        cycles = 1 + pieces_needed(len(directive.attachment)) // 2
        self._roster.ask(phase, self._briefing.phases(JOB_S) + cycles * self._briefing.ground.cycle)

    def _start(self, phase: int, offer: Directive, out: Outputs) -> None:
        start = phase + NOTICE_CYCLES * self._briefing.ground.cycle
        directive, leg = offer.timed(offer.order.times._replace(start=start)), offer.leg
        self._commit(directive)
        self._wishes.stop = False
        if offer.order.terms.planner == MANUAL:
            self._wishes.moves, self._legs = {}, 0
        if (plan := leg.plan) is None:
            self._tell(out, directive, "update", start=start, survey=offer.order.terms.planner == SURVEY)
            return
        self._tell(
            out,
            directive,
            "start",
            start=start,
            reason=plan.reason,
            epoch=offer.order.epoch,
            method=plan.method,
            lost=np.flatnonzero(leg.target.lost).tolist(),
            pinned=np.flatnonzero(to_mask(offer.order.terms.pinned_bits, self._briefing.uavs)).tolist(),
            movers=int(leg.movers.sum()),
            duration_s=plan.duration_s,
            longest_flight_m=plan.longest_m,
            total_flight_m=plan.total_m,
            lower_bound_m=plan.lower_bound_m,
            connected=plan.connected,
            two_connected=plan.two_connected,
            repaired=plan.repaired,
            weights_bytes=len(offer.attachment),
        )

    def _stop(self, phase: int, out: Outputs) -> None:
        stop = phase + NOTICE_CYCLES * self._briefing.ground.cycle
        if not self._started or stop >= (flying := self._started[-1]).still_from or flying.order.times.stop != NOT_YET:
            return
        stopped = flying.timed(flying.order.times._replace(stop=stop))
        # Rounding the stopping places to centimetres may break a tight separation; then the leg is flown to its end.
        if not breaches(self._briefing.rules, flying.leg.base.positions, stopped.snapshot.positions).any():
            self._commit(stopped)
            self._tell(out, stopped, "stop", stop=stop)

    def _commit(self, directive: Directive) -> None:
        leg, epoch, times = directive.leg, directive.order.epoch, directive.order.times
        self._legs = self._legs * (leg.base.lost_bits == leg.target.lost_bits) + 1
        self._unfinished = times.stop != NOT_YET or (not leg.final and self._legs < MOST_LEGS)
        self._offer = self._roster.offer = None
        pinned = to_mask(directive.order.terms.pinned_bits, len(leg.movers))
        self._hampering = pinned & (leg.plan is not None and not leg.plan.connected)
        self._hampering[list(self._wishes.placed)] = False
        self._adopt(directive.snapshot, leg.schedules.beacons.period)
        self._started[epoch - 1 :], self._digests[epoch:] = [directive], [self.snapshot.digest]
        self._roster.unsure = (
            self._roster.unsure & to_mask(directive.order.terms.unsure_bits, len(leg.movers))
        ) | leg.movers
        self._roster.ask(times.start, directive.still_from - times.start)

    def _adopt(self, snapshot: Snapshot, beacon_turns: int) -> None:
        self.snapshot = self._roster.snapshot = snapshot
        self.beacon_period = beacon_turns * self._briefing.radio.beacon_every
        rows = np.flatnonzero(snapshot.placed)
        self.links = rows[links(snapshot.positions[rows], self._briefing.ranges_m[rows])]

    def _tell(self, out: Outputs, directive: Directive, kind: str, **detail: object) -> None:
        """Store the order as it now stands, and report it."""
        out.records.append(Record([self._briefing.station], directive.record()))
        out.events.append(Event(kind, self._briefing.station, detail))
