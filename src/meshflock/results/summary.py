"""The content of `summary.json`."""

from typing import Any, Literal

from pydantic import BaseModel

Id = int | str


class FileSummary(BaseModel):
    name: str
    bytes: int
    status: Literal["delivered", "lost", "undelivered"]
    """Delivered: every survivor has it. Lost: the survivors together cannot decode it."""
    survivors_with_it: int
    delivered_s: float | None


class DisseminateSummary(BaseModel):
    method: str
    methods: list[str] = []
    """Every policy that sent data, in order; `method` is the last."""
    files: list[FileSummary]
    lost_files: list[str]
    finished_s: float | None
    hash_failures: int
    corrupt_frames: int = 0


class Flight(BaseModel):
    """An order that the station started."""

    epoch: int
    method: str
    lost: list[Id]
    pinned: list[Id]
    start_s: float
    stopped_s: float | None
    movers: int
    duration_s: float
    longest_flight_m: float
    total_flight_m: float
    lower_bound_m: float
    connected: bool
    two_connected: bool
    repaired: bool
    weights_bytes: int
    """What the station broadcast for a learned planner, before coding and repeats."""


class HealSummary(BaseModel):
    method: str
    destroyed: list[Id]
    survivors: int
    clusters: int
    split_s: float
    """How long the survivors were in more than one cluster."""
    flights: list[Flight]
    repaired: bool
    mishaps: dict[str, str] = {}
    """By id, how each vehicle left our control without a strike: to a pilot, say. They are among `destroyed`."""
    taken_back: list[Id]
    """Those that the station held lost, and then heard again."""
    surveys_s: list[float]
    """When snapshots took effect that the station had built from reported positions."""
    closest_approach_m: float | None
    """The least distance between two living vehicles, over the samples."""


class RelayFlight(BaseModel):
    id: Id
    from_s: float
    """When it became a relay: later than 0 for a UAV that the mesh spared."""
    destroyed_s: float | None
    flown_m: float


class RelaySummary(BaseModel):
    method: str
    learner: str
    carried: bool
    """Whether relays carried a model between groups."""
    rounds: int
    round_s: float
    learned_s: float
    """How long those rounds took."""
    metres_a_round: float
    accuracy: float | None
    worst_device_accuracy: float | None
    relays: list[RelayFlight]
    groups: list[list[Id]]
    """Devices that exchanged models, directly or through others. One group means that all learned together."""
    unreachable: list[list[Id]]
    """Groups that cannot hear a relay at its height, wherever it flies."""
    left_out: dict[str, int]
    """By device, how many of its updates were dropped because they were not finite."""


class Traffic(BaseModel):
    frames: int
    bytes: int
    airtime_s: float
    """At the channel's bit rate, summed over all senders."""


class ChannelSummary(BaseModel):
    frames_sent: int
    bytes_sent: int
    kinds: dict[str, Traffic]
    """Keys are Kind in lower case."""
    receptions: dict[str, int]
    """For every frame and every other node on the channel: decoded, or why not. Keys are Outcome in lower case."""


class Summary(BaseModel):
    format: Literal[1] = 1
    ok: bool
    reasons: list[str]
    """Why the run is not ok."""
    backend: str
    seed: int
    duration_s: float
    wall_s: float
    landed: bool = False
    """Whether the run ended because the operator landed the swarm."""
    believed_lost: list[Id]
    disseminate: DisseminateSummary | None
    heal: HealSummary
    relay: RelaySummary | None
    radio: dict[str, ChannelSummary]
    """Keys are Channel in lower case."""
    scenario: dict[str, Any]
