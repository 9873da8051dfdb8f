"""The data side of a batch of UAVs: what they put in beacons and data phases, and what they make of what they hear."""

from collections.abc import Sequence

from meshflock.agents.agent import Event, Outputs
from meshflock.agents.briefing import Briefing
from meshflock.agents.messages import MESH_HEAD
from meshflock.agents.parcel import Parcel
from meshflock.agents.schedules import Schedules
from meshflock.core.arrays import Bools, Floats
from meshflock.dissemination.blocks import BlockStore
from meshflock.dissemination.spreader import Spreader, Told
from meshflock.radio.frames import OVERHEAD


def mesh_body_bytes(frame_bytes: int) -> int:
    return frame_bytes - OVERHEAD - MESH_HEAD.size


class Sharing:
    """UAVs are counted from the first one hosted. Bodies here are what follows the mesh's head."""

    def __init__(self, briefing: Briefing, rows: range, store: BlockStore) -> None:
        self._briefing, self._rows = briefing, rows
        self._body_bytes = mesh_body_bytes(briefing.radio.frame_bytes)
        self._spreader = Spreader(rows, briefing.uavs, self._body_bytes, briefing.seed, store)
        self._period = 1
        self.busy_until = -1
        """After a whole period of the schedule with no change and nothing sent, data phases can be slept through."""

    def rescheduled(self, phase: int, schedules: Sequence[Schedules]) -> None:
        """The hosted UAVs now follow these between them."""
        self._period = max(each.data.period for each in schedules)
        self._stay_awake(phase)

    def begin(self, phase: int, files: Sequence[Parcel], out: Outputs) -> None:
        """Called in every step before anything is sent, with the files that are new."""
        for node, name, content in files:
            self._spreader.add_file(node - self._rows.start, name, content)
            self._holdings_changed(phase, out)

    def hear(
        self, phase: int, positions: Floats, tables: Sequence[Told], packets: Sequence[Told], out: Outputs
    ) -> None:
        if self._spreader.hear_tables(tables):
            self._stay_awake(phase)
        if packets:
            self._spreader.hear_packets(packets)
            self._holdings_changed(phase, out)

    def table(self, uav: int, taken_bytes: int) -> bytes:
        """The UAV's part of a beacon whose body already holds this much."""
        return self._spreader.table(uav, self._body_bytes - taken_bytes)

    def packets(self, phase: int, schedules: Schedules, members: Bools, positions: Floats) -> list[tuple[int, bytes]]:
        """What those UAVs that follow these schedules, a mask over all rows, send in this data phase."""
        radio = self._briefing.radio
        senders, speakers, listeners = schedules.data.turn(phase - phase // radio.beacon_every - 1)
        if len(schedules.beacons.pairs):
            speakers, listeners = speakers[members[speakers]] - self._rows.start, listeners[members[speakers]]
        else:
            speakers, listeners = self._spreader.tables.met(senders[members[senders]] - self._rows.start)
        bodies = self._spreader.packets(phase, speakers, listeners, radio.frames_per_phase)
        if bodies:
            self._stay_awake(phase)
        return bodies

    def _holdings_changed(self, phase: int, out: Outputs) -> None:
        spreader, first = self._spreader, self._rows.start
        for uav, name, content in spreader.arrivals:
            out.delivered.append(Parcel(first + uav, name, content))
            out.events.append(Event("file", first + uav, {"name": name}))
        out.events += [Event("hash_failure", first + uav, {}) for uav in spreader.corrupt]
        spreader.arrivals, spreader.corrupt = [], []
        out.holdings = spreader.holdings.totals.copy()
        self._stay_awake(phase)

    def _stay_awake(self, phase: int) -> None:
        self.busy_until = phase + self._period + self._period // (self._briefing.radio.beacon_every - 1) + 2
