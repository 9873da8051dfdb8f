"""Runs a plug-in through the cases of its kind."""

import contextlib
import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Literal

from meshflock.conformance.probes import Fault, Probe
from meshflock.core import plugins
from meshflock.core.errors import InputError, require_among
from meshflock.core.processes import how_it_ended, module_command

Kind = Literal["policy", "healing-planner", "relay-planner", "channel-model"]
_KINDS: dict[str, tuple[plugins.Group, str, tuple[str, ...]]] = {
    # The group, the module with the cases, and the options that they take.
    "policy": ("policies", "policies", ("weights",)),
    "healing-planner": ("healing_planners", "healers", ("weights",)),
    "relay-planner": ("relay_planners", "relays", ()),
    "channel-model": ("channel_models", "channels", ("parameters",)),
}


class ConformanceError(InputError, AssertionError):
    """The plug-in breaks its contract. The message names its package, the case and the cure."""


def _probes(kind: str, name: str, weights: Path | None, parameters: Mapping[str, float]) -> list[Probe]:
    _, module, taken = _KINDS[kind]
    options = {"weights": weights, "parameters": dict(parameters)}
    for option, value in options.items():
        if value and option not in taken:
            raise InputError(f"a {kind.replace('-', ' ')} takes no {option}. Give none.")
    return list(import_module(f"meshflock.conformance.{module}").probes(name, *(options[each] for each in taken)))


def _digest(probe: Probe) -> str:
    return hashlib.sha256(probe.answer().tobytes()).hexdigest()


def _print_digests(kind: str, name: str, weights: str, parameters: str) -> None:
    with contextlib.redirect_stdout(sys.stderr):
        probes = _probes(kind, name, Path(weights) if weights else None, json.loads(parameters))
        digests = [_digest(probe) for probe in reversed(probes)]
    print(*reversed(digests))


def _digests_elsewhere(kind: str, name: str, weights: Path | None, parameters: Mapping[str, float]) -> list[str]:
    command = module_command(__name__, kind, name, weights or "", json.dumps(dict(parameters)))
    done = subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "random"}, capture_output=True, text=True)
    if done.returncode:
        said = done.stderr.strip().rpartition("\n")[2].removesuffix(".")
        raise Fault(f"{how_it_ended(done.returncode)}: {said}")
    return done.stdout.splitlines()[-1].split()


def check(
    kind: Kind,
    name: str,
    *,
    weights: Path | str | None = None,
    parameters: Mapping[str, float] | None = None,
    other_process: bool = True,
) -> list[str]:
    """Returns the cases that the installed plug-in passed, or raises ConformanceError at its first fault.

    `weights` are as in a scenario, and `parameters` those of a channel model. Leaving out the `other_process` saves
    seconds, and misses a seed that is drawn at import. Raises InputError if there is no such plug-in.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line.
    require_among("kind of plug-in", kind, _KINDS)
    group, given = _KINDS[kind][0], (kind, name, Path(weights) if weights else None, parameters or {})
    plugins.require(group, name)

    @contextlib.contextmanager
    def judged(when: str) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            raise ConformanceError(f"{when}, {plugins.described(group, name)} {fault}.") from fault.__cause__
        except plugins.PluginError as error:
            raise ConformanceError(f"{when}, {error}") from error.__cause__

    with judged("as it was loaded"):
        probes = _probes(*given)
    digests = []
    for probe in probes:
        with judged(f"with {probe.case}"):
            digests.append(_digest(probe))
            if _digest(probe) != digests[-1]:
                raise Fault("is not deterministic. Use only the draws that it is given, and keep nothing between runs")
            if probe.alone:
                probe.alone()
    if other_process:
        with judged("in another process"):
            for probe, here, there in zip(probes, digests, _digests_elsewhere(*given), strict=True):
                if here != there:
                    raise Fault(
                        f"answers otherwise for {probe.case}. Rely on no seed drawn at import, no `hash` or order of "
                        "a set, and no earlier call"
                    )
    return [probe.case for probe in probes]


if __name__ == "__main__":
    _print_digests(*sys.argv[1:])
