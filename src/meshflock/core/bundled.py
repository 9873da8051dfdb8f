"""Where the scenarios that come with meshflock are."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel carries a copy of the checkout's `config` folder inside the package.
CONFIG = _PACKAGE / "config" if (_PACKAGE / "config").is_dir() else _PACKAGE.parents[1] / "config"
DEMO = CONFIG / "landslide" / "mission.yaml"
