"""A teacher that sees the truth: what each reception would be worth, and so who should send."""

import numpy as np
from scipy.sparse.csgraph import shortest_path

from meshflock.core.arrays import Bools, Bytes, Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.dissemination.coding import extend_basis
from meshflock.dissemination.episodes import Episodes
from meshflock.dissemination.local import ANYONE, SILENT, LocalTables, Records
from meshflock.dissemination.payloads import CodedPackets
from meshflock.dissemination.senders import Gains, channel_gains, improve, margins

_CONVEXITY = 1.5  # being twice as far from a packet, or lacking twice as many, is more than twice as bad
_ASKING = 0.7  # the worth of showing that one lacks something, as a share of getting it
_NEWS = 0.01  # the worth of correcting a listener's row, as a share of a typical reception
_FRAME_COST = 0.003  # as a share of the best frame


@compiled
def _costs(has: Bools, ways: Floats) -> Floats:
    """For each packet and UAV: of the way from the nearest UAV that has any part of it."""
    costs = np.full(has.shape[::-1], np.inf)
    for holder, packet in zip(*has.nonzero()):  # noqa: B905
        for uav in range(len(has)):
            costs[packet, uav] = min(costs[packet, uav], ways[holder, uav])
    return costs


@compiled
def _distances(has: Bools, ways: Floats, running: Ints) -> Floats:
    uavs = ways.shape[1]
    result = np.zeros((len(running), uavs, 2))
    for out, episode in zip(result, running):  # noqa: B905
        for cost in _costs(has[episode * uavs : (episode + 1) * uavs], ways[episode]):
            for uav in range(uavs):
                out[uav, 0] += cost[uav] / has.shape[1]
                out[uav, 1] = max(out[uav, 1], cost[uav])
    return result


@compiled
def _packet_worth(has: Bools, ways: Floats) -> Floats:
    """What each UAV's getting each packet is worth: it brings the packet nearer to all who lack it."""
    worth, remaining = np.zeros(has.shape), 1e-9
    for packet, cost in enumerate(_costs(has, ways)):
        lacking = np.flatnonzero(cost)
        for uav in lacking:
            remaining += cost[uav]
            for other in lacking:
                worth[uav, packet] += max(cost[other] - ways[uav, other], 0.0)
    return worth / remaining


@compiled
def _new_to(linked: Bools, held: Ints, bases: Bytes, rows: Bytes) -> Bools:
    """Over which links the sender's combination would be new to the listener."""
    new, packets = linked.copy(), bases.shape[1]
    for sender, listener in zip(*linked.nonzero()):  # noqa: B905
        if held[sender] <= held[listener]:
            basis, row = bases[listener, :, :packets].copy(), rows[sender, :packets].copy()
            new[sender, listener] = held[listener] < packets and extend_basis(basis, row, packets)
    return new


@compiled
def _data_worth(of_packet: Floats, of_listener: Floats, has: Bools, useful: Bools) -> Floats:
    worth = np.zeros(useful.shape)
    for sender, listener in zip(*useful.nonzero()):  # noqa: B905
        worth[sender, listener] = of_listener[listener]
        for packet in range(has.shape[1]):
            worth[sender, listener] += of_packet[listener, packet] * has[sender, packet]
    return worth


@compiled
def _with_news(data: Floats, linked: Bools, rows: Records, own: Records) -> Floats:
    """A frame is also worth something to a listener that holds what its sender lacks, or is wrong about the sender."""
    worth, typical = data.copy(), data.sum() / max(np.count_nonzero(data), 1)
    for sender, listener in zip(*linked.nonzero()):  # noqa: B905
        truth, wrong, aware = rows[sender, 0], 3, False
        for row in rows[listener, 1 : own[listener]["rows"]]:
            if row["uav"] == truth["uav"]:
                wrong, aware = int(row["held"] != truth["held"]), row["held"] < rows[listener, 0]["held"]
        worth[sender, listener] += _NEWS * typical * wrong + (0.0 if aware else _ASKING * data[listener, sender])
    return worth


class Teacher:
    """As a policy it is the greedy oracle, a yardstick that no UAV could follow."""

    reads_rows = False

    def __init__(self, episodes: Episodes) -> None:
        self._episodes = episodes
        self._first_gains = [self._gains_now(episode) for episode in range(len(episodes.cases))]
        # A link near the range bears little interference, so it counts as longer.
        lengths = (np.where(room >= 0, 1 + 0.5 / (np.abs(room) + 0.2), 0) for _, room in self._first_gains)
        self._ways = np.minimum([shortest_path(each) for each in lengths], 4 * episodes.uavs) ** _CONVEXITY

    def advice(self, senders: Ints) -> tuple[Floats, Floats]:
        """For each UAV: what its sending adds to the phase if these others send, and what it could bring alone."""
        tables = self._episodes.tables
        sending, (added, alone) = np.zeros(len(tables.ids), np.bool_), np.zeros((2, len(tables.ids)))
        sending[senders] = True
        for episode in np.flatnonzero(self._episodes.running).tolist():
            its, gains = self._span(episode), self._gains(episode)
            # The root keeps a lone straggler from being drowned by the wave of a packet that many still lack.
            data = np.sqrt(self._worth(episode, gains))
            worth = _with_news(data, gains.bearable >= 0, tables.rows[its], tables.own[its])
            worth /= worth.sum(axis=1).max() + 1e-12
            added[its], alone[its] = margins(worth, gains, sending[its]) - _FRAME_COST, worth.sum(axis=1)
        return added, alone

    def distances(self) -> Floats:
        """For each UAV of each running episode: the mean and the greatest cost of fetching a packet."""
        return _distances(self._episodes.load.has, self._ways, np.flatnonzero(self._episodes.running))

    def choose(self, phase: int, tables: LocalTables, uavs: Ints) -> Ints:
        sending = np.zeros(len(tables.ids), np.bool_)
        for episode in np.flatnonzero(self._episodes.running).tolist():
            gains = self._gains(episode)
            improve(self._worth(episode, gains), gains, sending[self._span(episode)])
        return np.where(sending[uavs], ANYONE, SILENT)

    def _span(self, episode: int) -> slice:
        return slice(episode * self._episodes.uavs, (episode + 1) * self._episodes.uavs)

    def _gains_now(self, episode: int) -> Gains:
        return channel_gains(self._episodes.positions[episode], self._episodes.ranges_m[episode], 0.0)

    def _gains(self, episode: int) -> Gains:
        return self._gains_now(episode) if self._episodes.speed_m_s else self._first_gains[episode]

    def _worth(self, episode: int, gains: Gains) -> Floats:
        load, its, linked = self._episodes.load, self._span(episode), gains.bearable >= 0
        has, lacks = load.has[its], self._episodes.packets - load.held[its]
        of_packet = _packet_worth(has, self._ways[episode])
        if not isinstance(load, CodedPackets):
            return _data_worth(of_packet, np.zeros(len(has)), has, linked)
        rows = load.combinations(self._episodes.phase, np.arange(its.start, its.stop))
        untouched = np.count_nonzero(~has) / lacks.sum()
        behind = _CONVEXITY * lacks**_CONVEXITY / (lacks ** (_CONVEXITY + 1)).sum()
        return _data_worth(
            untouched / 2 * of_packet, behind, has, _new_to(linked, load.held[its], load.bases[its], rows)
        )
