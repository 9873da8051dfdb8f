"""What any command costs before it does anything."""

from collections.abc import Iterator

from meshflock.experiments.timings.feature import Feature, command, importing
from meshflock.experiments.timings.setting import Setting


def features(setting: Setting) -> Iterator[Feature]:
    yield Feature("--help", *importing("typer.rich_utils"), command=command("--help"))
