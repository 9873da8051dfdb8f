"""How a batch of UAVs follows the station's orders: who stands where in the chain, and so where each is to fly."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from meshflock.agents.agent import Job, Outputs, Record
from meshflock.agents.briefing import Briefing
from meshflock.agents.orders.attachments import Gathering, coded_row, order_number
from meshflock.agents.orders.directives import recover
from meshflock.agents.snapshot import to_centimetres, to_metres
from meshflock.agents.swarm.standing import Standing
from meshflock.core.arrays import Bools, Floats, Ints


class Following:
    """UAVs are counted from the first one hosted."""

    def __init__(self, briefing: Briefing, rows: range, places: Floats, stored: Sequence[bytes]) -> None:
        """`places` are these UAVs' own exact first positions."""
        self._briefing, self._rows, self._first_places = briefing, rows, places
        self.setpoints = places.copy()
        hosted = np.zeros(briefing.uavs, np.bool_)
        hosted[rows.start : rows.stop] = True
        chain = recover(briefing, stored)
        standing = Standing.after(chain[-1]) if chain else Standing.first(briefing)
        self.cohorts: list[tuple[Standing, Bools]] = [(standing, hosted)]
        """Each standing, with a mask over all rows of the hosted UAVs that hold it."""
        self._gatherings: dict[int, Gathering] = {}
        self._nearest: dict[int, tuple[float, int]] = {}
        """How near each UAV has been to its setpoint, and in which phase."""
        self._aim(standing, hosted)

    def progress(self, uav: int, phase: int, position: Floats) -> tuple[bool, bool]:
        """Whether the UAV is in its place, and whether it is still on its way there."""
        briefing, off_m = self._briefing, math.dist(position.tolist(), self.setpoints[uav].tolist())
        if off_m <= briefing.in_place_m:
            self._nearest.pop(uav, None)
            return True, False
        if uav not in self._nearest or off_m < self._nearest[uav][0] - briefing.in_place_m / 2:
            self._nearest[uav] = off_m, phase
        return False, phase < self._nearest[uav][1] + briefing.phases(briefing.settling_s)

    def change(self, out: Outputs, step: Callable[[Standing], Standing], hearers: Ints | None = None) -> None:
        """Take these UAVs, or all, one step along the chain of orders."""
        steps = [step(standing) for standing, _ in self.cohorts]
        if all(after is before for after, (before, _) in zip(steps, self.cohorts, strict=True)):
            return
        chosen = np.full(self._briefing.uavs, hearers is None)
        if hearers is not None:
            chosen[hearers + self._rows.start] = True
        merged: dict[Standing, Bools] = {}
        for after, (before, members) in zip(steps, self.cohorts, strict=True):
            for standing, part in (before, members & ~chosen), (after, members & chosen):
                if part.any():
                    merged[standing] = merged.get(standing, part) | part
                    self._act_on(before, standing, part, out)
        self.cohorts = list(merged.items())

    def hear_piece(self, phase: int, piece: bytes, hearers: Ints, out: Outputs) -> None:
        number, completed = order_number(piece), dict[bytes, list[int]]()
        for standing, members in self.cohorts:
            if (order := standing.gathering) and order.times.number == number:
                row = coded_row(piece, order.attachment_bytes)
                for uav in hearers[members[hearers + self._rows.start]].tolist():
                    if uav not in self._gatherings:
                        self._gatherings[uav] = Gathering(order.attachment_bytes)
                    if attachment := self._gatherings[uav].add(row):
                        completed.setdefault(attachment, []).append(uav)
        for attachment, uavs in completed.items():
            self.change(out, partial(Standing.on_attachment, attachment=attachment, phase=phase), np.array(uavs))

    def _act_on(self, before: Standing, after: Standing, members: Bools, out: Outputs) -> None:
        if after.gathering != before.gathering:
            for row in np.flatnonzero(members).tolist():
                self._gatherings.pop(row - self._rows.start, None)
        if after.deriving and after.deriving != before.deriving:
            out.jobs.append(Job(after.deriving, partial(after.deriving.run, self._briefing)))
        if after.last and after.flown != before.flown:
            out.records.append(Record(np.flatnonzero(members).tolist(), after.last.record()))
            self._aim(after, members)
            out.setpoints = self.setpoints.copy()

    def _aim(self, standing: Standing, members: Bools) -> None:
        placed = members & standing.snapshot.placed
        hosted = placed[self._rows.start : self._rows.stop]
        self._nearest = {uav: nearest for uav, nearest in self._nearest.items() if not hosted[uav]}
        places = self._first_places[hosted]
        self.setpoints[hosted] = places + (standing.snapshot.positions[placed] - to_metres(to_centimetres(places)))
