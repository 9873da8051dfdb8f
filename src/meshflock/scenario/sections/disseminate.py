"""The keys of a scenario's `disseminate` section."""

from typing import Annotated

from pydantic import Field

from meshflock.scenario.fields import FilePath, Id, Section, Time
from meshflock.scenario.limits import MAX_FILES


class File(Section):
    path: FilePath
    holder: Id
    """The UAV that has the file first."""
    name: str | None = None
    """What the file is called in the swarm. By default the last part of its path."""
    at_s: Time = 0.0
    """When the holder gets it."""


class Disseminate(Section):
    files: Annotated[tuple[File, ...], Field(max_length=MAX_FILES)] = ()
    method: str = "schedule"
    """The policy that decides who sends. Until there is a snapshot, `gnn` stands in for one that needs it."""
    weights: FilePath | None = None
    """A policy.onnx that `meshflock train dissemination` wrote for this method. By default those that come with it."""
