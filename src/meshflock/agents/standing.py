"""Where a UAV stands in the station's chain of orders. It is a value, so UAVs that stand alike share each step."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from meshflock.agents.briefing import Briefing
from meshflock.agents.legs import Leg, derive_leg
from meshflock.agents.messages import NOT_YET, Order, Times
from meshflock.agents.schedules import Schedules, derive_schedules
from meshflock.agents.snapshot import Snapshot


class Derivation(NamedTuple):
    """The key of the job that derives an order's plan."""

    base: Snapshot
    order: Order
    asked_at: int

    def run(self, briefing: Briefing) -> "Derived | None":
        """None if this UAV's plan is not the station's."""
        order = self.order
        if order.planner != briefing.planner:
            return None
        leg = derive_leg(briefing, self.base, order.lost_bits, order.pinned_bits, order.planner)
        return Derived(leg, derive_schedules(briefing, leg.target)) if leg.target.digest == order.plan else None


class Derived(NamedTuple):
    leg: Leg
    schedules: Schedules


@dataclass(frozen=True)
class Standing:
    snapshot: Snapshot
    schedules: Schedules = field(compare=False)
    still_from: int
    """The phase by which every UAV should be in its place."""
    flown: Times = field(default_factory=Times)
    leg: Leg | None = field(default=None, compare=False)

    offer: Times | None = None
    """The newest order from this snapshot, until it starts."""
    deriving: Derivation | None = None
    offered: Derived | None = field(default=None, compare=False)
    """The offer's plan. None while it is being derived, and if this UAV disagrees."""

    @classmethod
    def first(cls, briefing: Briefing) -> "Standing":
        return cls(
            briefing.first, derive_schedules(briefing, briefing.first), briefing.flight_phases(briefing.takeoff_m)
        )

    @property
    def disagrees(self) -> bool:
        return self.offer is not None and self.deriving is None and self.offered is None

    @property
    def acknowledged(self) -> int:
        return self.offer.number if self.offer and self.offered else self.flown.number

    @property
    def start(self) -> int | None:
        """When the offer takes effect, once that is known."""
        return self.offer.start if self.offer and self.offered and self.offer.start != NOT_YET else None

    @property
    def news(self) -> Times:
        """What to pass on to neighbours that the station may not have reached."""
        return self.offer if self.offer and self.offer.start != NOT_YET else self.flown

    def on_order(self, briefing: Briefing, order: Order, phase: int) -> "Standing":
        if order.base == self.snapshot.digest and order.times.number > (self.offer or self.flown).number:
            return replace(self, offer=order.times, deriving=Derivation(self.snapshot, order, phase), offered=None)
        return self.on_times(briefing, order.times)

    def on_times(self, briefing: Briefing, times: Times) -> "Standing":
        # An order's times only ever go from not yet set to set, so the larger tuple is the later word.
        if self.offer and times.number == self.offer.number and times > self.offer:
            return replace(self, offer=times)
        if self.leg and times.number == self.flown.number and times > self.flown:
            return replace(self, snapshot=self.leg.as_flown(briefing, times), still_from=times.stop, flown=times)
        return self

    def on_derived(self, key: object, derived: Derived | None) -> "Standing":
        return replace(self, deriving=None, offered=derived) if key == self.deriving else self

    def at(self, briefing: Briefing, phase: int) -> "Standing":
        """Start the offer if its time has come or passed. A late start is safe: legs are apart whatever the timing."""
        if not (self.offer and self.offered and self.start and self.start <= phase):
            return self
        leg, schedules = self.offered
        still_from = self.offer.stop or self.start + leg.duration(briefing)
        return Standing(leg.as_flown(briefing, self.offer), schedules, still_from, self.offer, leg)
