"""Writes a flight's result files from the station's log. They show reports, where a simulation shows the truth."""

import contextlib
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from meshflock.agents.agent import Event
from meshflock.agents.briefing import Briefing
from meshflock.agents.learning.site import RelaySite
from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError
from meshflock.core.folders import claimed, unused
from meshflock.deploy.programs.logbook import Entry, Reader
from meshflock.deploy.programs.manifest import RESULTS
from meshflock.radio.air import Air
from meshflock.radio.traffic import Channel
from meshflock.results import folder
from meshflock.results.recording import Milestone, MilestoneKind
from meshflock.results.summary import Summary
from meshflock.scenario.scenario import Scenario
from meshflock.sim.plant import Craft
from meshflock.sim.referee import Referee
from meshflock.sim.world import SAMPLE_S

BACKEND = "field"


def new_results_folder(bundle: Path, log: Path) -> Path:
    return unused(bundle / RESULTS / log.stem)


def milestone_of(entry: Entry, epoch: float) -> Milestone | None:
    """For an event that comes with its own words."""
    if "text" not in entry.event.detail or entry.t < epoch:
        return None
    kind: MilestoneKind = "order" if entry.event.kind == "marshal" else "warning"
    return Milestone(round(entry.t - epoch, 3), kind, entry.event.detail["text"])


def write_record(scenario: Scenario, log: Path, out: Path, overwrite: bool = False) -> Summary:
    """Time 0 is the epoch, when all have taken off. Raises InputError if the log holds no flight."""
    # A machine tells its story again to a station that has restarted.
    entries = sorted({entry.encode(): entry for entry in Reader(log).news()}.values(), key=lambda entry: entry.t)
    epochs = [t for t, event in entries if event.kind == "epoch"]
    if not epochs:
        raise InputError(f"{log} holds no flight. Give a file from the `logs` folder of the station's bundle.")
    landed_at = min((t for t, event in entries if event.kind == "landed"), default=math.inf)
    # Files still spread on the ground, but a vehicle that is switched off there is not lost.
    entries = [entry for entry in entries if entry.t <= landed_at or entry.event.kind in ("file", "holdings", "model")]
    with claimed(out, folder.RESULTS, overwrite):
        air = Air({}, 0.0, 0)
        referee = _replay(scenario, list(_with_files_told_apart(entries)), epochs[0], air)
        referee.recording.milestones.sort(key=lambda milestone: milestone.t)
        summary = referee.summary(BACKEND, entries[-1].t - epochs[0], air)
        summary.landed = landed_at < math.inf
        folder.write_results(out, referee.recording, summary)
    return summary


def _with_files_told_apart(entries: Sequence[Entry]) -> Iterator[Entry]:
    """A summary knows files by name. A file's holder is the first to have it."""
    names: dict[str, str] = {}
    namesakes = Counter[str]()
    for t, event in entries:
        if event.kind == "file":
            key, name = event.detail["key"], event.detail["name"]
            if key not in names:
                namesakes[name] += 1
                names[key] = f"{name} ({namesakes[name]})" if namesakes[name] > 1 else name
                yield Entry(t, Event("shared", event.node, event.detail | {"name": names[key]}))
            yield Entry(t, Event("file", event.node, {"name": names[key]}))
        elif event.kind != "shared":
            yield Entry(t, event)


def _tracks(entries: Sequence[Entry], kind: str, times: Floats, starts: Floats) -> Floats:
    """By time, vehicle and axis: straight from one report to the next."""
    reports: dict[int, list[list[float]]] = {}
    for t, event in entries:
        if event.kind == kind:
            reports.setdefault(event.node, []).append([t, *event.detail["is"]])
    tracks = np.tile(starts, (len(times), 1, 1))
    for row, its in reports.items():
        at, *axes = np.array(its).T
        tracks[:, row] = np.transpose([np.interp(times, at, axis) for axis in axes])
    return tracks


def _replay(scenario: Scenario, entries: Sequence[Entry], epoch: float, air: Air) -> Referee:
    briefing, site = Briefing.of(scenario), RelaySite.of(scenario)
    referee, starts = Referee(scenario, briefing, site), Craft.of(scenario).starts
    times = np.arange(0.0, max(entries[-1].t - epoch, 0.0) + 2 * SAMPLE_S, SAMPLE_S)
    places, targets = (_tracks(entries, kind, epoch + times, starts) for kind in ("place", "bound for"))
    destroyed, lost = np.zeros((2, briefing.vehicles), np.bool_)
    heard = {event.node: t for t, event in entries if event.kind == "place"}
    last_heard = np.array([heard.get(row, epoch) for row in range(briefing.vehicles)])
    cut, waiting = np.zeros((len(Channel), briefing.vehicles), np.bool_), list(reversed(entries))
    for index, t in enumerate(times.tolist()):
        while index and waiting and waiting[-1].t <= epoch + t:
            at, event = entry = waiting.pop()
            if milestone := milestone_of(entry, epoch):
                referee.recording.milestones.append(milestone)
            if event.kind == "destroyed":
                destroyed[event.node] = True
            elif event.kind == "picture":
                lost = np.isin(np.arange(len(lost)), event.detail["lost"])
            # What a captured machine made up must not cost the record.
            with contextlib.suppress(ArithmeticError, LookupError, TypeError, ValueError):
                if event.kind == "holdings":
                    referee.holdings[event.node] = event.detail["is"]
                referee.event(round(max(at - epoch, 0.0), 3), event)
        gone = destroyed | (lost & (epoch + t > last_heard))
        referee.sample(t, places[index], targets[index], ~gone, cut, air)
    return referee
