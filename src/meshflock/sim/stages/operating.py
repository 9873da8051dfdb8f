"""What the operator commanded, and whether a landing is over."""

from collections.abc import Iterator

from meshflock.agents.agent import Event
from meshflock.core.wording import listed
from meshflock.results.recording import Recording
from meshflock.sim.stages.stage import Stage

_COMMANDS = {
    "hold": "holds the swarm",
    "resume": "resumes the mission",
    "land": "lands the swarm",
    "go_to": "moves UAV",
}
_STILL_S, _STILL_M = 5.0, 0.3


class Operating(Stage):
    def __init__(self, recording: Recording) -> None:
        super().__init__(recording)
        self._staying: list[str] = []
        self._landing_from: float | None = None

    def event(self, t: float, event: Event) -> None:
        ids = self._scenario.vehicle_ids
        if event.kind == "command":
            kind = event.detail["kind"]
            whom = f" {ids[event.detail['row']]}" if kind == "go_to" else ""
            self._mark(t, "order", f"The operator {_COMMANDS[kind]}{whom}.")
        elif event.kind == "landing":
            self._landing_from = t
            self._staying = [ids[row] for row in event.detail["staying"] if self._now.alive[row]]
            self._mark(t, "start", "The vehicles come down.")

    def has_landed(self) -> bool:
        """The ground's height is not known everywhere, so a landing is over once nothing has moved for a while."""
        now = self._now
        if self._landing_from is None or now.t < self._landing_from + _STILL_S:
            return False
        before = next(sample for sample in reversed(self._recording.samples) if sample.t <= now.t - _STILL_S)
        return bool(abs(now.positions - before.positions)[:, 2].max() < _STILL_M)

    def finished(self) -> bool:
        return self._landing_from is None

    def shortfalls(self) -> Iterator[str]:
        if self._staying:
            yield f"{listed(self._staying)} had no clear way down, and did not land"
