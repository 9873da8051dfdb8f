"""Scripted runs for the tests of the result files: a strike across the middle, a verdict, and a flight inwards."""

from pathlib import Path

import numpy as np

from meshflock.core.graph import clusters
from meshflock.radio.traffic import Channel, Outcome
from meshflock.results.recording import Milestone, Recording, Sample, Score
from meshflock.results.summary import Summary
from meshflock.scenario.fleet import Fleet
from meshflock.scenario.formation import Formation
from meshflock.scenario.journey import Journey
from meshflock.scenario.scenario import Scenario, SharedFile, Zones
from meshflock.scenario.settings import Settings

IDS = tuple(map(str, range(15)))
# As shares of the run's duration.
STRIKE, VERDICT, START, ARRIVAL = 0.2, 0.3, 0.4, 0.8


def made_up(
    ids=IDS,
    columns=5,
    spacing=80.0,
    duration=20.0,
    lost=None,
    files=("north.png", "south.png"),
    relay=True,
    name="Made up",
    origin=(0.0, 0.0),
    wobble=0.0,
):
    """A grid that loses its middle column, or the rows in `lost`. Returns the recording and the summary."""
    count = len(ids)
    row, column = np.divmod(np.arange(count), columns)
    grid = np.column_stack((column, row, np.full(count, 0.5))) * spacing + (*origin, 0)
    lost = np.flatnonzero(column == columns // 2).tolist() if lost is None else list(lost)
    goals = grid - np.outer(np.sign(column - columns // 2), (spacing / 2, 0, 0))
    devices = Formation(("d0", "d1", "d2"), np.array([(20.0, 20, 0), (60, 45, 0), (75, 25, 0)])) if relay else None
    low, high = grid.min(axis=0) - spacing / 2, grid.max(axis=0) + spacing / 2
    settings = Settings.model_validate(
        {
            "swarm": {"formation": "formation.csv"},
            "radio": {"range_m": 1.5 * spacing},
            "safety": {"fence": [low[:2], (high[0], low[1]), high[:2], (low[0], high[1])]},
            "relay": {"devices": "devices.csv", "walls": [(45, 15, 45, 50)]} if relay else None,
        }
    )
    shared = tuple(SharedFile(Path(file), file, 5000, 0, 0.0) for file in files)
    formation = Formation(ids, grid)
    still = Fleet.of(settings, formation), Journey.along(None, grid[0], 5, 0), Zones()
    scenario = Scenario(
        settings, name, formation, devices, shared, (), (), *still, spacing / 10, 0, 0, 0, 200, duration
    )
    random = np.random.default_rng(1)
    rates = random.uniform(1.2, 3, count) * bool(files)

    def sample(t):
        share = t / (duration or 1)
        dead = np.isin(np.arange(count), lost) & (share >= STRIKE)
        setpoints = np.where(~dead[:, None] & (share >= START), goals, grid)
        positions = grid + (setpoints - grid) * np.clip((share - START) / (ARRIVAL - START), 0, 1)
        positions, setpoints = (points + random.normal(0, wobble, (count, 3)) for points in (positions, setpoints))
        cluster = np.full(count, -1)
        cluster[~dead] = clusters(positions[~dead], settings.radio.range_m)
        fields = [positions, setpoints, ~dead, dead & (share >= VERDICT), cluster, np.minimum(rates * share, 1)]
        if relay:
            place = [(45 + 20 * np.sin(t / 3), 30 + 8 * np.cos(t / 3), 10)]
            extra = (place, place, [True], [False], [-1], [0.0])
            fields = [np.concatenate(pair) for pair in zip(fields, extra, strict=True)]
        return Sample(t, *fields, np.zeros((len(Channel), len(Outcome)), np.int64), np.full(len(fields[0]), -1))

    samples = [sample(step / 2) for step in range(round(2 * duration) + 1)]
    struck = [ids[row] for row in lost] if duration else []
    story = [(STRIKE, "strike", f"Lost {', '.join(struck[:3])}."), (VERDICT, "verdict", "The station knows.")]
    story += [(START, "start", "The survivors set off."), (ARRIVAL, "healed", "The swarm is whole.")]
    milestones = [Milestone(share * duration, kind, text) for share, kind, text in story if struck]
    scores = [Score(k + 1.0, k + 1, 0.9 - 0.8 ** (k + 1), 0.85 - 0.8 * 0.9**k) for k in range(int(duration)) if relay]
    recording = Recording(scenario, samples, milestones, scores)
    return recording, _summary(recording, struck, spacing / 2)


def _summary(recording, struck, flown):
    scenario, duration = recording.scenario, recording.samples[-1].t
    survivors = len(scenario.formation) - len(struck)
    ok = bool(survivors and duration)
    arrival = ARRIVAL * duration if ok else None
    status = "delivered" if ok else "lost"
    files = [
        {
            "name": file.name,
            "bytes": file.size,
            "status": status,
            "survivors_with_it": survivors * ok,
            "delivered_s": arrival,
        }
        for file in scenario.files
    ]
    flight = {"epoch": 1, "method": "direct", "lost": struck, "pinned": struck[:1], "start_s": START * duration}
    flight |= {"stopped_s": None, "movers": survivors, "longest_flight_m": flown, "total_flight_m": flown * survivors}
    flight |= {"lower_bound_m": flown * 0.9, "connected": True, "repaired": False}
    flight |= {"duration_s": flown / 5, "two_connected": False, "weights_bytes": 0}
    heal = {"method": "direct", "destroyed": struck, "survivors": survivors, "split_s": duration / 4}
    heal |= {"clusters": recording.samples[-1].cluster.max() + 1, "flights": [flight] if struck and ok else []}
    heal |= {
        "taken_back": [],
        "surveys_s": [],
        "repaired": False,
        "closest_approach_m": flown if survivors > 1 else None,
    }
    spread = {"method": "schedule", "files": files, "lost_files": [], "finished_s": arrival, "hash_failures": 0}
    last = recording.scores[-1] if recording.scores else Score(0, 0, None, None)
    relay = {"method": "tour", "learner": "corrected", "carried": False, "rounds": last.round, "round_s": 1}
    relay |= {"learned_s": duration, "metres_a_round": 5, "relays": [], "unreachable": [], "left_out": {}}
    relay |= {"accuracy": last.accuracy}
    relay |= {"worst_device_accuracy": last.worst_device_accuracy, "groups": [["d0", "d1", "d2"]]}
    receptions = {outcome.name.lower(): int(duration) * 100 // (1 + outcome) ** 2 for outcome in Outcome}
    channel = {
        "frames_sent": int(duration) * 10,
        "bytes_sent": int(duration) * 9000,
        "kinds": {},
        "receptions": receptions,
    }
    return Summary(
        ok=ok,
        reasons=[] if ok else [f"{scenario.name} ended early."],
        backend="sim",
        seed=1,
        duration_s=duration,
        wall_s=0.5,
        believed_lost=struck,
        disseminate=spread if files else None,
        heal=heal,
        relay=relay if scenario.devices else None,
        radio={name.name.lower(): channel for name in Channel},
        scenario={},
    )
