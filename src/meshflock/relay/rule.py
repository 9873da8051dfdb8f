"""The constants of a run of learning, which every device and relay derives alike from the layout."""

import math
from dataclasses import dataclass, replace

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.draws import stream, uniforms
from meshflock.relay.mixing import mixing_weights, moves
from meshflock.relay.site import PAPER_DWELL, SHORT_DWELL, Site
from meshflock.relay.threads import one_thread
from meshflock.scenario.relay_defaults import PLANNER, LearnerName

STEP_DECAY = 0.995
MOMENTUM = 0.5
MOST_GAIN = 0.35
RELAYED_GAIN_A_LAP, CARRIED_GAIN_A_LAP = 5.0, 1.3
"""Further limits, since a trial of few laps cannot show a gain to be too high."""
LEAK = 0.03
"""The share of the drift correction that fades in a round, over the gain. It forgets what lost frames put there."""
CARRIED_GROUPS = 3
"""A carried model weighs as much as this many groups."""
MOST_GROUPS_RELAYED = 6
"""Across more groups than this, what is only repeated spreads too slowly, and the relay carries a model as well."""
_GAINS = MOST_GAIN * 0.9 ** np.arange(-2, 60)
_TRIAL_SEED = -1  # no run has it, so the trial knows nothing of the links to come
_TRIED_LAPS, _TRIED_ROUNDS = 8, (300, 3000)
_PATIENT_LAPS, _QUIET_LAPS, _SLOWING_LAPS = 2.0, 1.3, 2.0
_MOST_QUIET_SHARE, _MOST_SLOWING_SHARE = 0.1, 0.2


@dataclass(frozen=True)
class Rule:
    """With only `rounds` given, the paper's DSGD."""

    rounds: int
    mass: float = 0.0
    """How many devices a relay's own model counts as; 0 if it only repeats frames."""
    gain: float = 0.0
    momentum: float = 0.0
    stride: float = 1.0
    """Scales the task's step size."""
    patience: float = math.inf
    """The rounds without word of a relay after which a drift correction is let go: nothing keeps it right then."""
    quiet: float = 0.0
    """The last rounds, in which devices only average, so that they end in agreement."""
    slowing: float = 1.0
    """The rounds before those, over which the step shrinks to nothing."""

    def pace(self, round_number: int) -> float:
        """The step as a share of the first."""
        return self.stride * STEP_DECAY**round_number * self._cooling(round_number)

    def drift_kept(self, round_number: int) -> float:
        """The drift correction is held as a displacement a round, so it shrinks with the step."""
        now = self._cooling(round_number)
        return now and STEP_DECAY * (1 - LEAK * self.gain) * now / self._cooling(round_number - 1)

    def for_stale_gradients(self, staleness: int) -> "Rule":
        """Momentum and a full step both overshoot when gradients come late. The paper's DSGD stays as it is."""
        return replace(self, momentum=0.0, stride=1.5 / (1 + staleness)) if staleness and self.gain else self

    def _cooling(self, round_number: int) -> float:
        return min(max((self.rounds - self.quiet - round_number) / self.slowing, 0.0), 1.0)


def usual_learner(planner: str) -> LearnerName:
    """The paper's planners come with the paper's learner, so that each is the whole of its method."""
    return "corrected" if planner == PLANNER else "dsgd"


def carried_mass(site: Site, planner: str) -> float:
    if planner != PLANNER or (site.spannable and len(site.reachable) <= MOST_GROUPS_RELAYED):
        return 0.0
    return CARRIED_GROUPS * float(np.mean([len(members) for members in site.reachable]))


def steady_gain(site: Site, track: Floats, mass: float) -> float:
    """A correction that outruns the relay's visits swings ever wider. So each gain is tried under this flight, on
    one number a device with no gradient to damp it, and we stay two rungs below the least that fails.
    """
    carriers, devices = track.shape[1] if mass else 0, len(site.links.devices)
    first = np.append(uniforms(stream(0, "trial drifts"), devices), np.zeros(carriers))
    first[:devices] -= first[:devices].mean()
    drifts, values, sizes = np.outer(first, np.ones(len(_GAINS))), np.zeros((len(first), len(_GAINS))), []
    with np.errstate(over="ignore", invalid="ignore"):
        for number, relays in enumerate(track):
            linked, air = site.links.draw(_TRIAL_SEED, number, relays)
            values += drifts
            moved = moves(mixing_weights(linked, air[:carriers], mass), values)
            values += moved
            drifts = (1 - LEAK * _GAINS) * drifts + _GAINS * moved
            sizes.append(np.linalg.norm(drifts, axis=0))
    steady = np.max(sizes[len(sizes) // 2 :], axis=0) <= np.linalg.norm(first)
    return float(_GAINS[min(np.flatnonzero(~steady).max(initial=-1) + 3, len(_GAINS) - 1)])


def rule_for(site: Site, planner: str, learner: str, track: Floats) -> Rule:
    rounds, mass = len(track), carried_mass(site, planner) if track.size else 0.0
    if learner != "corrected":
        return Rule(rounds, mass)
    lap = site.lap_rounds(site.stops, SHORT_DWELL if planner == PLANNER else PAPER_DWELL)
    with one_thread():
        gain = steady_gain(site, track[: int(np.clip(_TRIED_LAPS * lap, *_TRIED_ROUNDS))], mass)
    return Rule(
        rounds,
        mass,
        min(gain, (CARRIED_GAIN_A_LAP if mass else RELAYED_GAIN_A_LAP) / lap),
        MOMENTUM,
        patience=_PATIENT_LAPS * lap,
        quiet=min(_QUIET_LAPS * lap, _MOST_QUIET_SHARE * rounds),
        slowing=max(min(_SLOWING_LAPS * lap, _MOST_SLOWING_SHARE * rounds), 1.0),
    )
