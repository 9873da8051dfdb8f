"""A relay UAV: flies to the station's waypoints, repeats what ground devices say, and may carry a model of its own."""

import contextlib
from collections.abc import Sequence

import numpy as np

from meshflock.agents.agent import Inputs, Outputs, Record
from meshflock.agents.descent import Descent
from meshflock.agents.learning.averaging import Averaging
from meshflock.agents.learning.frames import RelayStatus, Waypoint, decode_waypoints, encode_waypoints
from meshflock.agents.learning.site import RelaySite
from meshflock.agents.messages import decode_rows
from meshflock.agents.snapshot import to_metres
from meshflock.core.motion import lengths
from meshflock.radio.frames import Kind, MalformedFrameError, unwrap, wrap
from meshflock.radio.traffic import Channel, Transmission


class RelayUav:
    """It is not in the mesh. It holds one waypoint ahead and sets out for one a round, so it loses no time waiting."""

    def __init__(self, site: RelaySite, at: Waypoint, phase: int) -> None:
        self._site, self._briefing, self._node = site, site.briefing, at.row
        self._flying = self._next = at
        self.setpoint = to_metres(at.centimetres)
        self._averaging = Averaging(site, range(at.row, at.row + 1), phase) if site.mass else None
        self._descent = Descent(range(at.row, at.row + 1))
        self._tuned, self._aimed = at.row in site.relays, False

    def step(self, inputs: Inputs) -> Outputs:
        phase, briefing, site, node = inputs.phase, self._briefing, self._site, self._node
        first_turn = (3 * (node // briefing.ground.slots) + 2) * briefing.ground.turn
        since_heartbeat = (phase - first_turn) % briefing.heartbeat
        out = Outputs(wake=phase - since_heartbeat + briefing.heartbeat)
        if not self._aimed:
            self._aimed, out.setpoints = True, self.setpoint
        slot = self._listen(inputs, out)
        if since_heartbeat == 0:
            slot = node % briefing.ground.slots
        if self._next != self._flying:
            out.wake = min(out.wake, site.next_departure(phase))
            if phase == site.next_departure(phase - 1) and self._is_in_place(inputs):
                self._flying = self._next
                self.setpoint = out.setpoints = to_metres(self._flying.centimetres)
                out.records.append(waypoint_record(node, self._flying))
        if not self._tuned:
            self._tuned = True
            out.sent.append(Transmission(Channel.LEARNING, node, wrap(Kind.REPORT, node, b"")))
        if self._averaging:
            self._averaging.step(inputs, out)
        self._descent.step(phase, out)
        if slot is not None:
            status = RelayStatus(self._next.number, self._flying.number, self._is_in_place(inputs))
            out.sent.append(Transmission(Channel.GROUND, node, wrap(Kind.RELAYING, node, status.encode()), slot))
        return out

    def _listen(self, inputs: Inputs, out: Outputs) -> int | None:
        """Returns the slot in which to answer the station, if it called."""
        briefing, node, devices, slot = self._briefing, self._node, self._site.device_nodes, None
        for frame in inputs.heard.frames:
            with contextlib.suppress(MalformedFrameError):
                kind, sender, body = unwrap(frame)
                if sender in devices:
                    out.sent.append(Transmission(Channel.LEARNING, node, frame))
                elif kind == Kind.WAYPOINT and sender == briefing.station:
                    for waypoint in decode_waypoints(body):
                        if waypoint.row == node and waypoint.number == self._flying.number + 1:
                            self._next = waypoint
                elif kind == Kind.LAND and sender == briefing.station:
                    self._descent.hear(body, np.zeros(1, np.int64))
                elif kind == Kind.CALL and sender == briefing.station:
                    slot = briefing.ground.answering(decode_rows(body, briefing.vehicles)).get(node)
        return slot

    def _is_in_place(self, inputs: Inputs) -> bool:
        return bool(lengths(inputs.positions - self.setpoint)[0] <= self._briefing.in_place_m)


def waypoint_record(keeper: int, waypoint: Waypoint) -> Record:
    return Record([keeper], wrap(Kind.WAYPOINT, keeper, encode_waypoints([waypoint])))


def recorded_waypoints(stored: Sequence[bytes]) -> list[Waypoint]:
    return [decode_waypoints(body)[0] for kind, _, body in map(unwrap, stored) if kind == Kind.WAYPOINT]
