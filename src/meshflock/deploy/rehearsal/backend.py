"""The `udp` back end: the deployed programs, one process each, on this machine's loopback."""

import math
import os
import re
from pathlib import Path

from meshflock.core.errors import InputError
from meshflock.deploy.programs.bundling import machines
from meshflock.scenario.load import resolve
from meshflock.scenario.scenario import Scenario
from meshflock.sim.backend import Backend, Options, with_handling
from meshflock.sim.lockstep import Flyable

_CORE_S_A_PHASE = 0.002
"""What one program may need in a busy phase, with as much again to spare."""
_PHASE_STEP_S = 0.005
_LONGEST_PHASE_S = 0.5
_PROGRAM_BYTES, _SHARED_BYTES = 40e6, 500e6


def _memory_bytes() -> int:
    """What is available, within the limit of any container."""
    available = 1024 * int(re.findall(r"MemAvailable:\s*(\d+)", Path("/proc/meminfo").read_text())[0])
    limits = [path.read_text().strip() for path in Path("/sys/fs/cgroup").glob("memory.max")]
    return min([available, *(int(limit) for limit in limits if limit.isdigit())])


def _adapt(scenario: Scenario, options: Options) -> Scenario:
    if options.px4:
        from meshflock.deploy.px4.tracking import handling

        scenario = with_handling(scenario, handling(scenario))
    settings, needed_s = scenario.settings, len(machines(scenario)) * _CORE_S_A_PHASE / len(os.sched_getaffinity(0))
    phase_s = min(round(math.ceil(needed_s / _PHASE_STEP_S) * _PHASE_STEP_S, 3), _LONGEST_PHASE_S)
    if phase_s <= settings.radio.phase_s:
        return scenario
    radio = settings.radio.model_copy(update={"phase_s": phase_s})
    return resolve(settings.model_copy(update={"radio": radio}), Path())


def _check(scenario: Scenario, options: Options) -> None:
    from meshflock.deploy.programs.outbox import require_shareable

    programs, available = len(machines(scenario)), _memory_bytes()
    if (needed := _SHARED_BYTES + programs * _PROGRAM_BYTES) > available:
        raise InputError(
            f"the udp back end runs {programs:,} programs for this scenario, which need {needed / 1e9:.1f} GB of "
            f"memory, and {available / 1e9:.1f} GB is available. Rehearse a smaller swarm, or use --backend sim."
        )
    require_shareable(scenario.files)
    if options.px4:
        from meshflock.deploy.plant import require_px4

        require_px4(scenario, options.px4)


def _fly(world: Flyable, options: Options) -> None:
    from meshflock.deploy.rehearsal.director import rehearse

    rehearse(world, options.px4)


UDP = Backend(_fly, ("real_time", "px4"), check=_check, adapt=_adapt)
