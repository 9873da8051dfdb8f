"""The UAVs of a batch that have left the mesh to take the place of a lost relay."""

from collections.abc import Sequence

import numpy as np

from meshflock.agents.agent import Event, Inputs, Outputs
from meshflock.agents.briefing import Briefing
from meshflock.agents.learning.frames import Waypoint, decode_waypoints
from meshflock.agents.learning.relay import RelayUav, recorded_waypoints, waypoint_record
from meshflock.agents.learning.site import RelaySite
from meshflock.agents.snapshot import to_metres
from meshflock.agents.swarm.standing import Standing
from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.core.motion import lengths

QUIET_BEACONS = 5
"""A UAV leaves only after so many beacon periods with no data sent or heard, so that it breaks off no file."""


class Spares:
    def __init__(self, site: RelaySite | None, rows: range, phase: int, stored: Sequence[bytes]) -> None:
        self._site, self._rows = site, rows
        latest = {waypoint.row: waypoint for waypoint in recorded_waypoints(stored)}
        self.relays = {row: RelayUav(site, waypoint, phase) for row, waypoint in latest.items() if site}
        self.busy_at = np.full(len(rows), phase)
        """When each hosted UAV last sent or heard data, or was given a file."""

    def staying(self, members: Bools) -> Bools:
        return members & ~np.isin(np.arange(len(members)), list(self.relays)) if self.relays else members

    def hear(
        self, inputs: Inputs, body: bytes, hearers: Ints, cohorts: Sequence[tuple[Standing, Bools]], out: Outputs
    ) -> None:
        """Take up the station's request in this frame of waypoints, if there is one and the UAV is free to."""
        for waypoint in decode_waypoints(body):
            row, uav = waypoint.row, waypoint.row - self._rows.start
            if self._site and waypoint.number == 1 and row not in self.relays and uav in hearers:
                standing = next(standing for standing, members in cohorts if members[row])
                if self._is_free(standing, waypoint, inputs, self._site.briefing):
                    self.relays[row] = RelayUav(self._site, waypoint, inputs.phase)
                    out.records.append(waypoint_record(row, waypoint))
                    out.events.append(Event("spare", row, {}))

    def step(self, inputs: Inputs, setpoints: Floats, out: Outputs) -> None:
        """`setpoints` are where the orders have the batch's UAVs."""
        for row, relay in self.relays.items():
            own, uav = range(row, row + 1), row - self._rows.start
            finished = [job for job in inputs.finished if isinstance(job[0], tuple) and job[0][0] == own]
            its = relay.step(Inputs(inputs.phase, inputs.positions[uav, None], inputs.heard.by(own), (), finished))
            out.wake = min(out.wake, its.wake)
            out.sent += its.sent
            out.jobs += its.jobs
            out.records += its.records
            if its.setpoints is not None and out.setpoints is None:
                out.setpoints = setpoints.copy()
        if out.setpoints is not None:
            for row, relay in self.relays.items():
                out.setpoints[row - self._rows.start] = relay.setpoint[0]

    def _is_free(self, standing: Standing, waypoint: Waypoint, inputs: Inputs, briefing: Briefing) -> bool:
        uav, period = waypoint.row - self._rows.start, standing.schedules.beacons.period
        quiet = inputs.phase - self.busy_at[uav] > QUIET_BEACONS * period * briefing.radio.beacon_every
        there = lengths(inputs.positions[uav] - to_metres(waypoint.centimetres))[0] <= briefing.in_place_m
        return bool(quiet and there and standing.offer is None and inputs.phase >= standing.still_from)
