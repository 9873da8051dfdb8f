"""Carries instructions and telemetry over the mesh for UAVs with no ground link, along the agents' deputies."""

import math

from meshflock.agents.messages import MESH_HEAD, pack_frames
from meshflock.agents.swarm.deputies import read_plea
from meshflock.agents.swarm.hearing import UNREACHED
from meshflock.agents.swarm.sharing import mesh_body_bytes
from meshflock.radio.frames import Kind, wrap

_WARD_S = 5.0
_EVERY_S = 0.25
# The link's proof of each enclosed frame needs room too.
_PROOF_BYTES = 80


class Courier:
    def __init__(self, row: int, frame_bytes: int) -> None:
        self._row, self._room = row, mesh_body_bytes(frame_bytes)
        self._wards: dict[int, float] = {}
        self._downward: bytes | None = None
        self._upward: dict[int, bytes] = {}
        self._sent_at = -math.inf

    def hear_beacon(self, now: float, sender: int, plea: bytes) -> None:
        hops, deputy, *_ = read_plea(plea)
        if hops != UNREACHED and deputy == self._row:
            self._wards[sender] = now
        else:
            self._wards.pop(sender, None)

    def is_ward(self, now: float, row: int) -> bool:
        return now - self._wards.get(row, -math.inf) <= _WARD_S

    def pass_down(self, now: float, instruction: bytes) -> None:
        if any(self.is_ward(now, row) for row in self._wards):
            self._downward = instruction

    def pass_up(self, row: int, telemetry: bytes) -> None:
        self._upward[row] = telemetry

    def for_the_station(self) -> list[bytes]:
        frames, self._upward = list(self._upward.values()), {}
        return frames

    def for_the_mesh(self, now: float, centimetres: bytes) -> list[bytes]:
        """At most one frame. What does not fit waits for the next."""
        if not (self._downward or self._upward) or now - self._sent_at < _EVERY_S:
            return []
        frames, self._downward, self._sent_at = [self._downward] if self._downward else [], None, now
        room = self._room - sum(len(frame) + _PROOF_BYTES for frame in frames)
        for row, frame in list(self._upward.items()):
            if (room := room - len(frame) - _PROOF_BYTES) >= 0:
                frames.append(self._upward.pop(row))
        return [wrap(Kind.PASSED, self._row, MESH_HEAD.pack(0, centimetres) + pack_frames(frames))]
