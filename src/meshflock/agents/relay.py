"""The relay UAV: flies to the station's waypoints and repeats what the ground devices say. It is not in the mesh."""

import contextlib

from meshflock.agents.agent import Inputs, Outputs
from meshflock.agents.briefing import IN_PLACE_M
from meshflock.agents.messages import Status, Waypoint, decode_rows
from meshflock.agents.relay_site import RelaySite
from meshflock.agents.snapshot import to_metres
from meshflock.core.motion import lengths
from meshflock.radio.frames import Kind, MalformedFrameError, each_frame, wrap
from meshflock.radio.traffic import Channel, Transmission


class RelayUav:
    def __init__(self, site: RelaySite) -> None:
        self._briefing, self._node = site.briefing, site.relay
        self._setpoint, self._number = site.start[None], 0

    def step(self, inputs: Inputs) -> Outputs:
        briefing, node, slot = self._briefing, self._node, None
        first_turn = (3 * (node // briefing.ground.slots) + 2) * briefing.ground.turn
        since_heartbeat = (inputs.phase - first_turn) % briefing.heartbeat
        out = Outputs(wake=inputs.phase - since_heartbeat + briefing.heartbeat)
        if since_heartbeat == 0:
            slot = node % briefing.ground.slots
        for (kind, sender, body), _ in each_frame(inputs.heard, node):
            with contextlib.suppress(MalformedFrameError):
                if kind in (Kind.MODEL, Kind.DEGREE):
                    out.sent.append(Transmission(Channel.LEARNING, node, wrap(kind, sender, body)))
                elif kind == Kind.WAYPOINT and sender == briefing.station:
                    waypoint = Waypoint.decode(body)
                    if waypoint.number > self._number:
                        self._number = waypoint.number
                        self._setpoint = out.setpoints = to_metres(waypoint.centimetres)
                elif kind == Kind.CALL and sender == briefing.station:
                    named = decode_rows(body, briefing.vehicles)[: briefing.ground.slots]
                    slot = named.index(node) if node in named else None
        if slot is not None:
            status = Status(0, 0, self._number, bool(lengths(inputs.positions - self._setpoint)[0] <= IN_PLACE_M))
            out.sent.append(Transmission(Channel.GROUND, node, wrap(Kind.STATUS, node, status.encode()), slot))
        return out
