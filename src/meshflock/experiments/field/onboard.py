"""What one UAV's program costs on board. The rest of the swarm flies in virtual time, and is then played to it."""

import os
import random
import re
import select
import socket
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshflock.core.errors import BackendError
from meshflock.core.motion import lengths
from meshflock.core.processes import last_words, module_command, start_tied
from meshflock.core.progress import Progress, silent
from meshflock.deploy.programs.bundling import write_bundles
from meshflock.deploy.programs.control import ask
from meshflock.deploy.programs.manifest import OUTBOX
from meshflock.deploy.rehearsal.virtual import BEGINS_AT, VirtualField, Weather
from meshflock.experiments.field import replayed
from meshflock.experiments.study import Study, Table
from meshflock.radio.traffic import Channel
from meshflock.scenario.load import resolve
from meshflock.scenario.scenario import Scenario
from meshflock.scenario.settings import Settings

_STEP_S, _SETTLES_S = 0.25, 2.0
_FILE_BYTES_A_SECOND = 400_000
"""More than a UAV can be sent, so that it is busy to the end."""


class _Tape(NamedTuple):
    datagrams: list[tuple[float, bytes]]
    """With their times, each behind its channel's number."""
    spans: dict[str, tuple[float, float]]


def study_onboard(uavs: int = 100, seconds: int = 5, seed: int = 0, progress: Progress = silent) -> Study:
    scenario = resolve(Settings.model_validate({"seed": seed, "swarm": {"formation": {"count": uavs}}}), Path())
    places = scenario.formation.positions
    near = np.array([lengths(places - place) <= scenario.settings.radio.range_m for place in places])
    row = int(near.sum(axis=1).argmax())
    with ExitStack() as stack:
        folder, radio = Path(stack.enter_context(tempfile.TemporaryDirectory())), socket.socket(type=socket.SOCK_DGRAM)
        stack.enter_context(radio).bind(("127.0.0.1", 0))
        tape = _record(
            scenario, _bundles(scenario, folder / "virtual", radio), row, near[row].tolist(), seconds, progress
        )
        rows = _play(_bundles(scenario, folder / "real", radio)[row], radio, tape)
    method = (
        f"The UAV with the most neighbours ({near[row].sum() - 1}) of {uavs}, on the default schedule and 10 ms "
        "phases: its real program in a process of its own, with a kinematic vehicle. All that it would hear was "
        f"recorded in virtual time, and is sent to its socket in real time; {seconds} s each. Memory is the peak "
        "resident set."
    )
    columns = ["while", "datagrams heard a second", "packets decoded", "share of a core", "memory, MB"]
    return Study("On board", [Table("One UAV's program", columns, [*rows], method)])


def _bundles(scenario: Scenario, folder: Path, radio: socket.socket) -> list[Path]:
    """With the same keys each time."""
    folder.mkdir()
    entropy = random.Random(0).randbytes
    return write_bundles(scenario, folder, autopilot=False, radio_port=radio.getsockname()[1], entropy=entropy)


def _record(
    scenario: Scenario, bundles: list[Path], row: int, near: list[bool], seconds: int, progress: Progress
) -> _Tape:
    field, tape = VirtualField(bundles, Weather(), scenario.settings.seed), _Tape([], {})

    def overhear(sender: int, channel: Channel, datagram: bytes) -> None:
        if sender != row and (channel == Channel.GROUND or near[sender]):
            tape.datagrams.append((BEGINS_AT + field.t, bytes([channel]) + datagram))

    field.on_air = overhear
    while not (status := field.ask())["epoch"]:
        if status["stage"] == "preflight" and not status["unfit"]:
            field.ask("start")
        field.run(_STEP_S)
    for activity in "hovering", "spreading a file":
        if activity != "hovering":
            holder = next(other for other, is_near in enumerate(near) if is_near and other != row)
            (bundles[holder] / OUTBOX / "file").write_bytes(os.urandom(_FILE_BYTES_A_SECOND * seconds))
        began, steps = BEGINS_AT + field.t + _SETTLES_S, round((_SETTLES_S + seconds) / _STEP_S)
        tape.spans[activity] = began, began + seconds
        for step in range(steps):
            progress(f"Recording the swarm {activity}", step, steps)
            field.run(_STEP_S)
    return tape


def _play(bundle: Path, radio: socket.socket, tape: _Tape) -> list[tuple[str, int, int, float, int]]:
    output, rows = bundle / "output.txt", []
    with output.open("wb") as log, ExitStack() as stack:
        program = stack.enter_context(start_tied(module_command(replayed.__name__, bundle, repr(BEGINS_AT)), log))
        stack.callback(program.kill)
        while not select.select([radio], [], [], _STEP_S)[0]:
            if program.poll() is not None:
                raise BackendError(f"the program did not start: {last_words(output)}")
        address = radio.recvfrom(1)[1]
        ahead_s, waiting = ask(bundle)["time"] - time.time(), list(reversed(tape.datagrams))

        def play_until(end: float) -> tuple[int, int, float]:
            while waiting and waiting[-1][0] < end:
                at, datagram = waiting.pop()
                time.sleep(max(at - ahead_s - time.time(), 0.0))
                with suppress(OSError):
                    radio.sendto(datagram, address)
            user, system = Path(f"/proc/{program.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
            return -len(waiting), ask(bundle)["packets"], (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

        for activity, (start, end) in tape.spans.items():
            heard, packets, used_s = -np.subtract(play_until(start), play_until(end))
            peak_kb = int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{program.pid}/status").read_text())[0])
            rows.append(
                (
                    activity,
                    round(heard / (end - start)),
                    int(packets),
                    used_s / (end - start),
                    round(peak_kb * 1.024e-3),
                )
            )
    return rows
