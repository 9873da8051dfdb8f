"""The goal of spreading: every survivor has every file."""

from collections.abc import Iterator

import numpy as np

from meshflock.agents.agent import Event
from meshflock.agents.sharing import mesh_body_bytes
from meshflock.core.arrays import Floats, Ints
from meshflock.core.wording import counted, listed
from meshflock.dissemination.files import packet_count
from meshflock.dissemination.spreader import payload_bytes
from meshflock.results.recording import Recording
from meshflock.results.summary import DisseminateSummary, FileSummary
from meshflock.sim.stages.stage import Stage


class Spreading(Stage):
    def __init__(self, recording: Recording) -> None:
        super().__init__(recording)
        scenario, uavs = self._scenario, len(self._scenario.formation)
        self._sizes = {file.name: file.size for file in scenario.files}
        payload = payload_bytes(mesh_body_bytes(scenario.settings.radio.frame_bytes))
        self._packets = sum(packet_count(name, size, payload) for name, size in self._sizes.items())
        self._arrivals = {name: np.full(uavs, np.inf) for name in self._sizes}
        self._hash_failures = 0
        self._announced = not scenario.files
        self.holdings = np.zeros((uavs, 2), np.int64)
        """What each UAV last showed: its packets, and a digest of which."""

    @property
    def progress(self) -> Floats:
        return np.minimum(self.holdings[:, 0] / max(self._packets, 1), 1.0)

    def event(self, t: float, event: Event) -> None:
        if event.kind == "file" and event.detail["name"] in self._arrivals:
            self._arrivals[event.detail["name"]][event.node] = t
        elif event.kind == "hash_failure":
            self._hash_failures += 1

    def sampled(self) -> None:
        if not self._announced and len(held := self.holdings[self._survivors, 0]) and held.min() == self._packets:
            self._announced = True
            self._mark(self._now.t, "spread", f"Every survivor has {counted(len(self._sizes), 'file')}, hash-checked.")

    def finished(self) -> bool:
        """Nothing more can spread once the UAVs of each cluster hold the same."""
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
            method=self._scenario.settings.disseminate.method,
            files=files,
            lost_files=[file.name for file in files if file.status == "lost"],
            finished_s=max(times) if len(times) == len(files) else None,
            hash_failures=self._hash_failures,
        )

    @property
    def _survivors(self) -> Ints:
        return np.flatnonzero(self._now.cluster >= 0)

    def _files(self) -> list[FileSummary]:
        survivors = self._survivors
        # Only when all survivors hold the same is it known that they cannot decode a file between them.
        pooled = len(set(self.holdings[survivors, 1])) <= 1
        to_come = {file.name for file in self._scenario.files if self._now.alive[file.row]}
        files = []
        for name, size in self._sizes.items():
            arrivals = self._arrivals[name][survivors]
            count = int(np.isfinite(arrivals).sum())
            delivered = 0 < count == len(survivors)
            lost = pooled and count == 0 and name not in to_come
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
