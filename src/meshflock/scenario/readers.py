"""Picks the reader for a formation or devices file."""

from pathlib import Path

from meshflock.scenario.formation import Formation
from meshflock.scenario.table import read_table


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def read_formation(path: Path | str) -> Formation:
    """Read a table with the header id,x,y,z, or Crazyswarm's YAML. Raises InputError for anything wrong with it."""
    path = Path(path)
    if not is_yaml(path):
        return read_table(path)
    # Imported here so that commands given a table start without PyYAML.
    from meshflock.scenario.crazyswarm import read_crazyswarm
    from meshflock.scenario.document import Document

    return read_crazyswarm(Document(path))
