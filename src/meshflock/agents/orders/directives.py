"""An order together with all that follows from it, and the records from which an agent recovers its orders."""

from collections.abc import Sequence
from typing import NamedTuple

from meshflock.agents.briefing import Briefing
from meshflock.agents.messages import NOT_YET, Order, Times
from meshflock.agents.orders.legs import Leg, derive_leg
from meshflock.agents.snapshot import Snapshot
from meshflock.radio.frames import Kind, unwrap, wrap

_LENGTH_BYTES = 2


class Directive(NamedTuple):
    order: Order
    attachment: bytes
    leg: Leg

    @property
    def started(self) -> bool:
        return self.order.times.start != NOT_YET

    @property
    def snapshot(self) -> Snapshot:
        """The one that it leads to."""
        return self.leg.as_flown(self.order.times)

    @property
    def still_from(self) -> int:
        """The phase by which every UAV should be in its place."""
        return self.order.times.stop or self.order.times.start + self.leg.duration

    def timed(self, times: Times) -> "Directive":
        return self._replace(order=self.order._replace(times=times))

    def record(self) -> bytes:
        """In a frame's envelope, for its version and its CRC."""
        order = self.order.encode()
        return wrap(Kind.ORDER, 0, len(order).to_bytes(_LENGTH_BYTES, "little") + order + self.attachment)


def recover(briefing: Briefing, records: Sequence[bytes]) -> list[Directive]:
    """The last word on each epoch, in order. Records of other kinds are passed over."""
    latest: dict[int, tuple[Order, bytes]] = {}
    for kind, _, body in map(unwrap, records):
        if kind == Kind.ORDER:
            end = _LENGTH_BYTES + int.from_bytes(body[:_LENGTH_BYTES], "little")
            order = Order.decode(body[_LENGTH_BYTES:end], briefing.uavs)
            latest[order.epoch] = order, body[end:]
    chain: list[Directive] = []
    for order, attachment in latest.values():
        base = chain[-1].snapshot if chain else briefing.first
        chain.append(Directive(order, attachment, derive_leg(briefing, base, order.terms, attachment)))
    return chain
