"""How a mission looks in a terminal."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from rich.console import Console
from rich.text import Text

from meshflock.core.wording import counted
from meshflock.results.folder import REPORT
from meshflock.results.recording import Milestone, Recording
from meshflock.results.summary import Summary
from meshflock.scenario.scenario import Scenario

_STYLES = {"strike": "red", "warning": "yellow", "healed": "green", "spread": "green", "learned": "green"}


def _state(recording: Recording) -> str:
    now, scenario = recording.samples[-1], recording.scenario
    survivors = now.cluster >= 0
    parts = [
        f"{now.t:.1f} s",
        f"{counted(int(survivors.sum()), 'UAV')} in {counted(int(now.cluster.max()) + 1, 'cluster')}",
    ]
    if (scenario.files or now.progress.any()) and survivors.any():
        parts.append(f"data {now.progress[survivors].mean():.0%}")
    if relay := scenario.settings.relay:
        parts.append(f"round {recording.scores[-1].round if recording.scores else 0} of {relay.rounds}")
    return " | ".join(parts)


@contextlib.contextmanager
def live_progress(scenario: Scenario) -> Iterator[Callable[[Recording], None]]:
    """Shows milestones as they pass, and on a terminal a status line, all on standard error."""
    console, shown = Console(stderr=True, highlight=False, soft_wrap=True), set[Milestone]()

    def show(recording: Recording) -> None:
        for milestone in sorted(set(recording.milestones) - shown, key=recording.milestones.index):
            if milestone.t <= recording.samples[-1].t:
                shown.add(milestone)
                console.print(Text(f"{milestone.t:7.1f} s  {milestone.text}", _STYLES.get(milestone.kind, "")))
        status.update(Text(_state(recording)))

    with console.status(
        Text(f"Starting {scenario.name}; the first run after an install compiles for a while")
    ) as status:
        yield show


def closing_lines(summary: Summary, out: Path) -> Iterator[str]:
    verdict, heal = "Mission complete" if summary.ok else "Mission missed its goal", summary.heal
    yield f"{verdict}: {summary.duration_s:g} s simulated in {summary.wall_s:.1f} s on {summary.backend}."
    if spread := summary.disseminate:
        delivered = sum(file.status == "delivered" for file in spread.files)
        when = "" if spread.finished_s is None else f" by {spread.finished_s:.1f} s"
        yield f"  Spread  {delivered} of {counted(len(spread.files), 'file')} reached every survivor{when}"
    flights = counted(sum(flight.movers > 0 for flight in heal.flights), "healing flight")
    survivors = f"{counted(heal.survivors, 'UAV')} left in {counted(heal.clusters, 'cluster')}"
    yield f"  Heal    {counted(len(heal.destroyed), 'vehicle')} destroyed; {survivors} after {flights}"
    if (relay := summary.relay) and relay.accuracy is not None:
        scores = f"worst device {relay.worst_device_accuracy:.1%}, mean model {relay.accuracy:.1%}"
        yield f"  Relay   {scores} after {counted(relay.rounds, 'round')}"
    yield f"Report: {(out / REPORT).resolve()}"
