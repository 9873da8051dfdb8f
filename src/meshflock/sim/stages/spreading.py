"""The goal of spreading: every survivor has every file."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from meshflock.agents.agent import Event
from meshflock.agents.swarm.sharing import file_bytes_a_packet
from meshflock.core.arrays import Floats, Ints
from meshflock.core.wording import counted, listed
from meshflock.dissemination.files import packet_count
from meshflock.results.recording import Recording
from meshflock.results.summary import DisseminateSummary, FileSummary
from meshflock.sim.stages.stage import Stage


class _File(NamedTuple):
    size: int
    source: int
    arrivals: Floats
    """When each UAV first had it."""


class Spreading(Stage):
    def __init__(self, recording: Recording) -> None:
        super().__init__(recording)
        self._files_known: dict[str, _File] = {}
        self._packets, self._announced = 0, True
        for file in self._scenario.files:
            self._expect(file.name, file.size, file.row)
        self._unshared = {file.name: file.row for file in self._scenario.files}
        self._counts = Counter[str]()
        self._methods: dict[str, None] = {}
        """Those under which data was sent, in order."""
        self.holdings = np.zeros((len(self._scenario.formation), 2), np.int64)
        """What each UAV last showed: its packets, and a digest of which."""

    @property
    def has_files(self) -> bool:
        return bool(self._files_known)

    @property
    def progress(self) -> Floats:
        return np.minimum(self.holdings[:, 0] / max(self._packets, 1), 1.0)

    def event(self, t: float, event: Event) -> None:
        if event.kind == "shared":
            self._unshared.pop(event.detail["name"], None)
            if event.detail["name"] not in self._files_known:
                self._expect(event.detail["name"], event.detail["size"], event.node)
        elif event.kind == "file" and event.detail["name"] in self._files_known:
            arrivals = self._files_known[event.detail["name"]].arrivals
            arrivals[event.node] = min(t, arrivals[event.node])  # A UAV that restarts delivers its files again.
        elif event.kind == "method":
            self._methods.setdefault(event.detail["name"])
        self._counts[event.kind] += 1

    def sampled(self) -> None:
        if not self._announced and len(held := self.holdings[self._survivors, 0]) and held.min() == self._packets:
            self._announced = True
            self._mark(
                self._now.t, "spread", f"Every survivor has {counted(len(self._files_known), 'file')}, hash-checked."
            )

    def finished(self) -> bool:
        """Nothing more can spread once each living holder has taken up its files, and each cluster holds the same."""
        if self._now.alive[list(self._unshared.values())].any():
            return False
        cluster, digest = self._now.cluster[self._survivors], self.holdings[self._survivors, 1]
        return len(set(zip(cluster, digest, strict=True))) == len(set(cluster))

    def shortfalls(self) -> Iterator[str]:
        files = self._files()
        if lost := [file.name for file in files if file.status == "lost"]:
            yield f"{counted(len(lost), 'file')} lost with the destroyed UAVs: {listed(lost)}"
        if late := [file.name for file in files if file.status == "undelivered"]:
            yield f"{counted(len(late), 'file')} did not reach every survivor: {listed(late)}"

    def summary(self) -> DisseminateSummary:
        files = self._files()
        times = [file.delivered_s for file in files if file.delivered_s is not None]
        return DisseminateSummary(
            method=next(reversed(self._methods), self._scenario.settings.disseminate.method),
            methods=list(self._methods),
            files=files,
            lost_files=[file.name for file in files if file.status == "lost"],
            finished_s=max(times) if len(times) == len(files) else None,
            hash_failures=self._counts["hash_failure"],
            corrupt_frames=self._counts["corrupt_frame"],
        )

    @property
    def _survivors(self) -> Ints:
        return np.flatnonzero(self._now.cluster >= 0)

    def _expect(self, name: str, size: int, source: int) -> None:
        self._files_known[name] = _File(size, source, np.full(len(self._scenario.formation), np.inf))
        self._packets += packet_count(name, size, file_bytes_a_packet(self._scenario.settings.radio.frame_bytes))
        self._announced = False

    def _files(self) -> list[FileSummary]:
        survivors = self._survivors
        # Only when all survivors hold the same is it known that they cannot decode a file between them.
        pooled = len(set(self.holdings[survivors, 1])) <= 1
        files = []
        for name, (size, source, times) in self._files_known.items():
            arrivals = times[survivors]
            count = int(np.isfinite(arrivals).sum())
            delivered = 0 < count == len(survivors)
            lost = pooled and count == 0 and not self._now.alive[source]
            files.append(
                FileSummary(
                    name=name,
                    bytes=size,
                    status="delivered" if delivered else "lost" if lost else "undelivered",
                    survivors_with_it=count,
                    delivered_s=arrivals.max() if delivered else None,
                )
            )
        return files
