"""Where a UAV stands in the station's chain of orders. It is a value, so UAVs that stand alike share each step."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from meshflock.agents.briefing import Briefing
from meshflock.agents.messages import MANUAL, NOT_YET, SURVEY, Order, Times
from meshflock.agents.orders.attachments import MOST_BYTES
from meshflock.agents.orders.directives import Directive
from meshflock.agents.orders.legs import derive_leg, schedules_of
from meshflock.agents.orders.schedules import Schedules
from meshflock.agents.snapshot import Snapshot


class Derivation(NamedTuple):
    """The key of the job that derives an order's plan."""

    base: Snapshot
    order: Order
    attachment: bytes
    asked_at: int

    def run(self, briefing: Briefing) -> Directive | None:
        """None if this UAV's plan is not the station's."""
        if self.order.terms.planner not in (briefing.planner, SURVEY, MANUAL):
            return None
        try:
            leg = derive_leg(briefing, self.base, self.order.terms, self.attachment)
        except ValueError:
            return None
        return Directive(self.order, self.attachment, leg.prepared()) if leg.target.digest == self.order.plan else None


@dataclass(frozen=True)
class Standing:
    snapshot: Snapshot
    schedules: Schedules = field(compare=False)
    still_from: int
    """The phase by which every UAV should be in its place."""
    flown: Times = field(default_factory=Times)
    last: Directive | None = field(default=None, compare=False)

    offer: Times | None = None
    """The newest order from this snapshot, until it starts."""
    gathering: Order | None = None
    """The offer, while its attachment is coming in."""
    deriving: Derivation | None = None
    offered: Directive | None = field(default=None, compare=False)
    """The offer's plan. None until it has been derived, and if this UAV disagrees."""

    @classmethod
    def first(cls, briefing: Briefing) -> "Standing":
        return cls(briefing.first, schedules_of(briefing, briefing.first), briefing.takeoff_phases)

    @classmethod
    def after(cls, last: Directive) -> "Standing":
        return cls(last.snapshot, last.leg.schedules, last.still_from, last.order.times, last)

    @property
    def working(self) -> bool:
        return bool(self.gathering or self.deriving)

    @property
    def disagrees(self) -> bool:
        return self.offer is not None and not self.working and self.offered is None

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

    def on_order(self, order: Order, phase: int) -> "Standing":
        if order.base != self.snapshot.digest or order.times.number <= (self.offer or self.flown).number:
            return self.on_times(order.times)
        gathering = order._replace(times=Times(order.times.number)) if order.attachment_bytes <= MOST_BYTES else None
        offered = replace(self, offer=order.times, gathering=gathering, deriving=None, offered=None)
        return offered if order.attachment_bytes else offered.on_attachment(b"", phase)

    def on_attachment(self, attachment: bytes, phase: int) -> "Standing":
        if self.gathering is None:
            return self
        return replace(self, gathering=None, deriving=Derivation(self.snapshot, self.gathering, attachment, phase))

    def on_times(self, times: Times) -> "Standing":
        # An order's times only ever go from not yet set to set, so the larger tuple is the later word.
        if self.offer and times.number == self.offer.number and times > self.offer:
            return replace(self, offer=times)
        if self.last and times.number == self.flown.number and times > self.flown:
            return Standing.after(self.last.timed(times))
        return self

    def on_derived(self, key: object, derived: Directive | None) -> "Standing":
        return replace(self, deriving=None, offered=derived) if key == self.deriving else self

    def at(self, phase: int) -> "Standing":
        """Start the offer if its time has come or passed. A late start is safe: legs are apart whatever the timing."""
        if self.offer and self.offered and self.start and self.start <= phase:
            return Standing.after(self.offered.timed(self.offer))
        return self
